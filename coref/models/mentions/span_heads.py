"""Prediction of a mention's head from its span, in the two ways of Pražák and Konopík (2022)."""

from typing import override

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models.base import MASKED_SCORE
from coref.models.example import Spans
from coref.models.modules.layers import Linear, create_small_embedding
from coref.models.modules.pair_features import gather_rows
from coref.models.settings import NetworkSettings

HIDDEN_SIZE = 64


class SpanHeadPredictor(nn.Module):
    """Scores each word of a span as its head: as one choice of position, or as a binary decision for each word."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.variant = settings.head_prediction
        self.span, self.word = Linear(2 * settings.width, HIDDEN_SIZE), Linear(settings.width, HIDDEN_SIZE)
        self.position = create_small_embedding(settings.max_span, HIDDEN_SIZE)
        self.output = Linear(HIDDEN_SIZE, 1)

    @override
    def forward(self, words: Tensor, start: Tensor, end: Tensor) -> Tensor:
        """Return scores [spans, max_span]."""
        indices = start[:, None] + torch.arange(self.position.num_embeddings, device=words.device)
        span = self.span(torch.cat([words[start], words[end - 1]], 1))
        hidden = gather_rows(self.word(words), indices.clamp(max=len(words) - 1)) + span[:, None]
        scores: Tensor = self.output((hidden + self.position.weight.to(hidden.dtype)).relu())[..., 0].float()
        return scores.masked_fill(indices >= end[:, None], MASKED_SCORE)

    def compute_loss(self, words: Tensor, gold: Spans) -> Tensor:
        """Return the cross-entropy of the heads of `gold`."""
        scores, positions = self(words, gold.start, gold.end), gold.head - gold.start
        if self.variant == "position":
            return functional.cross_entropy(scores, positions, reduction="sum")
        targets = functional.one_hot(positions, scores.shape[1]).float()
        return functional.binary_cross_entropy_with_logits(scores, targets, reduction="sum")

    @torch.no_grad()
    def predict_heads(self, words: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        """Return the likeliest head [spans], and the bounds [spans, 2] of the words that head-only output keeps."""
        scores = self(words, start, end)
        best = scores.argmax(1)
        is_head = functional.one_hot(best, scores.shape[1]).bool()
        if self.variant != "position":
            fallback = scores > MASKED_SCORE if self.variant == "words-or-all" else is_head
            is_head = torch.where((scores > 0).any(1, keepdim=True), scores > 0, fallback)
        core_start, core_end = is_head.long().argmax(1), is_head.shape[1] - is_head.flip(1).long().argmax(1)
        return start + best, start[:, None] + torch.stack([core_start, core_end], 1)
