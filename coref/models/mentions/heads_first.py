"""Mention detection by head word, followed by boundary prediction (after Dobrovolskii 2021)."""

from dataclasses import replace
from typing import override

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models.base import MASKED_SCORE
from coref.models.example import NO_ENTITY, Spans
from coref.models.labels import Labels
from coref.models.mentions.proposal import MentionCandidates, MentionDetector, build_word_scorer
from coref.models.modules.layers import Linear, create_small_embedding, get_block_size
from coref.models.modules.pair_features import gather_rows
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings

NESTING_LEVELS = 2
"""A word may head two mentions: `[[Ana] e Rui]`."""
MAX_LEFT_DISTANCE, MAX_RIGHT_DISTANCE = 16, 64
HIDDEN_SIZE = 64
CPU_BLOCK_SIZE = 1024


class BoundaryScorer(nn.Module):
    """Scores the words under `max_distance` steps in `direction` from a head as the mention's boundary."""

    def __init__(self, input_size: int, max_distance: int, direction: int) -> None:
        super().__init__()
        self.max_distance, self.direction = max_distance, direction
        self.head, self.edge = Linear(input_size, HIDDEN_SIZE), Linear(2 * input_size, HIDDEN_SIZE)
        self.distance = create_small_embedding(NESTING_LEVELS, max_distance * HIDDEN_SIZE)
        self.output = Linear(HIDDEN_SIZE, 1)

    @override
    def forward(self, batch: PackedBatch, words: Tensor, heads: Tensor, levels: Tensor) -> Tensor:
        """Return scores [heads, max_distance]. A boundary stays in its head's sentence."""
        boundaries = self.edge(torch.cat([words, gather_rows(words, batch.get_neighbours(self.direction))], 1))
        steps = self.direction * torch.arange(self.max_distance, device=words.device)
        distances = self.distance.weight.to(boundaries.dtype).view(NESTING_LEVELS, self.max_distance, HIDDEN_SIZE)
        block_size, blocks = get_block_size(CPU_BLOCK_SIZE, words.device), []
        for block_heads, block_levels in zip(heads.split(block_size), levels.split(block_size), strict=True):
            unclamped = block_heads[:, None] + steps
            indices = unclamped.clamp(0, len(words) - 1)
            hidden = gather_rows(boundaries, indices) + gather_rows(distances, block_levels)
            hidden = hidden + self.head(gather_rows(words, block_heads))[:, None]
            is_valid = (indices == unclamped) & (batch.sentence[indices] == batch.sentence[block_heads, None])
            blocks.append(self.output(hidden.relu())[..., 0].float().masked_fill(~is_valid, MASKED_SCORE))
        return torch.cat(blocks)

    def compute_loss(self, batch: PackedBatch, words: Tensor, heads: Tensor, levels: Tensor, targets: Tensor) -> Tensor:
        """Return the cross-entropy of the gold boundaries `targets`, ignoring those that are out of range."""
        steps = (targets - heads).abs()
        is_in_range = (steps < self.max_distance) & (batch.sentence[targets] == batch.sentence[heads])
        scores = self(batch, words, heads, levels)
        return functional.cross_entropy(scores, steps.masked_fill(~is_in_range, -1), ignore_index=-1, reduction="sum")


class HeadMentionDetector(MentionDetector):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.scorer = build_word_scorer(settings.width, NESTING_LEVELS)
        self.first = BoundaryScorer(settings.width, MAX_LEFT_DISTANCE, -1)
        self.last = BoundaryScorer(settings.width, MAX_RIGHT_DISTANCE, 1)

    @override
    def detect_mentions(self, batch: PackedBatch, words: Tensor, labels: Labels | None) -> MentionCandidates:
        logits = self.scorer(words).float()  # [words, NESTING_LEVELS]
        heads, levels = self.select_top_cells(batch, logits)
        with torch.no_grad():
            left = self.first(batch, words, heads, levels).softmax(1).max(1)
            right = self.last(batch, words, heads, levels).softmax(1).max(1)
        start, end = heads - left.indices, heads + right.indices + 1
        entities = torch.full_like(logits, NO_ENTITY, dtype=torch.long)
        loss: Tensor | float = 0.0
        if labels:
            gold, gold_levels = _assign_nesting_levels(labels.spans[~labels.spans.zero])
            entities[gold.head, gold_levels] = gold.entity
            loss = (
                self.compute_mention_loss(logits, entities, labels.complete[:, 0])
                + self.first.compute_loss(batch, words, gold.head, gold_levels, gold.start)
                + self.last.compute_loss(batch, words, gold.head, gold_levels, gold.end - 1)
            )
        zero = torch.zeros_like(heads, dtype=torch.bool)
        spans = Spans.from_columns(start, end, heads, zero, entities[heads, levels])
        return MentionCandidates(
            replace(spans, boundary_probability=left.values * right.values), logits[heads, levels], loss
        )


def _assign_nesting_levels(gold: Spans) -> tuple[Spans, Tensor]:
    """Return the shortest `NESTING_LEVELS` mentions of each head, and the number of shorter ones that each has."""
    gold = gold[((gold.head << 32) + gold.end - gold.start).argsort(stable=True)]
    levels = torch.arange(len(gold), device=gold.head.device) - torch.searchsorted(gold.head, gold.head)
    rows = (levels < NESTING_LEVELS).nonzero()[:, 0]
    return gold[rows], levels[rows]
