"""Monolingual preprocessing: normalisation and All-but-the-Top."""

import numpy as np

from xlembed.common.errors import UserError
from xlembed.vectors import Floats


def normalise_rows(matrix: Floats, out: Floats | None = None) -> Floats:
    """Return `matrix` with unit-length rows, written to `out` if it is set. A zero row stays zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    scaled: Floats = np.divide(matrix, np.maximum(norms, np.finfo(np.float32).tiny)[:, None], out=out)
    return scaled


def centre_rows(matrix: Floats, out: Floats | None = None) -> Floats:
    """Return `matrix` minus its mean row, written to `out` if it is set."""
    centred_matrix: Floats = np.subtract(matrix, matrix.mean(axis=0, dtype=np.float64).astype(np.float32), out=out)
    return centred_matrix


def normalise_matrix(matrix: Floats) -> Floats:
    """Return `matrix` length-normalised, mean-centred and length-normalised again (Artetxe et al. 2018)."""
    result = normalise_rows(matrix)
    return normalise_rows(centre_rows(result, out=result), out=result)


def compute_principal_components(centred_matrix: Floats) -> tuple[Floats, Floats]:
    """Return the principal variances of `centred_matrix`, in descending order, and the components as columns."""
    variances, directions = np.linalg.eigh(centred_matrix.T @ centred_matrix / len(centred_matrix))
    return variances[::-1], np.ascontiguousarray(directions[:, ::-1])


def get_default_component_count(dimension: int) -> int:
    """Return the number of components that Mu and Viswanath recommend removing: `dimension` / 100."""
    return max(1, round(dimension / 100))


def apply_all_but_the_top(matrix: Floats, components: int) -> Floats:
    """Return `matrix` without its mean and its top `components` principal components (Mu and Viswanath 2018).

    Raises `UserError` if `components` is out of range.
    """
    if not 0 <= components < min(matrix.shape):
        raise UserError(f"cannot remove {components} principal components; use 0 to {min(matrix.shape) - 1}")
    matrix = centre_rows(matrix)
    top = compute_principal_components(matrix)[1][:, :components]
    matrix -= matrix @ top @ top.T
    return matrix
