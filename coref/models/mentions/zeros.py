"""Detection of dropped subjects, on their verbs."""

from typing import override

import torch
from torch import Tensor

from coref.models.example import NO_ENTITY, Spans
from coref.models.labels import Labels
from coref.models.mentions.proposal import MentionCandidates, MentionDetector, build_word_scorer
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings


class ZeroMentionDetector(MentionDetector):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.scorer = build_word_scorer(settings.width, 1)

    @override
    def detect_mentions(
        self, batch: PackedBatch, words: Tensor, labels: Labels | None, use_empty_nodes: Tensor | None = None
    ) -> MentionCandidates:
        """Return the likeliest verbs or, where `use_empty_nodes` [words] is true, the parents of the empty nodes."""
        logits = self.scorer(words).float()  # [words, 1]
        is_candidate = torch.zeros_like(batch.empty_nodes).index_fill_(0, self.select_top_cells(batch, logits)[0], True)
        if use_empty_nodes is not None:
            is_candidate = torch.where(use_empty_nodes, batch.empty_nodes, is_candidate)
        verbs = is_candidate.nonzero()[:, 0]
        entities = torch.full_like(logits, NO_ENTITY, dtype=torch.long)
        loss: Tensor | float = 0.0
        if labels:
            gold = labels.spans[labels.spans.zero]
            entities[gold.head, 0] = gold.entity
            loss = self.compute_mention_loss(logits, entities, labels.complete[:, 1])
        spans = Spans.from_columns(verbs, verbs + 1, verbs, is_candidate[verbs], entities[verbs, 0])
        return MentionCandidates(spans, logits[verbs, 0], loss)
