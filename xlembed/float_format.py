"""Table-driven formatting of float rows to five significant digits, over twice as fast as `format`."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from xlembed.vectors import Floats

DIGITS = 5
EXPONENTS = range(-45, 39)
"""The decimal exponents of float32."""
FIXED_POINT_EXPONENTS = range(-4, 0)
"""Exponents written in fixed-point notation (`0.0012345`), not scientific notation (`1.2345e-05`)."""
BLOCK_ROWS = 128

_CELL = np.dtype([("prefix", "S7"), ("digits", "S6"), ("suffix", "S4")])
_PREFIXES = np.array(
    [
        f" {sign}0.{'0' * (-1 - exponent)}" if exponent in FIXED_POINT_EXPONENTS else f" {sign}"
        for exponent in EXPONENTS
        for sign in ("", "-")
    ],
    _CELL["prefix"],
)
_SUFFIXES = np.array(
    ["" if exponent in (*FIXED_POINT_EXPONENTS, 0) else f"e{exponent:+03}" for exponent in EXPONENTS], _CELL["suffix"]
)
_SCALES = 10.0 ** (DIGITS - 1 - np.array(EXPONENTS))


def format_rows(matrix: Floats) -> Iterator[str]:
    """Yield each row of the finite `matrix` as text, with a space before each number."""
    for start in range(0, len(matrix), BLOCK_ROWS):
        for row in _format_cells(matrix[start : start + BLOCK_ROWS]):
            yield row.tobytes().translate(None, b"\0").decode()


def _format_cells(numbers: Floats) -> NDArray[np.void]:
    """Return the text of each of `numbers` as a NUL-padded prefix, digits and suffix."""
    magnitudes = np.abs(numbers, dtype=float)
    # The divisor gives a number that rounds up, such as 0.999996, the exponent of its rounded value.
    exponents = np.floor(np.log10(np.where(magnitudes, magnitudes / (1 - 0.5 / 10**DIGITS), 1))).astype(int)
    indices = exponents - EXPONENTS.start
    has_point = (exponents < FIXED_POINT_EXPONENTS.start) | (exponents >= FIXED_POINT_EXPONENTS.stop)
    cells = np.empty(numbers.shape, _CELL)
    cells["prefix"] = _PREFIXES.take(2 * indices + (numbers < 0))
    cells["digits"] = _build_digit_table().take(
        np.rint(magnitudes * _SCALES.take(indices)).astype(int) + has_point * 10**DIGITS
    )
    cells["suffix"] = _SUFFIXES.take(indices)
    return cells


@cache
def _build_digit_table() -> NDArray[np.bytes_]:
    """Return the digits of every significand without trailing zeros, first without and then with a decimal point."""
    integers = np.arange(10**DIGITS).astype(f"S{DIGITS}")
    first, rest = np.strings.slice(integers, 1), np.strings.rstrip(np.strings.slice(integers, 1, DIGITS), b"0")
    return np.concatenate([first + rest, np.strings.rstrip(first + b"." + rest, b".")])
