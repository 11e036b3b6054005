"""Placeholder tags and dependencies, which make a sentence without a parse valid CoNLL-U."""

from collections.abc import Collection, Sequence

from coref.corpus.document import Word

PLACEHOLDERS_KEY = "coref_placeholders"
"""The key of the comment that lists a sentence's placeholders: `tree`, and optionally `upos`."""

type Row = tuple[str, ...]

_ROOT, _DEPENDENT = ("0", "root", "0:root"), ("1", "dep", "1:dep")
_PLACEHOLDER_UPOS = "X"


def add_placeholders(rows: list[Row], words: Sequence[Word]) -> tuple[list[Row], list[str]]:
    """Return the `rows` of the sentence `words`, with placeholders if it has no parse, and the kinds that were added.

    The first word becomes the root and the others depend on it. DEPS repeats that tree, because the enhanced graph
    must be connected in every sentence of a file in which any sentence has an empty node.
    """
    if not words or any(word.head != "_" for word in words):
        return rows, []
    overt_words = [word for word in words if not word.empty]
    if not overt_words or any(word.deprel != "_" or word.deps != "_" for word in overt_words):
        return rows, []
    tags = {word.upos for word in overt_words}
    adds_upos = "_" in tags and _PLACEHOLDER_UPOS not in tags
    filled = []
    for row in rows:
        if row[0].isdecimal():
            upos = _PLACEHOLDER_UPOS if adds_upos and row[3] == "_" else row[3]
            row = (*row[:3], upos, *row[4:6], *(_ROOT if row[0] == "1" else _DEPENDENT), row[9])
        elif "." in row[0] and row[8] == "_":
            row = (*row[:8], "0:dep", row[9])
        filled.append(row)
    return filled, ["tree", "upos"] if adds_upos else ["tree"]


def clear_placeholders(words: Sequence[Word], kinds: Collection[str]) -> None:
    """Reset the placeholder columns of the sentence `words` to `_`.

    These are the declared `kinds`, unless another tool has since overwritten them; and heads without any relation,
    which other tools write for an unparsed sentence: all 0, or each the previous word (Stanza).
    """
    if not kinds and words and not words[0].empty and words[0].deprel != "_":
        return
    overt_words = [word for word in words if not word.empty]
    if "tree" in kinds and all(
        (word.head, word.deprel, word.deps) == (_DEPENDENT if index else _ROOT)
        for index, word in enumerate(overt_words)
    ):
        placeholder_upos = _PLACEHOLDER_UPOS if "upos" in kinds else None
        for word in overt_words:
            word.head = word.deprel = word.deps = "_"
            if word.upos == placeholder_upos:
                word.upos = "_"
    elif all(word.deprel == "_" and word.head == "0" for word in overt_words) or all(
        word.deprel == "_" and word.head == str(index) for index, word in enumerate(overt_words)
    ):
        for word in overt_words:
            word.head = "_"
