"""Mention detection by scoring every span and keeping the top k (Lee et al. 2017)."""

from dataclasses import replace
from typing import override

import torch
from torch import Tensor, nn

from coref.models.base import MASKED_SCORE
from coref.models.example import NO_ENTITY, Spans
from coref.models.labels import Labels
from coref.models.mentions.proposal import MentionCandidates, MentionDetector
from coref.models.mentions.span_heads import SpanHeadPredictor
from coref.models.modules.layers import Linear, create_small_embedding, get_block_size
from coref.models.modules.pair_features import gather_rows
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings

HIDDEN_SIZE = 128
CPU_BLOCK_SIZE = 1024


class SpanMentionDetector(MentionDetector):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.first, self.last = Linear(2 * settings.width, HIDDEN_SIZE), Linear(2 * settings.width, HIDDEN_SIZE)
        self.length = create_small_embedding(settings.max_span, HIDDEN_SIZE)
        self.output = Linear(HIDDEN_SIZE, 1)
        nn.init.constant_(self.output.bias, -4.0)
        self.heads = SpanHeadPredictor(settings)

    @override
    def detect_mentions(self, batch: PackedBatch, words: Tensor, labels: Labels | None) -> MentionCandidates:
        logits = self._score_spans(batch, words)
        start, extent = self.select_top_cells(batch, logits)
        end = start + extent + 1
        entities = torch.full_like(logits, NO_ENTITY, dtype=torch.long)
        loss: Tensor | float = 0.0
        if labels:
            gold = labels.spans
            is_in_sentence = batch.sentence[gold.start] == batch.sentence[gold.end - 1]
            gold = gold[~gold.zero & is_in_sentence & (gold.end - gold.start <= self.settings.max_span)]
            entities[gold.start, gold.end - gold.start - 1] = gold.entity
            loss = self.compute_mention_loss(logits, entities, labels.complete[:, 0])
            loss = loss + self.heads.compute_loss(words, gold)
        head, core = self.heads.predict_heads(words, start, end)
        spans = Spans.from_columns(start, end, head, torch.zeros_like(start, dtype=torch.bool), entities[start, extent])
        return MentionCandidates(replace(spans, core=core), logits[start, extent], loss)

    def _score_spans(self, batch: PackedBatch, words: Tensor) -> Tensor:
        """Return logits [starts, lengths]. A span stays within a sentence."""
        first = self.first(torch.cat([words, gather_rows(words, batch.get_neighbours(-1))], 1))
        last = self.last(torch.cat([words, gather_rows(words, batch.get_neighbours(1))], 1))
        extents = torch.arange(self.settings.max_span, device=words.device)
        blocks = []
        for starts in torch.arange(len(words), device=words.device).split(get_block_size(CPU_BLOCK_SIZE, words.device)):
            unclamped = starts[:, None] + extents
            indices = unclamped.clamp(max=len(words) - 1)
            hidden = gather_rows(last, indices) + first[starts, None] + self.length.weight.to(last.dtype)
            is_valid = (indices == unclamped) & (batch.sentence[indices] == batch.sentence[starts, None])
            blocks.append(self.output(hidden.relu())[..., 0].float().masked_fill(~is_valid, MASKED_SCORE))
        return torch.cat(blocks)
