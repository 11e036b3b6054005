"""Higher-order inference: each link is rescored from the entities that the first scores would give."""

from collections.abc import Sequence
from typing import override

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models.base import DUMMY_COUNT
from coref.models.modules.layers import Dropout, Linear
from coref.models.modules.pair_features import gather_rows
from coref.models.modules.pair_scorer import PairScorer
from coref.models.settings import NetworkSettings

NEIGHBOUR_COUNT = 3
"""How many of its likeliest antecedents a mention exchanges vectors with."""
ENTITY_FEATURES = 5


class HigherOrderScorer(nn.Module):
    def __init__(self, settings: NetworkSettings, feature_count: int) -> None:
        super().__init__()
        self.mention = Linear(3 * settings.width + 2, settings.width)
        self.dropout = Dropout(settings.dropout)
        self.scorer = PairScorer(settings.width, feature_count + ENTITY_FEATURES)

    @override
    def forward(self, mentions: Tensor, antecedents: Tensor, scores: Tensor, features: Sequence[Tensor]) -> Tensor:
        """Return new scores [spans, DUMMY_COUNT + antecedents] from `scores` and each block's pair `features`."""
        is_valid, rows = antecedents >= 0, antecedents.clamp(min=0)
        refined = self._refine_mentions(mentions, rows, scores.softmax(1)[:, DUMMY_COUNT:])
        projections = self.scorer.project_mentions(refined)
        entities = _find_chain_roots(rows, scores)
        sizes = entities.bincount()[entities].log1p()
        link_weights = scores.detach()[:, DUMMY_COUNT:].sigmoid()
        corrections = []
        blocks = torch.arange(len(rows), device=rows.device).split([len(block) for block in features])
        for anaphors, pairs in zip(blocks, features, strict=True):
            i, j = anaphors[:, None], rows[anaphors]
            is_same_entity = (entities[j][..., None] == entities[j][:, None]) & is_valid[i]  # among the antecedents
            support = (is_same_entity * link_weights[i]).sum(2) / is_same_entity.sum(2).clamp(min=1)
            columns = [entities[i] == entities[j], support, link_weights[anaphors], sizes[j], sizes[i].expand_as(j)]
            extended = torch.cat([pairs, torch.stack([column.to(pairs.dtype) for column in columns], 2)], 2)
            corrections.append(self.scorer(projections, i, j, extended))
        return scores + functional.pad(torch.cat(corrections) * is_valid, (DUMMY_COUNT, 0))

    def _refine_mentions(self, mentions: Tensor, rows: Tensor, probabilities: Tensor) -> Tensor:
        """Combine each mention with its expected antecedent and its expected anaphors: [spans, width]."""
        weights, columns = probabilities.topk(min(NEIGHBOUR_COUNT, probabilities.shape[1]), dim=1)
        neighbours, mentions = rows.gather(1, columns), mentions.float()
        expected_antecedent = (weights[..., None] * gather_rows(mentions, neighbours)).sum(1)
        messages = weights[..., None] * functional.pad(mentions, (0, 1), value=1.0)[:, None]
        received = messages.new_zeros(len(mentions), messages.shape[2])
        received = received.index_add(0, neighbours.flatten(), messages.flatten(0, 1))
        anaphor_sum, anaphor_weight = received[:, :-1], received[:, -1:]
        parts = [mentions, expected_antecedent, anaphor_sum / (anaphor_weight + 1)]
        parts += [probabilities.sum(1, keepdim=True), anaphor_weight.log1p()]
        refined: Tensor = self.dropout(functional.gelu(self.mention(torch.cat(parts, 1))))
        return refined


def _find_chain_roots(rows: Tensor, scores: Tensor) -> Tensor:
    """Return, for each span, the first span of the chain that its best links lead to."""
    indices = torch.arange(len(rows), device=rows.device)[:, None]
    roots = torch.cat([indices.expand(-1, DUMMY_COUNT), rows], 1).gather(1, scores.argmax(1, keepdim=True))[:, 0]
    for _ in range(len(rows).bit_length()):
        roots = roots[roots]
    return roots
