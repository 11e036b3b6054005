"""Maximum-weight bipartite matching, used by CEAF and by mention matching."""

from collections.abc import Mapping

lazy import numpy as np
lazy from scipy.optimize import linear_sum_assignment
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import min_weight_full_bipartite_matching

type Pair = tuple[int, int]

MAX_DENSE_CELLS = 4_000_000
"""Up to this size the dense solver is used, so that ties are broken as in the CorefUD scorer."""


def solve_assignment(weights: Mapping[Pair, float], row_count: int, column_count: int) -> list[Pair]:
    """Return the one-to-one (row, column) pairs of a `row_count` × `column_count` matrix that maximise `weights`."""
    if len({row for row, _ in weights}) == len({column for _, column in weights}) == len(weights):
        return list(weights)
    cells, values = np.array(list(weights)), np.array(list(weights.values()), dtype=float)
    if row_count * column_count <= MAX_DENSE_CELLS:
        matrix = np.zeros((row_count, column_count))
        matrix[cells[:, 0], cells[:, 1]] = values
        assignment = linear_sum_assignment(-matrix)
    else:
        # Each row gets a dummy column that means unmatched. Weights are offset by one, since zero means no edge.
        dummy_indices = np.arange(row_count)
        coordinates = (
            np.concatenate([cells[:, 0], dummy_indices]),
            np.concatenate([cells[:, 1], column_count + dummy_indices]),
        )
        graph = coo_array(
            (np.concatenate([values + 1, np.ones(row_count)]), coordinates), shape=(row_count, column_count + row_count)
        )
        assignment = min_weight_full_bipartite_matching(graph.tocsr(), maximize=True)
    return [pair for pair in zip(assignment[0].tolist(), assignment[1].tolist(), strict=True) if pair in weights]
