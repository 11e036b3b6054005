"""Empty nodes, which represent dropped subjects and other elided words."""

from bisect import bisect_right
from collections.abc import Iterator

from coref.corpus.document import Document, Sentence, Word


def find_sentence(document: Document, index: int) -> Sentence:
    """Return the sentence of `document` that contains the word `index`."""
    return document.sentences[bisect_right(document.sentences, index, key=lambda sentence: sentence.start) - 1]


def get_overt_indices(document: Document, sentence: Sentence) -> list[int]:
    """Return the indices in `document` of the overt words of `sentence`; the word with ID `n` is item `n - 1`."""
    return [index for index in range(sentence.start, sentence.end) if not document.words[index].empty]


def iter_word_ids(document: Document, sentence: Sentence) -> Iterator[str]:
    """Yield the CoNLL-U ID of each word of `sentence` in `document`: `7`, or `7.1` for the empty node after it."""
    word_number = node_number = 0
    for word in document.words[sentence.start : sentence.end]:
        if word.empty:
            node_number += 1
            yield f"{word_number}.{node_number}"
        else:
            word_number, node_number = word_number + 1, 0
            yield str(word_number)


def parse_dependencies(word: Word) -> list[tuple[str, str]]:
    """Return the parent ID and the relation of each enhanced dependency of `word`."""
    return [item.partition(":")[::2] for item in word.deps.split("|") if ":" in item]


def find_empty_node_head(document: Document, sentence: Sentence, index: int) -> int | None:
    """Return the index of the overt word that the empty node `index` of `sentence` depends on, or None."""
    overt_indices = get_overt_indices(document, sentence)
    for parent, _ in parse_dependencies(document.words[index]):
        if parent.isdecimal() and 0 < int(parent) <= len(overt_indices):
            return overt_indices[int(parent) - 1]
    return None
