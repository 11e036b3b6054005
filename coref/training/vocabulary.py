"""The thesis's vocabulary (sections 3.2 and 4.1): vectors for the training words alone."""

from collections.abc import Iterable, Sequence

import numpy as np

from coref.training.data import Corpus
from xlembed.alignment import Alignment
from xlembed.common.errors import UserError
from xlembed.vectors import Floats, Vectors


def select_training_vectors(alignment: Alignment, corpora: Sequence[Corpus]) -> Vectors:
    """Return one table with the vectors in `alignment` of the words of `corpora`.

    A word in both languages' corpora gets the source language's vector. Raises `UserError` if no word has a vector.
    """
    vector_by_word: dict[str, Floats] = {}
    for code in alignment.languages:
        vectors = alignment.vectors(code)
        words = collect_words(corpus for corpus in corpora if corpus.language.code == code)
        for row in sorted({row for word in words if (row := vectors.find(word)) is not None}):
            vector_by_word.setdefault(vectors.words[row], vectors.matrix[row])
    if not vector_by_word:
        raise UserError("no training word has a vector; pass --vectors for the corpora's languages")
    return Vectors(list(vector_by_word), np.stack(list(vector_by_word.values())))


def collect_words(corpora: Iterable[Corpus]) -> set[str]:
    """Return the distinct words that a model reads in `corpora`."""
    return {*model_input.view.words for corpus in corpora for model_input in corpus.inputs}
