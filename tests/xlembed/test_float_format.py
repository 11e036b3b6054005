import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from xlembed.float_format import BLOCK_ROWS, format_rows


def test_numbers_use_the_shortest_notation():
    row = [0, -0.0, 1, -1.5, 123.456, 0.999996, 0.999994, -0.0123, 1e-4, 9.99996e-5, 2e-5, 3.4e38]
    expected = " 0 0 1 -1.5 1.2346e+02 1 0.99999 -0.0123 0.0001 0.0001 2e-05 3.4e+38"
    assert list(format_rows(np.float32([row]))) == [expected]


def test_rows_match_python_formatting():
    matrix = np.random.default_rng(0).normal(0, 0.1, (2 * BLOCK_ROWS + 1, 30)).astype(np.float32)
    assert list(format_rows(matrix)) == ["".join(f" {number:.5g}" for number in row) for row in matrix.tolist()]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1))
def test_any_float_round_trips_to_five_digits(numbers):
    [row] = format_rows(np.float32([numbers]))
    np.testing.assert_allclose(list(map(float, row.split())), numbers, rtol=5.001e-5)
