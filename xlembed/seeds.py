"""The seed pairs that initialise an alignment."""

import logging
from importlib.resources import as_file, files

import numpy as np

from xlembed.common.errors import UserError
from xlembed.dictionary import Dictionary, read_dictionary
from xlembed.presets import Settings
from xlembed.vectors import Rows, Vectors

logger = logging.getLogger(__name__)


def load_bundled_dictionary(source: str, target: str) -> Dictionary | None:
    """Return the packaged dictionary for the language codes `source` and `target`, or None."""
    resource = files("xlembed.dictionaries") / f"{source}-{target}.txt"
    if not resource.is_file():
        return None
    with as_file(resource) as path:
        return read_dictionary(path)


def find_identical_words(source: Vectors, target: Vectors) -> Rows:
    """Return the row indices [pairs, 2] of the words that are in both `source` and `target`."""
    target_words = set(target.words)
    return Dictionary([(word, word) for word in source.words if word in target_words]).find_rows(source, target)


def build_seed_pairs(source: Vectors, target: Vectors, dictionary: Dictionary | None, settings: Settings) -> Rows:
    """Return the row indices [pairs, 2] in `source` and `target` of `dictionary` pairs and identical words.

    The result is empty if `settings.start` is `unsupervised`. Otherwise raises `UserError` if there are no pairs.
    """
    no_pairs = np.empty((0, 2), dtype=np.intp)
    if settings.start == "unsupervised":
        return no_pairs
    dictionary_pairs = dictionary.find_rows(source, target) if dictionary else no_pairs
    identical_pairs = (
        find_identical_words(source, target) if settings.spelling or not len(dictionary_pairs) else no_pairs
    )
    if not len(dictionary_pairs) and not len(identical_pairs):
        raise UserError("the two vocabularies share no words; give a --dictionary, or use --preset unsupervised")
    logger.info(f"seed: {len(dictionary_pairs):,} dictionary pairs and {len(identical_pairs):,} identical words")
    return merge_pairs(dictionary_pairs, identical_pairs)


def merge_pairs(*pairs: Rows) -> Rows:
    """Return the sorted union [pairs, 2] of the arrays in `pairs`."""
    return np.unique(np.vstack(pairs), axis=0)
