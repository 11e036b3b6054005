"""Data-parallel training under `torchrun`. Without it there is one process, of rank 0."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import cast

import torch
from torch import distributed

PROCESS_GROUP_TIMEOUT = timedelta(hours=12)
"""One process may wait long for another that is filling a cache or scoring the dev set."""


@contextmanager
def init_process_group(device: torch.device) -> Iterator[None]:
    """Join the process group that `torchrun` set up, if any, with the backend for `device`."""
    if not distributed.is_torchelastic_launched() or distributed.is_initialized():
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PROCESS_GROUP_TIMEOUT)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def get_world_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def get_rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def get_shard[T](items: Sequence[T]) -> Sequence[T]:
    """Return this process's part of `items`."""
    return items[get_rank() :: get_world_size()]


def all_gather[T](value: T) -> list[T]:
    """Return every process's `value`. This is a barrier."""
    values = [value] * get_world_size()
    if get_world_size() > 1:
        distributed.all_gather_object(values, value)
    return values


def run_on_rank_zero[T](function: Callable[[], T]) -> T:
    """Call `function` in the process of rank 0, and return its result in every process."""
    return cast("T", all_gather(function() if get_rank() == 0 else None)[0])
