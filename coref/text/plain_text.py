"""A text with some ranges replaced, and the mapping of its offsets back to the source."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple


class Replacement(NamedTuple):
    """The characters `start:end` of a source text, which are read as `text`."""

    start: int
    end: int
    text: str = ""


def remove_overlaps(replacements: Iterable[Replacement]) -> list[Replacement]:
    """Return `replacements` in order, without any that starts inside an earlier one."""
    disjoint: list[Replacement] = []
    for replacement in sorted(replacements):
        if not disjoint or replacement.start >= disjoint[-1].end:
            disjoint.append(replacement)
    return disjoint


class PlainText:
    """`source` with `replacements`, which are sorted and disjoint, applied. The result is the attribute `text`."""

    def __init__(self, source: str, replacements: Iterable[Replacement]) -> None:
        self.source = source
        self.replacements = list(replacements)
        self._starts: list[int] = []
        """The offset of each replacement in `text`."""
        segments: list[str] = []
        source_offset = length = 0
        for start, end, text in self.replacements:
            self._starts.append(length + start - source_offset)
            segments += source[source_offset:start], text
            source_offset, length = end, self._starts[-1] + len(text)
        self.text = "".join([*segments, source[source_offset:]])

    def get_source_range(self, start: int, end: int) -> tuple[int, int]:
        """Return the range of `source` for the non-empty `text[start:end]`, without deleted ranges at its edges."""
        if index := bisect_right(self._starts, start):
            replacement = self.replacements[index - 1]
            distance = start - self._starts[index - 1] - len(replacement.text)
            start = replacement.start if distance < 0 else replacement.end + distance
        if index := bisect_left(self._starts, end):
            replacement = self.replacements[index - 1]
            end = replacement.end + max(0, end - self._starts[index - 1] - len(replacement.text))
        return start, end
