"""Head finding for mentions."""

from coref.corpus.document import Document, Mention
from coref.corpus.zeros import find_sentence, get_overt_indices
lazy from coref.text.language import Language


def find_head(document: Document, mention: Mention, language: Language | None = None) -> int:
    """Return the index in `document.words` of the head of `mention`.

    The head is taken from the annotation, else the dependency parse, else `language`'s rule; else it is the first word.
    """
    if mention.head is not None:
        return mention.head
    overt_indices = [index for index in mention.indices if not document.words[index].empty]
    if len(overt_indices) <= 1:
        return overt_indices[0] if overt_indices else mention.start
    if (head := _find_tree_head(document, overt_indices)) is not None:
        return head
    return overt_indices[
        language.find_head_index([document.words[index].form for index in overt_indices]) if language else 0
    ]


def _find_tree_head(document: Document, overt_indices: list[int]) -> int | None:
    """Return the first of `overt_indices` with minimal depth in the dependency parse, or None without a parse."""
    if document.words[overt_indices[0]].head == "_" or not document.sentences:
        return None
    sentence_indices = get_overt_indices(document, find_sentence(document, overt_indices[0]))

    def compute_rank(index: int) -> tuple[bool, int]:
        is_punctuation, depth = document.words[index].upos == "PUNCT", 0
        while depth < len(sentence_indices):  # an invalid parse may contain a cycle
            parent = document.words[index].head
            if not parent.isdecimal() or not 0 < int(parent) <= len(sentence_indices):
                break
            index, depth = sentence_indices[int(parent) - 1], depth + 1
        return is_punctuation, depth

    return min((index for index in overt_indices if index <= sentence_indices[-1]), key=compute_rank)
