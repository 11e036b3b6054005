"""Integer features of words, from their spelling and the language's rules."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from coref.text.language import WORD_CACHE_SIZE, WORD_CLASSES, Language

STEM_LENGTH = 5
SUBWORD_FEATURES = 7
REPETITION_FEATURES = 8


class WordFeature(IntEnum):
    """The columns of `extract_word_features`. A hash is 0 where the feature does not apply."""

    FORM = 0
    LEMMA = 1
    STEM = 2
    INITIAL = 3
    """The hash of a name's first letter."""
    LETTERS = 4
    """For an acronym, the sum of its letters' hashes, which equals the sum of `INITIAL` over its expansion."""
    CLASS = 5
    GENDER = 6
    NUMBER = 7
    PERSON = 8
    SUBWORD = 9
    """The first of `SUBWORD_FEATURES` hashes: of the word, its prefix, its suffixes and its shape."""


def build_class_mask(classes: Tensor, *names: str) -> Tensor:
    """Return whether each element of `classes`, a `WordFeature.CLASS` column, is one of the word classes `names`."""
    return torch.isin(classes, classes.new_tensor([WORD_CLASSES.index(name) for name in names]))


def extract_word_features(words: Sequence[str], language: Language) -> Tensor:
    """Return the `WordFeature` columns of the normalised `words` of `language`: [words, columns]."""
    rows = np.array([_compute_feature_row(word, language) for word in words], dtype=np.int64)
    return torch.from_numpy(rows.reshape(len(words), WordFeature.SUBWORD + SUBWORD_FEATURES))


def compute_repetition_features(word_features: Tensor) -> Tensor:
    """Return log counts of the earlier and later occurrences of each word's lemma, stem and two bigrams.

    `word_features` is a result of `extract_word_features`. The result is [words, REPETITION_FEATURES].
    """
    lemmas = word_features[:, WordFeature.LEMMA].tolist()
    key_columns = (
        lemmas,
        word_features[:, WordFeature.STEM].tolist(),
        list(zip([0, *lemmas], lemmas, strict=False)),
        list(zip(lemmas, [*lemmas[1:], 0], strict=False)),
    )
    columns = []
    for keys in key_columns:
        running_counts, total_counts = Counter[object](), Counter(keys)
        earlier_counts = []
        for key in keys:
            earlier_counts.append(running_counts[key])
            running_counts[key] += 1
        later_counts = [total_counts[key] - 1 - count for key, count in zip(keys, earlier_counts, strict=True)]
        columns += [earlier_counts, later_counts]
    return torch.from_numpy(np.array(columns, dtype=np.float32).T).clamp(max=4).log1p()


def hash_text(text: str) -> int:
    """Return a positive hash of `text` that is the same in every process."""
    return zlib.crc32(text.encode(errors="replace")) + 1


@lru_cache(WORD_CACHE_SIZE)
def _compute_feature_row(word: str, language: Language) -> tuple[int, ...]:
    lower = word.lower()
    unaccented = "".join(letter for letter in unicodedata.normalize("NFD", lower) if not unicodedata.combining(letter))
    lemma = re.sub(f"(?<=...)(?:{language.rules.inflection_ending})$", "", unaccented)
    word_class = language.get_word_class(word)
    gender, number, person = language.get_agreement([word])
    shape = re.sub(r"(.)\1+", r"\1", "".join(map(_classify_character, word)))
    subwords = (
        lower,
        f"{lower[:4]}<",
        f">{lower[-1:]}",
        f">{lower[-2:]}",
        f">{lower[-3:]}",
        f">{lower[-4:]}",
        f"#{shape}",
    )
    return (
        hash_text(lower),
        hash_text(lemma),
        hash_text(lemma[:STEM_LENGTH]),
        hash_text(unaccented[:1]) if word_class == "name" else 0,
        sum(map(hash_text, unaccented)) if word.isupper() and len(word) > 1 else 0,
        WORD_CLASSES.index(word_class),
        (None, "m", "f").index(gender),
        (None, "s", "p").index(number),
        person,
        *map(hash_text, subwords),
    )


def _classify_character(character: str) -> str:
    return "A" if character.isupper() else "a" if character.isalpha() else "0" if character.isdigit() else character
