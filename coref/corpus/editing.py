"""Insertion, splitting and removal of words, with mentions and dependency parses reindexed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.spans import create_mention, sort_entities
from coref.corpus.zeros import iter_word_ids, parse_dependencies


def replace_words(document: Document, replacements: Mapping[int, Sequence[Word]]) -> Document:
    """Return a copy of `document` in which the word at each index of `replacements` is replaced by zero or more words.

    The first overt word of a replacement is its anchor: it inherits the original word's dependents and its role as a
    mention head. `head` and `deps` of the new words use the word IDs of the original sentence. Mentions without words
    and entities without mentions are removed.
    """
    groups = [replacements.get(index, (word,)) for index, word in enumerate(document.words)]
    starts = [0, *accumulate(map(len, groups))]
    anchors = [start + _find_anchor(group) for start, group in zip(starts, groups, strict=False)]
    edited = replace(document, words=[*group for group in groups], sentences=[])
    for original in document.sentences:
        tokens = [replace(token, start=anchors[token.start], end=starts[token.end]) for token in original.tokens]
        sentence = replace(original, start=starts[original.start], end=starts[original.end], tokens=tokens)
        edited.sentences.append(sentence)
        if any(index in replacements for index in range(original.start, original.end)):
            word_ids = list(iter_word_ids(edited, sentence))
            id_mapping = {
                original_id: word_ids[anchors[index] - sentence.start]
                for index, original_id in enumerate(iter_word_ids(document, original), original.start)
                if groups[index]
            }
            _renumber_dependencies(edited, sentence, id_mapping | {"0": "0"})
    edited.entities = sort_entities(
        Entity(
            entity.id,
            list(
                filter(None, (_reindex_mention(mention, starts, anchors, edited.words) for mention in entity.mentions))
            ),
        )
        for entity in document.entities
    )
    return edited


def remove_empty_nodes(document: Document) -> Document:
    """Return a copy of `document` without empty nodes, and therefore without zero mentions."""
    return replace_words(document, {index: () for index, word in enumerate(document.words) if word.empty})


def convert_row_nodes_to_words(document: Document) -> Document:
    """Return `document` with each empty node that has a CoNLL row (a SemEval-2010 dropped subject) as an overt word.

    The CoNLL format and its reference scorer count such rows as words.
    """
    if not any(word.empty and word.columns for word in document.words):
        return document
    words = [replace(word, empty=False, deps="_") if word.empty and word.columns else word for word in document.words]
    return replace(document, words=words)


def _find_anchor(group: Sequence[Word]) -> int:
    return 0 if len(group) == 1 else next((index for index, word in enumerate(group) if not word.empty), 0)


def _renumber_dependencies(document: Document, sentence: Sentence, id_mapping: Mapping[str, str]) -> None:
    for index in range(sentence.start, sentence.end):
        word = document.words[index]
        deps = "|".join(
            f"{id_mapping[parent]}:{relation}" for parent, relation in parse_dependencies(word) if parent in id_mapping
        )
        head = id_mapping.get(word.head, "_")
        if (head, deps or "_") != (word.head, word.deps):
            document.words[index] = replace(word, head=head, deps=deps or "_")


def _reindex_mention(mention: Mention, starts: list[int], anchors: list[int], words: list[Word]) -> Mention | None:
    indices = [*range(starts[index], starts[index + 1]) for index in mention.indices]
    if not indices:
        return None
    # Empty nodes inserted before the mention's first word or after its last are excluded from it.
    first, last = (anchors[index] for index in (mention.start, mention.end - 1))
    while len(indices) > 1 and indices[-1] > last and words[indices[-1]].empty:
        indices.pop()
    span = create_mention([index for index in indices if index >= first])
    head = mention.head
    head = anchors[head] if head is not None and starts[head] < starts[head + 1] else None
    antecedents = tuple(
        (anchors[index], probability) for index, probability in mention.antecedents if starts[index] < starts[index + 1]
    )
    return replace(mention, start=span.start, end=span.end, gaps=span.gaps, head=head, antecedents=antecedents)
