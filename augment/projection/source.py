"""An immutable source sentence: the text that a translator receives, and the mentions to project from it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from augment.projection.rules import get_categories
from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.heads import find_head
from coref.corpus.offsets import get_trailing_whitespace, iter_surface_tokens
from coref.corpus.zeros import find_empty_node_head, get_overt_indices, parse_dependencies
from coref.text.joining import join, text_of
from coref.text.language import Language
from coref.text.normalise import normalise
from xlembed.common.files import normalise_unicode

MULTIPLE_SENTENCES = "runs over several sentences"
NO_WORDS = "has no words"
ZERO_WITHOUT_VERB = "zero with no verb"


@dataclass(frozen=True, slots=True, eq=False)
class SourceMention:
    """A mention of `SourceSentence.words[start:end]`. A zero is empty, precedes `start`, and has its verb as `head`."""

    entity: Entity
    original: Mention
    """The same mention with document indices."""
    start: int
    end: int
    head: int
    gaps: tuple[int, ...] = ()
    relation: str = "nsubj"
    """The dependency relation to its verb, if it is or becomes a zero."""
    drop_reason: str | None = None
    """Why it cannot be projected onto any translation."""

    @property
    def is_overt(self) -> bool:
        return self.start < self.end

    def contains(self, other: SourceMention) -> bool:
        """Whether `other` is nested in this mention, or has the same span."""
        return self.original.start <= other.original.start and other.original.end <= self.original.end


@dataclass(frozen=True, slots=True)
class SourceSentence:
    """One detokenized sentence, without its empty nodes."""

    language: Language
    sentence: Sentence
    text: str
    words: Sequence[str]
    starts: Sequence[int]
    ends: Sequence[int]
    """With `starts`, the offsets in `text` of each word's token."""
    document_indices: Sequence[int]
    """Each word's index in `Document.words`."""
    tagged_words: Sequence[Word]
    """Each word with the corpus's tags."""
    mentions: Sequence[SourceMention]
    """Longest first, so that a mention precedes those nested in it."""

    def detokenize_mention(self, mention: SourceMention) -> str:
        """Return the text of `mention` in isolation."""
        return text_of(join(self.words[mention.start : mention.end], self.language))

    def get_token_text(self, index: int) -> str:
        """Return the text of the token that contains the word at `index`."""
        return self.text[self.starts[index] : self.ends[index]]


class _Detokenization(NamedTuple):
    text: str
    words: list[str]
    starts: list[int]
    ends: list[int]
    document_indices: list[int]


def build_source_sentences(document: Document, language: Language) -> list[SourceSentence]:
    """Return the sentences of `document`, which is in `language`, each with the mentions that start in it."""
    starts = [sentence.start for sentence in document.sentences]
    groups: list[list[tuple[Entity, Mention]]] = [[] for _ in starts]
    for entity, mention in document.iter_mentions():
        groups[bisect_right(starts, mention.start) - 1].append((entity, mention))
    return [
        build_source_sentence(document, sentence, language, mentions)
        for sentence, mentions in zip(document.sentences, groups, strict=True)
    ]


def build_source_sentence(
    document: Document, sentence: Sentence, language: Language, mentions: Iterable[tuple[Entity, Mention]] = ()
) -> SourceSentence:
    """Return `sentence` of `document` with its `mentions`.

    The text follows the corpus's tokens and spacing or, where the corpus has only words, the rules of `language`.
    """
    if sentence.tokens or any("SpaceAfter=No" in word.misc for word in document.words[sentence.start : sentence.end]):
        detokenization = _detokenize_as_annotated(document, sentence)
    else:
        detokenization = _detokenize_by_rules(document, sentence, language)
    indices = detokenization.document_indices
    source_mentions = [
        _build_source_mention(document, sentence, language, indices, entity, mention)
        for entity, mention in sorted(mentions, key=lambda pair: (pair[1].start - pair[1].end, pair[1].start))
    ]
    source_mentions = [
        _narrow_to_enclitic(mention, source_mentions, detokenization, language) for mention in source_mentions
    ]
    tagged_words = [document.words[index] for index in indices]
    return SourceSentence(language, sentence, *detokenization, tagged_words, source_mentions)


