"""FAISS index operations. They run only in a `WorkerProcess`, which stores one index at a time."""

from typing import Any

import numpy as np
lazy import faiss

from xlembed.vectors import Floats, Rows

_MIN_IVF_WORDS = 50_000
"""The vocabulary size from which approximate search uses an inverted file index."""
_WORDS_PER_CLUSTER = 400
_PROBE_COUNT = 48
_MIN_TRAINING_WORDS = 1_000
_TRAINING_WORDS_PER_CLUSTER = 40
_SHORTLIST_FACTOR = 2
_DIMENSIONS_PER_CODE = 4

_index: Any = None


def build_exact_index(base: Floats) -> None:
    """Build and store an exact inner-product index of `base`."""
    global _index
    _index = faiss.IndexFlatIP(base.shape[1])
    _index.add(base)


def build_approximate_index(base: Floats) -> None:
    """Build and store an index of `base` that shortlists by 4-bit product quantisation and reranks exactly."""
    global _index
    word_count, dimension = base.shape
    cluster_count = word_count // _WORDS_PER_CLUSTER if word_count >= _MIN_IVF_WORDS else 0
    code_count = next(
        count for count in range(-(-dimension // _DIMENSIONS_PER_CODE), dimension + 1) if not dimension % count
    )
    partition = f"IVF{cluster_count}," if cluster_count else ""
    _index = faiss.index_factory(dimension, f"{partition}PQ{code_count}x4fs,RFlat", faiss.METRIC_INNER_PRODUCT)
    _index.k_factor = _SHORTLIST_FACTOR
    base_index: Any = faiss.downcast_index(_index.base_index)
    base_index.pq.cp.niter = 5
    if cluster_count:
        base_index.nprobe = _PROBE_COUNT
    sample_size = max(_MIN_TRAINING_WORDS, cluster_count * _TRAINING_WORDS_PER_CLUSTER)
    _index.train(base[np.linspace(0, word_count - 1, sample_size).astype(int)])
    _index.add(base)


def search_index(queries: Floats, k: int) -> tuple[Floats, Rows]:
    """Return the inner products and row indices of the `k` nearest neighbours of `queries`, nearest first."""
    products, rows = _index.search(queries, k)
    if (incomplete := rows[:, -1] < 0).any():  # the probed clusters contained fewer than k rows
        products[incomplete], rows[incomplete] = _index.refine_index.search(queries[incomplete], k)
    return products, rows.astype(np.int32)
