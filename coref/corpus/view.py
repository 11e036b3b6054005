"""A model's input view of a document: normalised tokens, with empty nodes attached to their verbs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from coref.corpus.document import Document, Mention
from coref.corpus.heads import find_head
from coref.corpus.zeros import find_empty_node_head
from coref.text.language import Language
from coref.text.normalise import normalise


class Span(NamedTuple):
    """A mention as the view's tokens `start:end`. If `zero`, it is a dropped argument of the verb that it spans."""

    start: int
    end: int
    head: int
    zero: bool = False


@dataclass(slots=True)
class View:
    """The normalised tokens of `document`, with index mappings in both directions."""

    document: Document
    language: Language
    words: list[str] = field(default_factory=list)
    token_to_word: list[int] = field(default_factory=list)
    """For each token, the index of its source in `document.words`."""
    sentence: list[int] = field(default_factory=list)
    """For each token, the index of its sentence."""
    word_to_tokens: dict[int, range] = field(default_factory=dict)
    """For each overt word of the document, the range of its tokens."""
    empty_node_heads: dict[int, int] = field(default_factory=dict)
    """For each empty node of the document, the token that it depends on."""

    def get_span(self, mention: Mention) -> Span | None:
        """Return the token span of `mention`, including any gaps, or None if it has no tokens."""
        head = find_head(self.document, mention, self.language)
        if head in self.empty_node_heads:
            return self.get_zero_span(head)
        token_ranges = [self.word_to_tokens[index] for index in mention.indices if index in self.word_to_tokens]
        if not token_ranges:
            return None
        start, end = token_ranges[0].start, token_ranges[-1].stop
        head_tokens = self.word_to_tokens.get(head, range(start, end))
        return Span(
            start, end, head_tokens[self.language.find_head_index(self.words[head_tokens.start : head_tokens.stop])]
        )

    def get_zero_span(self, node_index: int) -> Span:
        """Return the span that represents the empty node `document.words[node_index]`."""
        verb = self.empty_node_heads[node_index]
        return Span(verb, verb + 1, verb, zero=True)

    def get_mention(self, span: Span) -> Mention:
        """Return the mention for the overt `span`, widened to whole words."""
        return Mention(
            self.token_to_word[span.start], self.token_to_word[span.end - 1] + 1, self.token_to_word[span.head]
        )

    def get_dependency_tree(self) -> tuple[list[int], list[str]] | None:
        """Return each token's parent index (-1 for a root) and relation, or None without dependency parses."""
        parents, relations = [-1] * len(self.words), [""] * len(self.words)
        words = self.document.words
        for sentence in self.document.sentences:
            overt_indices = [index for index in range(sentence.start, sentence.end) if not words[index].empty]
            for index in overt_indices:
                head_id = int(words[index].head) if words[index].head.isdecimal() else 0
                parent = (
                    self.word_to_tokens.get(overt_indices[head_id - 1]) if 0 < head_id <= len(overt_indices) else None
                )
                for token_index in self.word_to_tokens.get(index, ()):
                    parents[token_index] = parent.start if parent else -1
                    relations[token_index] = words[index].deprel.partition(":")[0]
        return (parents, relations) if max(parents, default=-1) >= 0 else None


def build_view(document: Document, language: Language) -> View:
    """Return the view of `document`, normalised by the rules of `language`. Coreference labels are not read."""
    view = View(document, language)
    for sentence_index, sentence in enumerate(document.sentences):
        indices = range(sentence.start, sentence.end)
        overt_indices = [index for index in indices if not document.words[index].empty]
        for form, source_index in normalise([document.words[index].form for index in overt_indices], language):
            index, token_index = overt_indices[source_index], len(view.words)
            view.word_to_tokens[index] = range(
                view.word_to_tokens[index].start if index in view.word_to_tokens else token_index, token_index + 1
            )
            view.words.append(form)
            view.token_to_word.append(index)
            view.sentence.append(sentence_index)
        for node_index in (index for index in indices if document.words[index].empty):
            candidates = (
                find_empty_node_head(document, sentence, node_index),
                *_sort_by_distance(overt_indices, node_index),
            )
            if (verb := next((index for index in candidates if index in view.word_to_tokens), None)) is not None:
                view.empty_node_heads[node_index] = view.word_to_tokens[verb].start
    return view


def _sort_by_distance(indices: Sequence[int], origin: int) -> Iterable[int]:
    return sorted(indices, key=lambda index: (abs(index - origin), -index))
