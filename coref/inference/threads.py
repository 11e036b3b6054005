"""CPU threads: document-level parallelism, and fork safety for torch's intra-op thread pool."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache, partial
from itertools import chain, islice
from threading import Lock

import torch

MAX_THREADS = 4
"""More threads would only contend for the GIL."""
LONG_DOCUMENT_WORDS = 10_000
"""Longer items run one at a time, so that a directory of books needs the memory of one book."""
_OMP_PAUSE_SOFT = 1


@cache
def register_fork_handler() -> None:
    """Release OpenMP's idle threads before every `fork` of this process. Repeated calls have no effect.

    GNU OpenMP, which torch uses on Linux, would otherwise wait forever in the child for the parent's threads. Both
    processes recreate the pool on demand, with an unchanged thread count.
    """
    if sys.platform != "linux":
        return
    # The symbol is looked up among the extension's dependencies, so it is that of the runtime that torch loaded.
    if pause_openmp := getattr(ctypes.CDLL(torch._C.__file__), "omp_pause_resource_all", None):
        os.register_at_fork(before=partial(pause_openmp, _OMP_PAUSE_SOFT))
    else:  # a runtime older than OpenMP 5.0 cannot release its pool, but a single thread does not use it
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


def map_in_threads[Item, Output](
    function: Callable[[Item], Output], items: Iterable[Item], get_word_count: Callable[[Item], int]
) -> Iterator[Output]:
    """Yield `function(item)` for each of `items`, in order, computed on up to `MAX_THREADS` threads.

    torch's intra-op threads are divided among them, and two items are prefetched for each. Items for which
    `get_word_count` exceeds `LONG_DOCUMENT_WORDS` run one at a time. An exception from `function` is raised after the
    results that precede it.
    """
    core_count, items, long_item_lock = torch.get_num_threads(), iter(items), Lock()
    first_items = list(islice(items, min(core_count, MAX_THREADS)))
    thread_count, items = len(first_items), chain(first_items, items)
    if thread_count < 2:
        yield from map(function, items)
        return

    def initialize_thread() -> None:
        torch.get_num_threads()  # a thread's first call loads the process-wide setting, which would undo the next line
        torch.set_num_threads(core_count // thread_count)

    def process_item(item: Item) -> Output:
        with long_item_lock if get_word_count(item) > LONG_DOCUMENT_WORDS else nullcontext():
            return function(item)

    pool = ThreadPoolExecutor(thread_count, initializer=initialize_thread)
    try:
        yield from pool.map(process_item, items, buffersize=2 * thread_count)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(core_count)  # new threads inherit the last value that any thread set
