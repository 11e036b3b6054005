"""Case- and accent-insensitive string similarity."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from xlembed.vectors import Floats, Rows

MIN_COGNATE_SIMILARITY = 0.6
"""The minimum similarity of similar spellings. `noche` and `noite` have exactly this value."""
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_BLOCK_SIZE = 16384


def strip_accents(word: str) -> str:
    """Return `word` in lowercase and without accents."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFD", word.lower()).translate(_ACCENTS)


def compute_similarities(words: Sequence[str], target_words: Sequence[str], candidates: Rows) -> Floats:
    """Return the Indel similarity [words, k] of `words` to their `candidates`, which index `target_words`."""
    left, right = (np.array([strip_accents(word) for word in side], dtype=object) for side in (words, target_words))
    result = np.empty(candidates.shape, dtype=np.float32)
    for start in range(0, len(words), _BLOCK_SIZE):
        block = slice(start, start + _BLOCK_SIZE)
        pairs = left[block].repeat(candidates.shape[1]).tolist(), right[candidates[block]].ravel().tolist()
        result[block] = cpdist(*pairs, scorer=Indel.normalized_similarity, workers=-1).reshape(-1, candidates.shape[1])
    return result


def has_similar_spelling(word: str, other: str) -> bool:
    """Return whether the similarity of `word` and `other` is at least `MIN_COGNATE_SIMILARITY`."""
    return Indel.normalized_similarity(strip_accents(word), strip_accents(other)) >= MIN_COGNATE_SIMILARITY
