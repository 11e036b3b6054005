"""The end-to-end model, which detects mentions and links them. It extends Pražák and Konopík (2022)."""

from typing import override

import torch
from torch import Tensor

from coref.encoders.words import WordEncoder
from coref.models.base import AntecedentScores, CorefModel, LinkLoss, ModelOutput
from coref.models.example import Spans
from coref.models.labels import Labels
from coref.models.mentions.all_spans import SpanMentionDetector
from coref.models.mentions.heads_first import HeadMentionDetector
from coref.models.mentions.proposal import MentionDetector
from coref.models.mentions.zeros import ZeroMentionDetector
from coref.models.modules.antecedent_scorer import AntecedentScorer
from coref.models.modules.context import ContextEncoder, Hints
from coref.models.modules.tagger import Tagger
from coref.models.modules.tree import DependencyPredictor
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings

DETECTORS: frozendict[str, type[MentionDetector]] = frozendict(heads=HeadMentionDetector, spans=SpanMentionDetector)
HINT_RATE = 0.35
"""How often training shows a document's dependency parses, and its empty nodes. The model must also work without."""


class EndToEnd(CorefModel):
    detects_mentions = True

    def __init__(self, settings: NetworkSettings, encoders: list[WordEncoder]) -> None:
        super().__init__(settings, encoders)
        self.context = ContextEncoder(settings, encoders)
        self.proposer = DETECTORS[settings.candidates](settings)
        self.zeros = ZeroMentionDetector(settings)
        self.linker = AntecedentScorer(settings, sum(encoder.layer_count for encoder in encoders))
        self.tree_guess = DependencyPredictor(settings.width) if settings.tree_loss else None
        self.tagger = Tagger(settings.width) if settings.tagger else None

    @override
    def score_antecedents(self, batch: PackedBatch, provided: Spans | None) -> ModelOutput:
        word_states, encoder_states, hints = self._encode_words(batch)
        words = self.context.dropout(word_states)
        if provided is None:
            return ModelOutput(self._detect_and_link(batch, words, encoder_states, hints, None)[0], word_states)
        return ModelOutput(self.linker(batch, words, encoder_states, provided, None), word_states)

    @override
    def compute_joint_loss(self, batch: PackedBatch, labels: Labels, provided: Spans, link_loss: LinkLoss) -> Tensor:
        """Links among the gold mentions are learnt too, so that one model serves with them and without."""
        settings = self.settings
        word_states, encoder_states, hints = self._encode_words(batch)
        words = self.context.dropout(word_states)
        scores, detection_loss = self._detect_and_link(batch, words, encoder_states, hints, labels)
        loss = detection_loss + link_loss(scores, labels)
        if float(torch.rand(())) < settings.gold_mention_rate:
            loss = loss + link_loss(self.linker(batch, words, encoder_states, provided, None), labels)
        if self.tree_guess and any(has_tree := [document.tree is not None for document in batch.documents]):
            is_target = batch.broadcast(has_tree).bool() & ~hints.tree
            loss = loss + settings.tree_loss * self.tree_guess.compute_loss(words, *batch.tree, is_target)
        if self.tagger:
            loss = loss + self.tagger.compute_loss(words, labels.tags, ~hints.tree)
        if labels.teacher_states is not None:
            errors = (word_states - labels.teacher_states).square().mean(1)
            loss = loss + settings.state_loss * (errors * labels.teacher_states.any(1)).sum()
        return loss

    def _encode_words(self, batch: PackedBatch) -> tuple[Tensor, list[Tensor], Hints]:
        """Return the contextual word states, each encoder's states, and the annotation that was shown as input."""
        is_available = torch.tensor(
            [
                [self.settings.trees and document.tree is not None, bool(document.view.empty_node_heads)]
                for document in batch.documents
            ]
        )
        if self.training:
            is_available &= torch.rand(is_available.shape) < HINT_RATE
        shows_tree, shows_empty_nodes = is_available.to(batch.device)[batch.document].unbind(1)
        hints = Hints(shows_tree, shows_empty_nodes, bool(is_available[:, 0].any()))
        encoder_states = list(map(batch.encode, self.word_encoders))
        return self.context(batch, encoder_states, hints), encoder_states, hints

    def _detect_and_link(
        self, batch: PackedBatch, words: Tensor, encoder_states: list[Tensor], hints: Hints, labels: Labels | None
    ) -> tuple[AntecedentScores, Tensor | float]:
        overt = self.proposer.detect_mentions(batch, words, labels)
        zeros = self.zeros.detect_mentions(batch, words, labels, hints.empty_nodes)
        spans = Spans.concatenate([overt.spans, zeros.spans])
        order = spans.argsort()
        logits = torch.cat([overt.logits, zeros.logits])[order]
        return self.linker(batch, words, encoder_states, spans[order], logits), overt.loss + zeros.loss
