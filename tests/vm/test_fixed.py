import math
import random
from fractions import Fraction

import pytest

from evoboard_vm import fixed
from random_images import EXTREMES, random_value

ONE, LIMIT = fixed.ONE, fixed.LIMIT


def clamp(value):
    return max(-LIMIT, min(LIMIT, value))


def test_operators_match_exact_arithmetic():
    rng = random.Random(1)
    edges = EXTREMES + [-value for value in EXTREMES]
    pairs = [(a, b) for a in edges for b in edges]
    pairs += [(random_value(rng), random_value(rng)) for _ in range(20_000)]
    for a, b in pairs:
        assert fixed.multiply(a, b) == clamp(math.trunc(Fraction(a * b, ONE)))
        assert fixed.divide(a, b) == (clamp(math.trunc(Fraction(a * ONE, b))) if b else ONE)
        assert fixed.square_root(a) == math.isqrt(abs(a) * ONE)
        assert fixed.floor_log2(a) == (max(abs(a), 1).bit_length() - 16) * ONE
        assert fixed.power_of_two(a) == clamp(math.floor(ONE * 2.0 ** max(-99, min(99, a // ONE))))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (1.0, ONE),
        (0.6 / ONE, 1),
        (-0.4 / ONE, 0),
        (2.5 / ONE, 2),
        (math.nan, 0),
        (-math.inf, -LIMIT),
        (1e99, LIMIT),
    ],
)
def test_from_float(value, expected):
    assert fixed.from_float(value) == expected
