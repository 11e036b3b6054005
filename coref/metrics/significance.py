"""Bootstrap confidence intervals and paired significance tests for CoNLL F1, with documents as the sampling unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

lazy import numpy as np
lazy from numpy.typing import NDArray

from coref.metrics.measures import CONLL_METRICS, MetricCounts
from xlembed.common.errors import UserError
lazy from coref.metrics.scores import DocumentCounts, Scores

SAMPLE_COUNT = 10_000
_MAX_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True, slots=True)
class Difference:
    """The CoNLL F1 of one prediction minus that of another."""

    difference: float
    interval: tuple[float, float]
    """The paired bootstrap confidence interval."""
    p_value: float
    """Two-sided, under the null hypothesis that the two predictions are exchangeable."""


def compute_interval(scores: Scores, level: float, samples: int, seed: int) -> tuple[float, float]:
    """Return the percentile interval of the CoNLL F1 of `scores` at `level`, from `samples` resamples and `seed`."""
    return _compute_percentiles(_bootstrap_conll(_build_count_matrix(scores), samples, seed), level)


def is_comparable(first: Scores, second: Scores) -> bool:
    """Return whether `first` and `second` have the same documents and settings, as a paired test requires."""
    first_ids, second_ids = ([document.id for document in scores.documents] for scores in (first, second))
    return first.settings == second.settings and first_ids == second_ids


def compare(
    first: Scores, second: Scores, level: float = 0.95, samples: int = SAMPLE_COUNT, seed: int = 0
) -> Difference:
    """Return the CoNLL F1 of `first` minus `second`, with a paired approximate randomisation test (Noreen 1989).

    `level` is the confidence level of the interval. The interval and the test each draw `samples` samples from
    `seed`. Raises `UserError` if the two differ in documents or settings.
    """
    if not is_comparable(first, second):
        raise UserError("a paired test needs two scores of the same documents with the same settings")
    first_counts, second_counts = _build_count_matrix(first), _build_count_matrix(second)
    difference = first.conll - second.conll
    rng, deltas = np.random.default_rng(seed), second_counts - first_counts
    swapped = np.array([rng.integers(2, size=len(deltas)) @ deltas for _ in range(samples)])  # [samples, counts]
    permuted = _compute_conll(first_counts.sum(axis=0) + swapped) - _compute_conll(second_counts.sum(axis=0) - swapped)
    extreme_count = int((abs(permuted) >= abs(difference) - 1e-9).sum())
    resampled = _bootstrap_conll(first_counts, samples, seed) - _bootstrap_conll(second_counts, samples, seed)
    return Difference(difference, _compute_percentiles(resampled, level), (extreme_count + 1) / (samples + 1))


def apply_holm_correction(p_values: Sequence[float]) -> list[float]:
    """Return `p_values`, in the same order, adjusted to control the family-wise error rate (Holm 1979)."""
    order = sorted(range(len(p_values)), key=p_values.__getitem__)
    adjusted = accumulate((min(1.0, (len(order) - rank) * p_values[index]) for rank, index in enumerate(order)), max)
    return [p_value for _, p_value in sorted(zip(order, adjusted, strict=True))]


def pool_scores(runs: Sequence[Scores]) -> Scores:
    """Return the scores of each document's counts summed over `runs`, which must cover the same documents."""
    pooled = []
    for documents in zip(*(run.documents for run in runs), strict=True):
        counts = {
            name: MetricCounts(*map(sum, zip(*(document.counts[name] for document in documents), strict=True)))
            for name in documents[0].counts
        }
        pooled.append(DocumentCounts(documents[0].id, counts))
    return Scores(runs[0].settings, tuple(pooled))


def _build_count_matrix(scores: Scores) -> NDArray[np.float64]:
    """Return the counts that determine CoNLL F1: [documents, 3 metrics × 4 counts]."""
    rows = [[*document.counts[name] for name in CONLL_METRICS] for document in scores.documents]
    return np.array(rows, dtype=float).reshape(-1, 4 * len(CONLL_METRICS))


def _bootstrap_conll(counts: NDArray[np.float64], samples: int, seed: int) -> NDArray[np.float64]:
    """Return the CoNLL F1 of `samples` resamples, with replacement, of the rows of `counts`."""
    rng, document_count = np.random.default_rng(seed), len(counts)
    block_size = max(1, _MAX_BLOCK_CELLS // max(document_count, 1))
    totals = []
    for start in range(0, samples, block_size):
        indices = rng.integers(max(document_count, 1), size=(min(block_size, samples - start), document_count))
        cells = indices + document_count * np.arange(len(indices))[:, None]
        weights = np.bincount(cells.ravel(), minlength=indices.size).reshape(indices.shape)  # [samples, documents]
        totals.append(weights.astype(float) @ counts)
    return _compute_conll(np.concatenate(totals))


def _compute_conll(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the CoNLL F1 of each row of summed counts in `totals`."""
    recall_numerator, gold, precision_numerator, predicted = totals.reshape(len(totals), len(CONLL_METRICS), 4).T
    with np.errstate(invalid="ignore", divide="ignore"):
        f1 = 2 * recall_numerator * precision_numerator / (recall_numerator * predicted + precision_numerator * gold)
    conll: NDArray[np.float64] = 100 * np.nan_to_num(f1, posinf=0).mean(axis=0)
    return conll


def _compute_percentiles(values: NDArray[np.float64], level: float) -> tuple[float, float]:
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
