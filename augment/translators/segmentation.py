"""Segmentation of a sentence that exceeds a translator's length limit."""

import re
from collections.abc import Callable

_BOUNDARY_PATTERNS = tuple(map(re.compile, (r"(?<=[.;:!?])\s+", r"(?<=,)\s+", r"\s+")))
"""In order of preference."""


def bisect_text(text: str) -> list[str]:
    """Split `text` in two at the preferred boundary nearest to its middle, or at the middle if it has none."""
    middle = len(text) // 2
    for pattern in _BOUNDARY_PATTERNS:
        boundaries = [match for match in pattern.finditer(text) if abs(match.start() - middle) < 0.8 * middle]
        if boundaries:
            nearest = min(boundaries, key=lambda match: abs(match.start() - middle))
            return [text[: nearest.start()], text[nearest.end() :]]
    return [text[:middle], text[middle:]]


def split_into_segments(text: str, is_within_limit: Callable[[str], bool]) -> list[str]:
    """Bisect `text` until every segment satisfies `is_within_limit`, and return the segments in order."""
    if len(text) < 2 or is_within_limit(text):
        return [text]
    return [*split_into_segments(half, is_within_limit) for half in bisect_text(text)]
