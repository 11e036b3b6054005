"""Build a `Document` from raw text."""

import re
from collections.abc import Iterable, Sequence

from coref.corpus.document import Document, MultiwordToken, Sentence, Word
from coref.text.language import Language
from coref.text.tokenizer import Token, split_sentences

_INLINE_MARKUP = re.compile(r"(?:[*_~\[]|\](?:\([^)]*+\)|\[[^]]*+\])?|<(?!(?i:br)\b)[^<>]*+>)*+")
"""Matches a gap between two tokens that renders as no space."""


def read_raw(text: str, language: Language, id: str = "text") -> Document:
    """Return the document `id` with the sentences and words of `text` in `language`."""
    return build_document(text, split_sentences(text, language), id)


def build_document(text: str, sentences: Iterable[Sequence[Token]], id: str = "text") -> Document:
    """Return the document `id` with the tokens of `sentences`, whose offsets index `text`."""
    document = Document(id, text=text)
    for number, tokens in enumerate(sentences, 1):
        append_sentence(document, text, tokens, f"{id}-s{number}")
    return document


def append_sentence(document: Document, text: str, tokens: Sequence[Token], id: str | None) -> Sentence:
    """Append the sentence `id` to `document` and return it. `tokens` is not empty, and its offsets index `text`."""
    words = document.words
    sentence = Sentence(len(words), len(words), id)
    segments = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        form, start, end, token_words = token
        gap = text[end : following.start] if following else " "
        if gap == " " or (gap and not _INLINE_MARKUP.fullmatch(gap)):
            misc = "_"
            segments.append(form + " ")
        else:
            misc = "SpaceAfter=No"
            segments.append(form)
        if len(token_words) == 1:
            words.append(word := Word(form))  # keyword arguments would double the cost of a word
            word.misc, word.offsets = misc, (start, end)
        else:
            sentence.tokens.append(MultiwordToken(form, len(words), len(words) + len(token_words), misc))
            ranges = _find_word_ranges(token, text)
            words.extend(Word(word, offsets=offsets) for word, offsets in zip(token_words, ranges, strict=True))
    sentence.end, sentence.text = len(words), " ".join("".join(segments).split())
    document.sentences.append(sentence)
    return sentence


def _find_word_ranges(token: Token, text: str) -> list[tuple[int, int]]:
    """Return the range of `text` for each word of `token`: `d` and `ele` for `dele`. Fused words (`à`) share one."""
    form, ranges = token.form, []
    end = len(form)
    for index in range(len(token.words) - 1, 0, -1):
        start = form.rfind(token.words[index], 1, end)
        if start < 0:
            ranges.append((0, end))
            continue
        stop = start + len(token.words[index])
        if index == 1 and form[start - 2 : start - 1] == "-":  # a linking consonant: `fizeram-no`
            start -= 1
        ranges.append((start, stop))
        end = len(form[:start].removesuffix("-"))
    ranges.append((0, end))
    if token.end - token.start == len(form):
        return [(token.start + start, token.start + end) for start, end in reversed(ranges)]
    offsets = _align_form(token, text)
    if offsets is None:
        return [(token.start, token.end)] * len(ranges)
    return [(offsets[start], offsets[end - 1] + 1) for start, end in reversed(ranges)]


def _align_form(token: Token, text: str) -> list[int] | None:
    """Return the offset in `text` of each character of `token.form`; None if removed markup makes that ambiguous."""
    source = text[token.start : token.end]
    if sum(map(str.isalnum, source)) != sum(map(str.isalnum, token.form)):
        return None
    offsets = [token.start - 1]
    for character in token.form:
        offsets.append(text.find(character, offsets[-1] + 1, token.end))
        if offsets[-1] < 0:
            return None
    return offsets[1:]
