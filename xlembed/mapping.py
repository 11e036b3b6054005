"""Linear maps into a shared space, fitted to pairs of translation vectors."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from xlembed.preprocessing import compute_principal_components
from xlembed.vectors import Floats

_PRIOR_PAIRS_PER_DIMENSION = 2


class Mapper(Protocol):
    """Returns the source and target transforms, fitted to the paired rows of `source` and `target`."""

    def __call__(self, source: Floats, target: Floats) -> tuple[Floats, Floats]: ...


def solve_procrustes(source: Floats, target: Floats) -> Floats:
    """Return the orthogonal W that minimises |`source` W - `target`| (Schönemann 1966)."""
    left, _, right = np.linalg.svd(source.T @ target)
    rotation: Floats = left @ right
    return rotation


def fit_orthogonal(source: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Return the rotation of `source` onto `target`, and the identity for `target`."""
    return solve_procrustes(source, target), np.eye(target.shape[1], dtype=np.float32)


def fit_whitened(source: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Return transforms that whiten `source` and `target`, rotate them onto shared axes and reweight by correlation.

    This is the mapping of Artetxe et al. (2018) without de-whitening, which lets a few high-variance directions
    dominate again and lowered precision on held-out words.
    """
    source_whitening, target_whitening = compute_whitening(source), compute_whitening(target)
    left, correlations, right = np.linalg.svd(source_whitening @ (source.T @ target) @ target_whitening / len(source))
    return source_whitening @ left * correlations, target_whitening @ right.T * correlations


def compute_whitening(matrix: Floats) -> Floats:
    """Return the whitening transform of `matrix`, with its variances shrunk towards their mean if it has few rows."""
    row_count, dimension = matrix.shape
    variances, directions = compute_principal_components(matrix)
    sample_weight = row_count / (row_count + _PRIOR_PAIRS_PER_DIMENSION * dimension)
    variances = sample_weight * variances + (1 - sample_weight) * variances.mean()
    whitener: Floats = directions / np.sqrt(variances) @ directions.T
    return whitener


MAPPERS: Mapping[str, Mapper] = frozendict(orthogonal=fit_orthogonal, whitened=fit_whitened)
