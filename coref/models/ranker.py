"""The mention ranker of Fernandes (2021), after NeuralCoref and Clark and Manning (2016)."""

from collections.abc import Sequence
from typing import override

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.corpus.view import View
from coref.encoders.word_features import WordFeature, build_class_mask
from coref.encoders.words import WordEncoder
from coref.models.base import MASKED_SCORE, MAX_STYLES, AntecedentScores, CorefModel, ModelOutput
from coref.models.example import Spans, make_long_tensor
from coref.models.modules.antecedents import select_antecedents
from coref.models.modules.layers import Dropout, Linear
from coref.models.modules.mention_context import CONTEXT_WORDS, MentionContext
from coref.models.modules.pair_features import (
    BUCKET_COUNT,
    PairFeatures,
    average_spans,
    count_pair_features,
    encode_distances,
    gather_rows,
)
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings
from coref.text.language import MENTION_TYPES
from xlembed.common.progress import Progress

WORD_VECTOR_COUNT, MEAN_VECTOR_COUNT = 8, 5
MENTION_FEATURE_COUNT = len(MENTION_TYPES) + 1 + MAX_STYLES + BUCKET_COUNT + 2
VECTOR_SCALE = 0.25
"""Unscaled, the thousands of vector dimensions would dominate the few dozen categorical features."""


class Ranker(CorefModel):
    """One network scores a pair of mentions, and another scores a mention as having no antecedent."""

    def __init__(self, settings: NetworkSettings, encoders: list[WordEncoder]) -> None:
        super().__init__(settings, encoders)
        hidden_size, layer_count = settings.width, sum(encoder.layer_count for encoder in encoders)
        vector_size = sum(encoder.hidden_size for encoder in encoders)
        self.dropout = Dropout(settings.dropout)
        self.vectors = Linear((WORD_VECTOR_COUNT + MEAN_VECTOR_COUNT) * vector_size, 3 * hidden_size)
        self.flags = Linear(MENTION_FEATURE_COUNT, 3 * hidden_size, bias=False)
        self.pair_features = Linear(count_pair_features(settings.extra_features, layer_count), hidden_size, bias=False)
        self.pair, self.single = _build_scorer(hidden_size), _build_scorer(hidden_size)
        self.context = MentionContext(settings.context_encoder) if settings.context_encoder else None
        if self.context:
            self.context_vectors = Linear(2 * self.context.encoder.hidden_size, 3 * hidden_size, bias=False)
        if settings.context_cosine:
            self.context_cosines = Linear(2, hidden_size, bias=False)

    @override
    def precompute(self, views: Sequence[View], progress: Progress) -> None:
        super().precompute(views, progress)
        if self.context:
            self.context.enable_cache()

    @override
    def score_antecedents(self, batch: PackedBatch, provided: Spans | None) -> ModelOutput:
        assert provided is not None
        states = list(map(batch.encode, self.word_encoders))
        words = VECTOR_SCALE * torch.cat([encoder_states.mean(1) for encoder_states in states], 1)
        spans_by_document = _split_spans(batch, provided)
        hidden = self.vectors(self.dropout(_gather_mention_vectors(batch, words, provided)))
        hidden = hidden + self.flags(_build_mention_features(batch, provided, spans_by_document))
        if self.context:
            context = torch.cat([self.context(view, spans) for view, spans in spans_by_document])  # [spans, 2, size]
            scale = VECTOR_SCALE * context.shape[2] ** 0.5
            hidden = hidden + self.context_vectors(self.dropout(scale * context.flatten(1)))
        as_anaphor, as_antecedent, as_new = (part.contiguous() for part in self.dropout(hidden).chunk(3, 1))
        features = PairFeatures(batch, provided, states, self.settings.extra_features)
        antecedent_blocks, score_blocks = [], []
        for anaphors, antecedents, _ in select_antecedents(features, _score_proximity, self.settings):
            rows = antecedents.clamp(min=0)
            pairs = self.pair_features(features(anaphors, rows))
            if self.settings.context_cosine:
                pairs = pairs + self.context_cosines(_compute_cosines(context, anaphors, rows))
            scores = self.pair(pairs + gather_rows(as_anaphor, anaphors) + gather_rows(as_antecedent, rows))
            antecedent_blocks.append(antecedents)
            score_blocks.append(scores[..., 0].float().masked_fill(antecedents < 0, MASKED_SCORE))
        new_scores = self.single(as_new).float()
        scores = torch.cat([new_scores, torch.full_like(new_scores, MASKED_SCORE), torch.cat(score_blocks)], 1)
        return ModelOutput(
            AntecedentScores(provided, torch.cat(antecedent_blocks), scores, torch.ones_like(provided.zero))
        )


