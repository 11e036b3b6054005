"""The output of every model, antecedent scores, and the interface that models implement."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from coref.corpus.view import View
from coref.encoders.words import WordEncoder
from coref.models.example import Spans
from coref.models.labels import Labels
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings
from xlembed.common.progress import Progress

MASKED_SCORE = -1e4
"""The score of an unavailable choice. It is finite so that gradients stay finite."""
DUMMY_COUNT = 2
MAX_STYLES = 16


@dataclass(frozen=True)
class AntecedentScores:
    """Each candidate's choices: no antecedent, being a singleton, then its candidate antecedents."""

    spans: Spans
    antecedents: Tensor
    """[candidates, antecedents]: rows of `spans`, or -1."""
    scores: Tensor
    """[candidates, DUMMY_COUNT + antecedents]"""
    keep_as_singleton: Tensor
    """[candidates]: whether it is kept as a singleton if nothing links to it."""

    def split_documents(self, offsets: Sequence[int]) -> list[AntecedentScores]:
        """Return each document's scores on the CPU. `offsets` are the word indices of the document boundaries."""
        spans = self.spans.to(torch.device("cpu"))
        antecedents, scores, keep_as_singleton = self.antecedents.cpu(), self.scores.cpu(), self.keep_as_singleton.cpu()
        row_offsets = torch.searchsorted(spans.start.contiguous(), torch.tensor(offsets)).tolist()
        return [
            AntecedentScores(
                spans[first:last].shift(-offset),
                (antecedents[first:last] - first).clamp(min=-1),
                scores[first:last],
                keep_as_singleton[first:last],
            )
            for offset, (first, last) in zip(offsets, pairwise(row_offsets), strict=False)
        ]


@dataclass(frozen=True)
class ModelOutput:
    """The result of a forward pass over a packed batch."""

    scores: AntecedentScores
    word_states: Tensor | None = None
    """[words, width]: the contextual word states of a model that has them."""


type LinkLoss = Callable[[AntecedentScores, Labels], Tensor]


class CorefModel(nn.Module):
    """A coreference model, which links provided spans or, if `detects_mentions`, detects its own."""

    detects_mentions = False

    def __init__(self, settings: NetworkSettings, encoders: list[WordEncoder]) -> None:
        super().__init__()
        self.settings = settings
        self.word_encoders = encoders
        self.encoders = nn.ModuleList(encoders)

    @property
    def device(self) -> torch.device:
        return self.word_encoders[0].mean.device

    def precompute(self, views: Sequence[View], progress: Progress) -> None:
        """Cache the frozen encoders' hidden states for the uncached `views`, then unload those encoders."""
        for encoder in self.word_encoders:
            encoder.precompute(views, progress)
            encoder.unload()

    def score_antecedents(self, batch: PackedBatch, provided: Spans | None) -> ModelOutput:
        """Score the links among the `provided` spans of `batch` or, without any, among detected mentions."""
        raise NotImplementedError

    def compute_link_loss(self, batch: PackedBatch, labels: Labels, provided: Spans, link_loss: LinkLoss) -> Tensor:
        """Return the `link_loss` of the `provided` spans against `labels`."""
        return link_loss(self.score_antecedents(batch, provided).scores, labels)

    def compute_joint_loss(self, batch: PackedBatch, labels: Labels, provided: Spans, link_loss: LinkLoss) -> Tensor:
        """Return the loss of detecting and linking mentions. `provided` has the gold spans."""
        raise NotImplementedError
