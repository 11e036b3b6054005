"""Batched cosine nearest-neighbour search in a worker process."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xlembed.common.progress import Progress, ignore_progress
from xlembed.search import faiss_index
from xlembed.search.worker import WorkerProcess
from xlembed.vectors import Floats, Rows

MIN_APPROXIMATE_WORDS = 3_000
"""Below this vocabulary size, exact search is as fast as approximate search."""
_BLOCK_SIZE = 8192


class Neighbours(NamedTuple):
    """The cosine similarities and row indices of each query's neighbours, nearest first."""

    cosines: Floats
    rows: Rows


@dataclass(frozen=True)
class NeighbourSearch:
    """Nearest-neighbour search over unit vectors."""

    worker: WorkerProcess
    exact: bool = False
    progress: Progress = ignore_progress

    def __call__(self, queries: Floats, base: Floats, k: int) -> Neighbours:
        """Return the `k` nearest rows of `base` for each row of `queries`."""
        exact = self.exact or len(base) < MIN_APPROXIMATE_WORDS
        self.worker.call(faiss_index.build_exact_index if exact else faiss_index.build_approximate_index, base)
        starts = range(0, len(queries), _BLOCK_SIZE)
        blocks = [
            self.worker.call(faiss_index.search_index, queries[start : start + _BLOCK_SIZE], min(k, len(base)))
            for start in self.progress(starts, "searching", len(starts))
        ]
        return Neighbours(*map(np.concatenate, zip(*blocks, strict=True)))
