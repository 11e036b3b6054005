"""Packed batches: the words of several documents, concatenated for one forward pass."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import torch
from torch import Tensor

from coref.encoders.words import WordEncoder
from coref.models.example import ModelInput, make_long_tensor

GPU_PACK_WORDS = 8192


def group_by_words[T](items: Iterable[T], get_word_count: Callable[[T], int], min_words: int) -> Iterator[list[T]]:
    """Yield consecutive `items` in groups of at least `min_words` words; the last group may be smaller."""
    group: list[T] = []
    word_count = 0
    for item in items:
        group.append(item)
        word_count += get_word_count(item)
        if word_count >= min_words:
            yield group
            group, word_count = [], 0
    if group:
        yield group


class PackedBatch:
    """The non-empty `documents` on `device`, with a row for each word. No layer reads across a document boundary.

    `styles` has each document's style index.
    """

    def __init__(self, documents: Sequence[ModelInput], styles: Sequence[int], device: torch.device) -> None:
        self.documents, self.device = documents, device
        self.lengths = list(map(len, documents))
        self.offsets = [0, *accumulate(self.lengths)]
        self.document = torch.arange(len(documents)).repeat_interleave(make_long_tensor(self.lengths)).to(device)
        self.style = self.broadcast(styles)
        self.document_start, self.document_end = self.broadcast(self.offsets[:-1]), self.broadcast(self.offsets[1:])
        self.features = self._concatenate([document.features for document in documents])
        self.speaker = self._concatenate([document.speaker for document in documents])
        sentence_offsets = [0, *accumulate(document.view.sentence[-1] + 1 for document in documents[:-1])]
        self.sentence = self._concatenate([document.sentence for document in documents])
        self.sentence += self.broadcast(sentence_offsets)

    def __len__(self) -> int:
        return self.offsets[-1]

    def broadcast(self, values: Sequence[int]) -> Tensor:
        """Return each document's item of `values` for each of its words: [words]."""
        return make_long_tensor(values).to(self.device)[self.document]

    def encode(self, encoder: WordEncoder) -> Tensor:
        """Return the standardised states of `encoder`: [words, layers, hidden size]."""
        states: Tensor = encoder([document.get_encoder_input(encoder) for document in self.documents])
        return states

    def get_neighbours(self, step: int) -> Tensor:
        """Return the index of the word `step` after each word, wrapping around within its document: [words]."""
        positions = torch.arange(len(self), device=self.device) - self.document_start
        return (positions + step) % (self.document_end - self.document_start) + self.document_start

    @cached_property
    def repetition(self) -> Tensor:
        return self._concatenate([document.repetition for document in self.documents])

    @cached_property
    def empty_nodes(self) -> Tensor:
        return self._concatenate([document.empty_nodes for document in self.documents])

    @cached_property
    def tree(self) -> tuple[Tensor, Tensor]:
        """Each word's parent, which is -1 for a root or without a dependency parse, and a hash of its relation."""
        trees = [
            document.tree or (torch.full_like(document.sentence, -1), document.sentence) for document in self.documents
        ]
        parents, relations = map(self._concatenate, zip(*trees, strict=True))
        return parents + self.document_start * (parents >= 0), relations

    def _concatenate(self, tensors: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(tensors)).to(self.device)
