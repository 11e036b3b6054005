"""Unsupervised initialisation and stochastic self-learning (Artetxe et al. 2018).

Runs are independent, and a result is accepted only when two of them agree. A failed run ends in an arbitrary matching
that no other run repeats, so this test needs no dictionary and no threshold on a language-dependent score.
"""

import logging
from dataclasses import dataclass

import numpy as np

from xlembed.common.errors import UserError
from xlembed.common.progress import Progress, ignore_progress
from xlembed.csls import compute_csls, find_mutual_pairs
from xlembed.mapping import solve_procrustes
from xlembed.preprocessing import compute_principal_components, normalise_matrix
from xlembed.vectors import Floats, Rows

logger = logging.getLogger(__name__)

_RUN_SCHEDULE = ((1500, 2), (2000, 2), (3000, 4), (4000, 8), (4000, 16))
"""For each run: the vocabulary size, and the number of iterations without improvement that ends a stage."""
_KEEP_PROBABILITIES = (0.1, 0.3, 1.0)
_MIN_IMPROVEMENT = 1e-3
_MIN_AGREEMENT = 0.5
_NEIGHBOUR_COUNT = 10


@dataclass(frozen=True)
class SelfLearningRun:
    """The result of one run."""

    pairs: Rows
    objective: float
    """The mean cosine similarity between a word and its nearest neighbour in the other language."""

    def compute_agreement(self, other: SelfLearningRun) -> float:
        """Return the number of pairs shared with `other`, as a fraction of the smaller run's pairs."""
        pairs, other_pairs = ({*map(tuple, run.pairs.tolist())} for run in (self, other))
        return len(pairs & other_pairs) / max(1, min(len(pairs), len(other_pairs)))


def bootstrap_pairs(
    source: Floats, target: Floats, seeds: Rows, seed: int = 0, progress: Progress = ignore_progress
) -> Rows:
    """Return translation pairs [pairs, 2] among the frequent rows of `source` and `target`.

    `seeds` are the initial pairs and may be empty; `seed` is the random seed. Raises `UserError` if no two runs agree.
    """
    source, target = normalise_matrix(source), normalise_matrix(target)
    rng = np.random.default_rng(seed)
    runs: list[SelfLearningRun] = []
    best_agreement = 0.0
    for word_count, max_stalled_iterations in progress(_RUN_SCHEDULE, "self-learning", len(_RUN_SCHEDULE)):
        word_count = min(word_count, len(source), len(target))
        initial_pairs = (
            seeds if len(seeds) else match_similarity_profiles(source[:word_count], target[:word_count], rng)
        )
        rotation = solve_procrustes(source[initial_pairs[:, 0]], target[initial_pairs[:, 1]])
        run = run_self_learning(source[:word_count], target[:word_count], rotation, max_stalled_iterations, rng)
        for earlier_run in runs:
            best_agreement = max(best_agreement, run.compute_agreement(earlier_run))
            if best_agreement >= _MIN_AGREEMENT:
                logger.info(f"self-learning converged: two runs agree on {best_agreement:.0%} of their pairs")
                return max(run, earlier_run, key=lambda candidate: candidate.objective).pairs
        runs.append(run)
    origin = f"{len(seeds)} seed pairs" if len(seeds) else "no seed pairs"
    raise UserError(
        f"the alignment did not converge from {origin}: {len(runs)} runs agreed on at most {best_agreement:.0%} of "
        f"their translations; give a --dictionary of {source.shape[1]} pairs or more"
    )


def match_similarity_profiles(source: Floats, target: Floats, rng: np.random.Generator) -> Rows:
    """Return pairs of rows of `source` and `target` with similar monolingual similarity distributions."""
    similarities = _compute_similarity_profiles(source) @ _compute_similarity_profiles(target).T
    return _sample_best_pairs(_compute_dense_csls(similarities), _KEEP_PROBABILITIES[-1], rng)


def run_self_learning(
    source: Floats, target: Floats, rotation: Floats, max_stalled_iterations: int, rng: np.random.Generator
) -> SelfLearningRun:
    """Alternate between matching `source` to `target` and refitting `rotation`, and return the final pairs.

    Candidates are dropped at random by `rng`. The keep probability rises after `max_stalled_iterations` iterations
    without improvement.
    """
    best_objective = -1.0
    for keep_probability in _KEEP_PROBABILITIES:
        stalled_iterations = 0
        while stalled_iterations < max_stalled_iterations:
            cosines = source @ rotation @ target.T
            objective = float(cosines.max(axis=0).mean() + cosines.max(axis=1).mean()) / 2
            scores = _compute_dense_csls(cosines)
            pairs = _sample_best_pairs(scores, keep_probability, rng)
            rotation = solve_procrustes(source[pairs[:, 0]], target[pairs[:, 1]])
            stalled_iterations = 0 if objective > best_objective + _MIN_IMPROVEMENT else stalled_iterations + 1
            best_objective = max(best_objective, objective)
    return SelfLearningRun(find_mutual_pairs(scores.argmax(axis=1), scores.argmax(axis=0)), objective)


def _compute_similarity_profiles(matrix: Floats) -> Floats:
    """Return the sorted rows of the square root of the similarity matrix of `matrix`."""
    variances, directions = compute_principal_components(matrix)
    scaled = matrix @ directions * np.maximum(variances, 1e-6 * variances[0]) ** -0.25
    return normalise_matrix(np.sort(scaled @ scaled.T, axis=1))


def _compute_dense_csls(cosines: Floats) -> Floats:
    def compute_hubness(rows: Floats) -> Floats:
        k = min(_NEIGHBOUR_COUNT, rows.shape[1])
        mean: Floats = np.partition(rows, -k, axis=1)[:, -k:].mean(axis=1)
        return mean

    return compute_csls(cosines, compute_hubness(cosines), compute_hubness(np.ascontiguousarray(cosines.T)))


def _sample_best_pairs(scores: Floats, keep_probability: float, rng: np.random.Generator) -> Rows:
    """Pair each row and column of `scores` with its best candidate, keeping each with `keep_probability`."""
    if keep_probability < 1:
        dropped = rng.integers(256, size=scores.shape, dtype=np.uint8) >= 256 * keep_probability
        scores = scores - dropped * np.float32(10)
    rows = np.arange(len(scores))
    return np.vstack([np.column_stack([rows, scores.argmax(axis=1)]), np.column_stack([scores.argmax(axis=0), rows])])
