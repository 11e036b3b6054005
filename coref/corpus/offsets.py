"""Reconstruction of a document's text, and mapping between word indices and character offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from coref.corpus.document import Document, Mention, MultiwordToken, Sentence


def iter_surface_tokens(document: Document, sentence: Sentence) -> Iterator[MultiwordToken]:
    """Yield the surface tokens of `sentence` in `document`; a single word is yielded as a token of length one."""
    multiword_tokens = {token.start: token for token in sentence.tokens}
    covered_end = sentence.start
    for index in range(sentence.start, sentence.end):
        word = document.words[index]
        if index >= covered_end and not word.empty:
            token = multiword_tokens.get(index) or MultiwordToken(word.form, index, index + 1, word.misc)
            covered_end = token.end
            yield token


def get_trailing_whitespace(token: MultiwordToken) -> str:
    """Return the whitespace that follows `token` in its sentence."""
    return "" if "SpaceAfter=No" in token.misc else " "


def get_sentence_text(document: Document, sentence: Sentence, empty_form: str = "") -> str:
    """Return `sentence.text`, or the text of its tokens in `document`, with `empty_form` for a token without text."""
    if sentence.text is not None:
        return sentence.text
    tokens = iter_surface_tokens(document, sentence)
    return "".join((token.form or empty_form) + get_trailing_whitespace(token) for token in tokens).strip()


@dataclass(slots=True)
class TextOffsets:
    """A text, and the character range of each word of a document in it.

    The words of a multiword token may overlap. An empty node has an empty range at the start of the next word.
    """

    text: str
    offsets: list[tuple[int, int]]

    @classmethod
    def from_document(cls, document: Document) -> Self:
        """Use the raw text of `document`, or reconstruct one from its tokens with one sentence per line."""
        word_ranges = [None if word.empty else word.offsets for word in document.words]
        text = document.text
        if text is None or not has_offsets(document):
            text, word_ranges = _reconstruct_text(document)
        offsets = [(0, 0)] * len(word_ranges)
        for sentence in document.sentences:
            position = max((span[1] for span in word_ranges[sentence.start : sentence.end] if span), default=None)
            if position is None:
                position = offsets[sentence.start - 1][1] if sentence.start else 0
            for index in reversed(range(sentence.start, sentence.end)):
                offsets[index] = word_ranges[index] or (position, position)
                position = offsets[index][0]
        return cls(text, offsets)

    def get_character_range(self, mention: Mention) -> tuple[int, int]:
        """Return the start and exclusive end of `mention` in the text."""
        spans = [(start, end) for start, end in self.offsets[mention.start : mention.end] if start < end]
        return (spans[0][0], spans[-1][1]) if spans else self.offsets[mention.start]

    def get_word_range(self, start: int, end: int) -> range:
        """Return the indices of the words that overlap the characters `start:end`."""
        first = bisect_right(self.offsets, start, key=lambda span: span[1])
        return range(first, bisect_left(self.offsets, end, key=lambda span: span[0]))


def has_offsets(document: Document) -> bool:
    """Return whether `document` has a raw text and offsets for every overt word."""
    return document.text is not None and all(word.offsets or word.empty for word in document.words)


def _reconstruct_text(document: Document) -> tuple[str, list[tuple[int, int] | None]]:
    fragments: list[str] = []
    offsets: list[tuple[int, int] | None] = [None] * len(document.words)
    length = 0
    for sentence in document.sentences:
        separator = "\n" if fragments else ""
        for token in iter_surface_tokens(document, sentence):
            start = length + len(separator)
            length = start + len(token.form)
            fragments += separator, token.form
            separator = get_trailing_whitespace(token)
            for index in range(token.start, token.end):
                if not document.words[index].empty:
                    offsets[index] = start, length
    return "".join(fragments), offsets
