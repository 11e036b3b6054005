"""Coarse-to-fine antecedent scoring (Lee et al. 2018)."""

from collections.abc import Sequence
from typing import override

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models.base import MASKED_SCORE, MAX_STYLES, AntecedentScores
from coref.models.example import Spans
from coref.models.modules.antecedents import select_antecedents
from coref.models.modules.entity_pass import HigherOrderScorer
from coref.models.modules.layers import Dropout, Linear, create_small_embedding
from coref.models.modules.pair_features import (
    BUCKET_COUNT,
    PairFeatures,
    average_spans,
    bucket_distances,
    count_pair_features,
    encode_distances,
    gather_rows,
)
from coref.models.modules.pair_scorer import HIDDEN_SIZE, PairScorer
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings

COARSE_SIZE = 64


class AntecedentScorer(nn.Module):
    def __init__(self, settings: NetworkSettings, layer_count: int) -> None:
        super().__init__()
        self.settings, hidden_size = settings, settings.width
        self.mention = Linear(4 * hidden_size + BUCKET_COUNT + 2, hidden_size)
        self.style = create_small_embedding(MAX_STYLES, hidden_size)
        self.dropout = Dropout(settings.dropout)
        self.coarse = Linear(hidden_size, 2 * COARSE_SIZE)
        self.nearness = nn.Parameter(-0.2 * torch.arange(float(BUCKET_COUNT)))
        feature_count = count_pair_features(settings.extra_features, layer_count)
        self.fine = PairScorer(hidden_size, feature_count)
        self.single = nn.Sequential(Linear(hidden_size, HIDDEN_SIZE), nn.ReLU(), Linear(HIDDEN_SIZE, 3))
        self.entity_pass = HigherOrderScorer(settings, feature_count) if settings.entity_pass else None

    @override
    def forward(
        self, batch: PackedBatch, words: Tensor, states: Sequence[Tensor], spans: Spans, mention_logits: Tensor | None
    ) -> AntecedentScores:
        """Score the links among `spans`, which are known to be mentions if there are no `mention_logits` [spans]."""
        mentions = self._encode_mentions(batch, words, spans, is_provided=mention_logits is None)
        unary_scores = self.single(mentions).float()
        if mention_logits is not None:
            unary_scores = unary_scores + functional.logsigmoid(mention_logits)[:, None]
        as_anaphor, as_antecedent, as_singleton = unary_scores.unbind(1)
        queries, keys = self.coarse(mentions).float().chunk(2, 1)

        def score_coarse(anaphors: Tensor, candidates: Tensor) -> Tensor:
            similarity = (queries[anaphors] @ keys[candidates].T) / COARSE_SIZE**0.5
            distance_bias = self.nearness.detach()[bucket_distances(anaphors[:, None] - candidates)]
            scores: Tensor = similarity + distance_bias + as_anaphor[anaphors, None] + as_antecedent[candidates]
            return scores

        features = PairFeatures(batch, spans, states, self.settings.extra_features)
        projections = self.fine.project_mentions(mentions)
        antecedent_blocks, score_blocks, feature_blocks = [], [], []
        for anaphors, antecedents, coarse_scores in select_antecedents(features, score_coarse, self.settings):
            rows = antecedents.clamp(min=0)
            if self.training:  # adds zero, but gives the distance bias its gradient from the selected pairs alone
                gradient_only = self.nearness - self.nearness.detach()
                coarse_scores = coarse_scores + encode_distances(anaphors - rows).float() @ gradient_only
            pairs = features(anaphors, rows)
            fine_scores = self.fine(projections, anaphors, rows, pairs)
            antecedent_blocks.append(antecedents)
            score_blocks.append((coarse_scores + fine_scores).masked_fill(antecedents < 0, MASKED_SCORE))
            feature_blocks.append(pairs.to(mentions.dtype))
        if self.settings.singletons == "mention":
            as_singleton = torch.full_like(as_singleton, MASKED_SCORE)
        dummy_scores = torch.stack([torch.zeros_like(as_singleton), as_singleton], 1)
        antecedents, scores = torch.cat(antecedent_blocks), torch.cat([dummy_scores, torch.cat(score_blocks)], 1)
        if self.entity_pass:
            scores = self.entity_pass(mentions, antecedents, scores, feature_blocks)
        if mention_logits is None:
            return AntecedentScores(spans, antecedents, scores, torch.ones_like(spans.zero))
        singleton_scores = mention_logits if self.settings.singletons == "mention" else as_singleton
        return AntecedentScores(spans, antecedents, scores, singleton_scores > 0)

    def _encode_mentions(self, batch: PackedBatch, words: Tensor, spans: Spans, is_provided: bool) -> Tensor:
        """Return the mention representations [spans, width]."""
        parts = [
            gather_rows(words, torch.stack([spans.start, spans.end - 1, spans.head], 1)).flatten(1),
            average_spans(words, spans.start, spans.end),
            encode_distances(spans.end - spans.start),
            3 * torch.stack([spans.zero, torch.full_like(spans.zero, is_provided)], 1),
        ]
        hidden = self.mention(torch.cat([part.to(words.dtype) for part in parts], 1))
        mentions: Tensor = self.dropout(functional.gelu(hidden + self.style(batch.style[spans.head]).to(hidden.dtype)))
        return mentions
