"""The fine score of a pair of mentions."""

from typing import override

from torch import Tensor, nn

from coref.models.modules.layers import Linear
from coref.models.modules.pair_features import gather_rows

HIDDEN_SIZE = 128


class PairScorer(nn.Module):
    """Scores a pair from both mentions, their element-wise product and the pair's features."""

    def __init__(self, mention_size: int, feature_count: int) -> None:
        super().__init__()
        self.anaphor, self.antecedent = Linear(mention_size, 2 * HIDDEN_SIZE), Linear(mention_size, 2 * HIDDEN_SIZE)
        self.product, self.features = Linear(HIDDEN_SIZE, HIDDEN_SIZE), Linear(feature_count, HIDDEN_SIZE, bias=False)
        self.output = nn.Sequential(
            nn.ReLU(), Linear(HIDDEN_SIZE, HIDDEN_SIZE // 2), nn.ReLU(), Linear(HIDDEN_SIZE // 2, 1)
        )

    def project_mentions(self, mentions: Tensor) -> list[Tensor]:
        """Return the additive and multiplicative terms [spans, HIDDEN_SIZE] of `mentions` as anaphor and antecedent."""
        return [term.contiguous() for layer in (self.anaphor, self.antecedent) for term in layer(mentions).chunk(2, 1)]

    @override
    def forward(self, projections: list[Tensor], anaphors: Tensor, antecedents: Tensor, features: Tensor) -> Tensor:
        """Return scores [anaphors, antecedents], given the `projections` from `project_mentions`."""
        anaphor_term, anaphor_factor = (gather_rows(projection, anaphors) for projection in projections[:2])
        antecedent_term, antecedent_factor = (gather_rows(projection, antecedents) for projection in projections[2:])
        hidden = self.product(anaphor_factor * antecedent_factor) + self.features(features)
        scores: Tensor = self.output(hidden + anaphor_term + antecedent_term)
        return scores[..., 0].float()