def _build_scorer(hidden_size: int) -> nn.Module:
    return nn.Sequential(nn.ReLU(), Linear(hidden_size, hidden_size // 2), nn.ReLU(), Linear(hidden_size // 2, 1))


def _score_proximity(anaphors: Tensor, candidates: Tensor) -> Tensor:
    return candidates - anaphors[:, None]


def _split_spans(batch: PackedBatch, spans: Spans) -> list[tuple[View, Spans]]:
    """Return each document's view with its part of `spans`, indexed by that view."""
    span_documents = batch.document[spans.head]
    return [
        (document.view, spans[span_documents == index].shift(-batch.offsets[index]))
        for index, document in enumerate(batch.documents)
    ]


def _compute_cosines(unit_vectors: Tensor, anaphors: Tensor, antecedents: Tensor) -> Tensor:
    """Return the cosines of `unit_vectors` [spans, kinds, size] for each pair: [anaphors, antecedents, kinds]."""
    unique_rows, columns = torch.unique(antecedents, return_inverse=True)
    cosines = torch.einsum("akw,skw->ask", unit_vectors[anaphors[:, 0]], unit_vectors[unique_rows])
    return cosines.gather(1, columns[..., None].expand(-1, -1, unit_vectors.shape[1]))


def _gather_mention_vectors(batch: PackedBatch, words: Tensor, spans: Spans) -> Tensor:
    """Return the vectors of eight words in and around each mention, and five means: [spans, 13 * size]."""
    start, end, word_count = spans.start, spans.end, len(words)
    sentence = batch.sentence[start]
    sentence_start = torch.searchsorted(batch.sentence, sentence)
    sentence_end = torch.maximum(torch.searchsorted(batch.sentence, sentence, right=True), end)
    is_content = build_class_mask(batch.features[:, WordFeature.CLASS], "word", "name")
    last_content = torch.where(is_content, torch.arange(word_count, device=words.device), -1).cummax(0).values
    governor = functional.pad(last_content, (1, 0), value=-1)[start]  # approximates the parent of the mention's root
    indices = torch.stack([spans.head, start, end - 1, start - 1, end, start - 2, end + 1, governor], 1)
    is_in_sentence = (indices >= sentence_start[:, None]) & (indices < sentence_end[:, None])
    document_means = torch.stack([document.mean(0) for document in words.split(batch.lengths)])
    parts = [
        (gather_rows(words, indices.clamp(0, word_count - 1)) * is_in_sentence[..., None]).flatten(1),
        average_spans(words, start, end),
        average_spans(words, torch.maximum(start - CONTEXT_WORDS, sentence_start), start),
        average_spans(words, end, torch.minimum(end + CONTEXT_WORDS, sentence_end)),
        average_spans(words, sentence_start, sentence_end),
        gather_rows(document_means, batch.document[start]),
    ]
    return torch.cat(parts, 1)


def _build_mention_features(batch: PackedBatch, spans: Spans, by_document: list[tuple[View, Spans]]) -> Tensor:
    """Return each mention's type, style, length, nesting and relative position: [spans, MENTION_FEATURE_COUNT]."""
    types = [
        len(MENTION_TYPES) if zero else MENTION_TYPES.index(view.language.get_mention_type(view.words[start:end]))
        for view, document_spans in by_document
        for start, end, _, zero in document_spans.tolist()
    ]
    positions = torch.cat([torch.arange(len(part)) / max(len(part), 1) for _, part in by_document])
    max_earlier_end = functional.pad(spans.end.cummax(0).values, (1, 0))[:-1]
    parts = [
        functional.one_hot(make_long_tensor(types), len(MENTION_TYPES) + 1),
        functional.one_hot(batch.style[spans.head], MAX_STYLES),
        encode_distances(spans.end - spans.start),
        (max_earlier_end >= spans.end)[:, None],
        positions[:, None],
    ]
    return torch.cat([part.to(batch.device, torch.float32) for part in parts], 1)