def _detokenize_as_annotated(document: Document, sentence: Sentence) -> _Detokenization:
    text, words, starts, ends, indices = "", [], [], [], []
    for token in iter_surface_tokens(document, sentence):
        form = normalise_unicode(token.form)
        for index in range(token.start, token.end):
            if (word := document.words[index]).form and not word.empty:
                words.append(normalise_unicode(word.form))
                indices.append(index)
                starts.append(len(text))
                ends.append(len(text) + len(form))
        text += form + get_trailing_whitespace(token)
    return _Detokenization(text.rstrip(), words, starts, ends, indices)


def _detokenize_by_rules(document: Document, sentence: Sentence, language: Language) -> _Detokenization:
    overt_indices = get_overt_indices(document, sentence)
    forms = [document.words[index].form for index in overt_indices]
    normalised = normalise(forms, language)
    # A clitic's hyphen tells `join` that it attaches to the preceding verb.
    hyphenated = [f"-{word}" if forms[form_index] == f"-{word}" else word for word, form_index in normalised]
    tokens = join(hyphenated, language, _find_unspaced_words(normalised, forms))
    return _Detokenization(
        text_of(tokens),
        [word for word, _ in normalised],
        [token.start for token in tokens for _ in token.words],
        [token.end for token in tokens for _ in token.words],
        [overt_indices[form_index] for _, form_index in normalised],
    )


def _find_unspaced_words(normalised: list[tuple[str, int]], forms: list[str]) -> set[int]:
    """Return the indices in `normalised` of the words that continue one of `forms` (`<b>`, `1+1`) without a space.

    A form that contains sentence punctuation (`mãe,sendo`) is missing a space, which is restored.
    """
    unspaced: set[int] = set()
    for form_index, group in groupby(range(len(normalised)), lambda index: normalised[index][1]):
        indices, form = list(group), forms[form_index]
        if "".join(normalised[index][0] for index in indices) == form and set(form).isdisjoint(".,!?"):
            unspaced.update(indices[1:])
    return unspaced


def _narrow_to_enclitic(
    mention: SourceMention, mentions: Sequence[SourceMention], detokenization: _Detokenization, language: Language
) -> SourceMention:
    """Return `mention` without its verb if it is one verb token with enclitics (`verla`), else unchanged.

    Spanish AnCora annotates an enclitic on its whole token, but a proclitic alone. Either may become the other in
    translation, so both are projected alone. A verb whose clitic is another of `mentions` is a mention of its own.
    """
    words, starts, last = detokenization.words, detokenization.starts, mention.end - 1
    if mention.drop_reason or last <= mention.start or starts[mention.start] != starts[last]:
        return mention
    is_verb = "content" in get_categories(words[mention.start], language) and words[last] in language.clitics
    if not is_verb or any(other.start == last and other.end == mention.end for other in mentions):
        return mention
    return replace(mention, start=last, head=last, gaps=())


def _build_source_mention(
    document: Document, sentence: Sentence, language: Language, indices: list[int], entity: Entity, mention: Mention
) -> SourceMention:
    """Convert `mention` to sentence indices, given the document index of each sentence word in `indices`."""
    start, end = bisect_left(indices, mention.start), bisect_left(indices, mention.end)
    if mention.end > sentence.end:
        drop_reason = MULTIPLE_SENTENCES
    elif start < end:
        head = min(bisect_left(indices, find_head(document, mention, language)), end - 1)
        gaps = tuple(index for index in range(start, end) if indices[index] in mention.gaps) if mention.gaps else ()
        return SourceMention(entity, mention, start, end, head, gaps)
    elif not (node := document.words[mention.start]).empty:
        drop_reason = NO_WORDS
    elif (verb := find_empty_node_head(document, sentence, mention.start)) is None:
        drop_reason = ZERO_WITHOUT_VERB
    else:
        head = min(bisect_left(indices, verb), len(indices) - 1)
        return SourceMention(entity, mention, start, end, head, relation=parse_dependencies(node)[0][1])
    return SourceMention(entity, mention, start, end, start, drop_reason=drop_reason)
