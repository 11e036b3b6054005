"""Iterative refinement of the mapping on mutual CSLS neighbours (Conneau et al. 2018)."""

import numpy as np

from xlembed.csls import find_mutual_pairs, rank_translations
from xlembed.mapping import MAPPERS
from xlembed.preprocessing import normalise_rows
from xlembed.presets import Settings
from xlembed.search.neighbours import NeighbourSearch
from xlembed.seeds import merge_pairs
from xlembed.vectors import Floats, Rows, Vectors


def apply_transform(vectors: Vectors, transform: Floats, word_count: int | None = None) -> Vectors:
    """Return the first `word_count` (by default all) of `vectors`, multiplied by `transform` and length-normalised."""
    matrix = vectors.matrix[:word_count] @ transform
    return Vectors(vectors.words[:word_count], normalise_rows(matrix, out=matrix))


def refine_mapping(
    source: Vectors, target: Vectors, pairs: Rows, settings: Settings, search: NeighbourSearch
) -> tuple[Floats, Floats]:
    """Return the transforms of `source` and `target`, fitted to the seed `pairs` and then refined.

    Each of `settings.refinements` iterations refits them to the mutual neighbours that `search` finds among the most
    frequent words.
    """

    def fit_transforms(rows: Rows) -> tuple[Floats, Floats]:
        return MAPPERS[settings.mapping](source.matrix[rows[:, 0]], target.matrix[rows[:, 1]])

    word_count = settings.refinement_words
    rare_pairs = pairs[pairs.max(axis=1) >= word_count]  # outside the refinement vocabulary, so always kept
    transforms = fit_transforms(pairs)
    for _ in range(settings.refinements):
        frequent = (
            apply_transform(source, transforms[0], word_count),
            apply_transform(target, transforms[1], word_count),
        )
        forward, backward = rank_translations(*frequent, search, settings)
        induced = merge_pairs(find_mutual_pairs(forward.translations[:, 0], backward.translations[:, 0]), rare_pairs)
        if np.array_equal(induced, pairs):
            break
        pairs, transforms = induced, fit_transforms(induced)
    return transforms
