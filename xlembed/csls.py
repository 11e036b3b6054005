"""Ranking translations by cross-domain similarity local scaling (Conneau et al. 2018)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlembed.presets import Settings
from xlembed.search.neighbours import Neighbours, NeighbourSearch
from xlembed.string_similarity import compute_similarities
from xlembed.vectors import Floats, Rows, Vectors

STORED_TRANSLATION_COUNT = 10
"""The number of translations stored per word."""
CANDIDATE_COUNT = 16
"""The number of nearest neighbours by cosine that are reranked by CSLS."""
_RARITY_RANK_SCALE = 100


class Ranking(NamedTuple):
    """One language's ranked translations. `AlignedLanguage` documents the fields."""

    hubness: Floats
    translations: Rows
    scores: Floats


def compute_csls(cosines: Floats, hubness: Floats, candidate_hubness: Floats) -> Floats:
    """Return CSLS [words, candidates]: twice `cosines`, minus the words' `hubness` and `candidate_hubness`."""
    return 2 * cosines - hubness[:, None] - candidate_hubness


def score_candidates(
    words: Sequence[str],
    target_words: Sequence[str],
    neighbours: Neighbours,
    hubness: tuple[Floats, Floats],
    settings: Settings,
) -> Floats:
    """Return the scores [words, candidates] of the `neighbours` of `words`, which index `target_words`.

    The score is CSLS plus the rarity and spelling terms, weighted by `settings`. `hubness` holds the values of the
    words and of their candidates.
    """
    scores = compute_csls(neighbours.cosines, settings.hubness * hubness[0], settings.hubness * hubness[1])
    scores -= settings.rarity * np.log1p(neighbours.rows / _RARITY_RANK_SCALE, dtype=np.float32)
    if settings.spelling:
        scores += settings.spelling * compute_similarities(words, target_words, neighbours.rows)
    return scores


def rank_translations(
    source: Vectors, target: Vectors, search: NeighbourSearch, settings: Settings
) -> tuple[Ranking, Ranking]:
    """Return the rankings from `source` to `target` and back, reranking the neighbours that `search` finds."""

    def rank_direction(
        queries: Vectors, base: Vectors, neighbours: Neighbours, hubness: Floats, base_hubness: Floats
    ) -> Ranking:
        scores = score_candidates(
            queries.words, base.words, neighbours, (hubness, base_hubness[neighbours.rows]), settings
        )
        order = np.argsort(-scores, axis=1, kind="stable")[:, :STORED_TRANSLATION_COUNT]
        return Ranking(hubness, np.take_along_axis(neighbours.rows, order, 1), np.take_along_axis(scores, order, 1))

    k = max(CANDIDATE_COUNT, settings.neighbours)
    forward, backward = search(source.matrix, target.matrix, k), search(target.matrix, source.matrix, k)
    source_hubness, target_hubness = (
        neighbours.cosines[:, : settings.neighbours].mean(1) for neighbours in (forward, backward)
    )
    return (
        rank_direction(source, target, forward, source_hubness, target_hubness),
        rank_direction(target, source, backward, target_hubness, source_hubness),
    )


def find_mutual_pairs(forward: Rows, backward: Rows) -> Rows:
    """Return the mutual nearest neighbours [pairs, 2], given each row's best match `forward` and `backward`."""
    source_rows = np.flatnonzero(backward[forward] == np.arange(len(forward)))
    return np.column_stack([source_rows, forward[source_rows]])
