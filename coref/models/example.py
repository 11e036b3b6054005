"""One document's model input, and the spans that are provided or labelled in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor

from coref.corpus.document import Mention
from coref.corpus.view import Span, View
from coref.encoders.word_features import compute_repetition_features, extract_word_features, hash_text
from coref.encoders.words import WordEncoder

NO_ENTITY = -1


def make_long_tensor(values: Sequence[object]) -> Tensor:
    """Return `values` as an int64 tensor on the CPU, also when they are empty."""
    return torch.tensor(values, dtype=torch.long)


@dataclass(frozen=True)
class Spans:
    """Many spans, as one tensor [spans] for each field."""

    start: Tensor
    end: Tensor
    head: Tensor
    zero: Tensor
    entity: Tensor
    """The gold entity, or `NO_ENTITY`. Only losses read it."""
    core: Tensor
    """[spans, 2]: the start and end of the words that head-only output keeps."""
    boundary_probability: Tensor
    """The probability that the boundaries are right, if the span is a mention."""

    @classmethod
    def from_columns(cls, start: Tensor, end: Tensor, head: Tensor, zero: Tensor, entity: Tensor) -> Self:
        """Return spans whose core is their `head` word, and whose boundaries are certain."""
        return cls(start, end, head, zero, entity, torch.stack([head, head + 1], 1), torch.ones_like(head).float())

    @classmethod
    def from_spans(cls, spans: Sequence[Span], entities: Sequence[int] | None = None) -> Self:
        """Return `spans` as tensors, with the gold `entities` if there are any."""
        start, end, head, zero = make_long_tensor(spans).view(-1, 4).unbind(1)
        return cls.from_columns(start, end, head, zero.bool(), make_long_tensor(entities or [NO_ENTITY] * len(spans)))

    @classmethod
    def concatenate(cls, parts: Sequence[Spans]) -> Self:
        """Return the spans of all `parts`, in order."""
        return cls(*map(torch.cat, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Tensor | slice) -> Spans:
        if isinstance(rows, Tensor) and rows.dtype == torch.bool:
            rows = rows.nonzero()[:, 0]  # once, since each mask lookup waits for the GPU
        return Spans(*(column[rows] for column in vars(self).values()))

    def to(self, device: torch.device) -> Spans:
        return Spans(*(column.to(device) for column in vars(self).values()))

    def tolist(self) -> list[Span]:
        return list(
            map(Span, self.start.tolist(), self.end.tolist(), self.head.tolist(), self.zero.tolist(), strict=True)
        )

    def shift(self, word_offset: int, entity_offset: int = 0) -> Spans:
        """Return a copy with `word_offset` added to each word index and `entity_offset` to each gold entity."""
        start, end, head, core = (column + word_offset for column in (self.start, self.end, self.head, self.core))
        entity = self.entity + entity_offset * (self.entity != NO_ENTITY)
        return Spans(start, end, head, self.zero, entity, core, self.boundary_probability)

    def argsort(self) -> Tensor:
        """Return the rows in text order: by start, with the longer of two first and a zero before its verb."""
        return ((self.start << 32) - ((self.end - self.start) + (self.zero.long() << 30))).argsort(stable=True)


@dataclass(frozen=True)
class ProvidedMentions:
    """Mention boundaries that come from outside the model, in text order."""

    mentions: list[Mention]
    spans: Spans

    @classmethod
    def locate(cls, view: View, mentions: Sequence[Mention]) -> Self:
        """Locate the boundaries of `mentions` in `view`, ignoring their heads, their order and duplicates."""
        boundaries = sorted({(mention.start, mention.end, mention.gaps) for mention in mentions})
        unlabelled = [Mention(start, end, gaps=gaps) for start, end, gaps in boundaries]
        located = [(mention, span) for mention in unlabelled if (span := view.get_span(mention))]
        spans = Spans.from_spans([span for _, span in located])
        order = spans.argsort()
        return cls([located[row][0] for row in order.tolist()], spans[order])


class ModelInput:
    """All that a model may read of one view, as CPU tensors with a row for each word."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.features = extract_word_features(view.words, view.language)
        self.sentence = make_long_tensor(view.sentence)
        self._encoder_inputs: dict[WordEncoder, Any] = {}

    def __len__(self) -> int:
        return len(self.view.words)

    def get_encoder_input(self, encoder: WordEncoder) -> Any:
        """Return the result of `encoder.prepare_input`, which is computed once."""
        if encoder not in self._encoder_inputs:
            self._encoder_inputs[encoder] = encoder.prepare_input(self.view)
        return self._encoder_inputs[encoder]

    @cached_property
    def repetition(self) -> Tensor:
        return compute_repetition_features(self.features)

    @cached_property
    def speaker(self) -> Tensor:
        """A hash of the speaker's name, as `WordFeature.FORM` has it, or 0."""
        names = [(sentence.speaker or "").lower() for sentence in self.view.document.sentences]
        return make_long_tensor([hash_text(name) if name else 0 for name in names])[self.sentence]

    @cached_property
    def empty_nodes(self) -> Tensor:
        """Whether one of the document's empty nodes depends on the word."""
        mask = torch.zeros_like(self.sentence, dtype=torch.bool)
        mask[make_long_tensor(list(self.view.empty_node_heads.values()))] = True
        return mask

    @cached_property
    def tree(self) -> tuple[Tensor, Tensor] | None:
        """Each word's parent (-1 for none) and a hash of its relation; None without a dependency parse."""
        tree = self.view.get_dependency_tree()
        return tree and (make_long_tensor(tree[0]), make_long_tensor(list(map(hash_text, tree[1]))))
