"""The character ranges of a text that quote someone."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

_IN_PARAGRAPH = r"(?:(?!\n[^\S\n]*\n).)"
_QUOTATION = re.compile(
    rf"""[“„] (?:(?!”){_IN_PARAGRAPH})*+ ”?
    | « (?:(?!»){_IN_PARAGRAPH})*+ »?
    | (?<!\d)" (?:(?!"){_IN_PARAGRAPH})*+ "?
    | (?<!\w)['‘] (?=\S) {_IN_PARAGRAPH}{{1,1000}}? ['’](?!\w)
    | ^>[^\n]*
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# A line that opens with a dash, and the lines that continue its last sentence.
_DIALOGUE = re.compile(r"^[^\S\n]*(?:[—–―]|--?(?!\d))(?:[^\n]|(?<![.!?…:\r\n])\r?\n(?![\s—–―-]))*", re.MULTILINE)
_DASH = re.compile(r"[—–―]|(?<!\S)--?|--?(?!\w)")
_MASKED_CHARACTER = re.compile(r"[^\s>-]")


class RangeSet:
    """The union of half-open character `ranges`."""

    def __init__(self, ranges: Iterable[tuple[int, int]]) -> None:
        self._bounds: list[int] = []
        for start, end in sorted(ranges):
            if self._bounds and start <= self._bounds[-1]:
                self._bounds[-1] = max(self._bounds[-1], end)
            else:
                self._bounds += start, end

    def __contains__(self, offset: int) -> bool:
        return bisect_right(self._bounds, offset) % 2 == 1

    def overlaps(self, start: int, end: int) -> bool:
        """Return whether replacing the characters from `start` to `end` would change or split a range."""
        index = bisect_right(self._bounds, start)
        if index % 2:
            return start < end or self._bounds[index - 1] < start
        return index < len(self._bounds) and self._bounds[index] < end


def find_quotations(text: str, protected_ranges: Iterable[tuple[int, int]]) -> RangeSet:
    """Return the quotations, block quotes and dialogue of `text`. Quotation marks in `protected_ranges` are ignored."""
    parts: list[str] = []
    position = 0
    for start, end in protected_ranges:
        parts += text[position:start], _MASKED_CHARACTER.sub("_", text[start:end])
        position = end
    masked = "".join([*parts, text[position:]])
    return RangeSet([*(match.span() for match in _QUOTATION.finditer(masked)), *_iter_speech(masked)])


def _iter_speech(text: str) -> Iterator[tuple[int, int]]:
    """In a line of dialogue, each dash switches between the speaker and the narrator."""
    for line in _DIALOGUE.finditer(text):
        bounds = [dash.start() for dash in _DASH.finditer(text, *line.span())] + [line.end()]
        yield from zip(bounds[::2], bounds[1::2], strict=False)
