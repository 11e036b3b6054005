"""The base class of mention detectors."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models.example import NO_ENTITY, Spans, make_long_tensor
from coref.models.labels import Labels
from coref.models.modules.layers import Linear
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings

MIN_CANDIDATE_LOGIT = -4.5
EXTRA_CANDIDATES = 8
"""Added to a document's `candidates_per_word`, for short documents."""


@dataclass(frozen=True)
class MentionCandidates:
    """Candidate mentions with their logits [candidates], and the detection loss if there were labels."""

    spans: Spans
    logits: Tensor
    loss: Tensor | float = 0.0


class MentionDetector(nn.Module):
    """Detects candidate mentions from contextual word states."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.settings = settings

    def detect_mentions(self, batch: PackedBatch, words: Tensor, labels: Labels | None) -> MentionCandidates:
        """Return the candidates among `words` [words, width], with gold entities and a loss if there are `labels`."""
        raise NotImplementedError

    def select_top_cells(self, batch: PackedBatch, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Return the rows and columns of each document's top `logits` [words, choices], in text order."""
        flat_logits, choice_count = logits.detach().flatten(), logits.shape[1]
        cells = (flat_logits > MIN_CANDIDATE_LOGIT).nonzero()[:, 0]
        cells = cells[flat_logits[cells].argsort(descending=True, stable=True)]
        documents, order = batch.document[cells // choice_count].sort(stable=True)
        ranks = torch.arange(len(cells), device=cells.device) - torch.searchsorted(documents, documents)
        limits = [int(self.settings.candidates_per_word * length) + EXTRA_CANDIDATES for length in batch.lengths]
        cells = cells[order][ranks < make_long_tensor(limits).to(cells.device)[documents]].sort().values
        return cells // choice_count, cells % choice_count

    def compute_mention_loss(self, logits: Tensor, entities: Tensor, complete: Tensor) -> Tensor:
        """Return the cross-entropy of `logits` [words, choices]. Negatives count only at `complete` [words]."""
        is_mention = entities != NO_ENTITY
        weights = torch.where(is_mention, self.settings.missed_mention_cost, complete[:, None].float())
        loss = functional.binary_cross_entropy_with_logits(logits, is_mention.float(), weights, reduction="sum")
        return self.settings.mention_loss * loss


def build_word_scorer(hidden_size: int, choice_count: int) -> nn.Module:
    """Return a module that gives logits [words, choice_count], initialised to a low prior."""
    output = Linear(hidden_size, choice_count)
    nn.init.constant_(output.bias, -3.0)
    return nn.Sequential(Linear(hidden_size, hidden_size), nn.GELU(), output)
