"""The callback through which library code reports progress."""

from collections.abc import Iterable
from typing import Protocol


class Progress(Protocol):
    """Yields `items` unchanged, and may display a progress bar named `label` with `total` steps."""

    def __call__[T](self, items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]: ...


def ignore_progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Return `items` and display nothing."""
    return items
