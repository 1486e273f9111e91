"""The `math` functions as series in plain Python, compiled with the plant that calls them.

The C library takes one number at a time and differs between systems. These run in lanes, and are
accurate to a few units in the last place. `math_library.py` adds the errors that Python raises.
"""

import math
from decimal import Decimal
from fractions import Fraction

from evoboard_sim.interface import multiply_add

PI = Decimal("3.14159265358979323846264338327950288")
LARGEST_ANGLE = 1e14
LARGEST_QUOTIENT = 2.0**52


def _split(constant: Decimal) -> tuple[float, float]:
    """A head short enough to multiply by a whole number exactly, and the rest."""
    head = round(constant * 2**30) / 2**30
    return head, float(constant - Decimal(head))


def _shortened(series: list[Fraction], reach: float, terms: int) -> tuple[float, ...]:
    """Chebyshev's economisation: fewer terms, and nearly the same values from 0 to `reach`."""
    while len(series) > terms:
        n = len(series) - 1
        chebyshev = [
            Fraction(math.comb(n + k, 2 * k), n + k) * (-4 / Fraction(reach)) ** k for k in range(n + 1)
        ]
        series = [series[k] - series[n] * chebyshev[k] / chebyshev[n] for k in range(n)]
    return tuple(map(float, series))


QUARTER_TURN = (math.pi / 2, float(Fraction(PI) / 2 - Fraction(math.pi / 2)))
LN2 = _split(Decimal(2).ln())
ROOT_3 = math.sqrt(3)
EXP_SERIES = tuple(1 / math.factorial(k) for k in range(14))
# These are series in the square of the argument.
SIN_SERIES = _shortened([Fraction((-1) ** k, math.factorial(2 * k + 1)) for k in range(10)], 0.625, 7)
COS_SERIES = _shortened([Fraction((-1) ** k, math.factorial(2 * k)) for k in range(10)], 0.625, 8)
ATAN_SERIES = _shortened([Fraction((-1) ** k, 2 * k + 1) for k in range(16)], 0.072, 9)
ATANH_SERIES = _shortened([Fraction(1, 2 * k + 1) for k in range(12)], 0.03, 8)


def nearest_whole(x: float) -> float:
    return float(round(x))


def whole_below(x: float) -> float:
    return float(math.floor(x))


def limit(is_beyond: bool, cause: str) -> None:
    """Compiled, it fails the case: Python would go on, but the code that follows would be wrong."""


def fail_if(has_failed: bool, cause: str) -> None:
    """Compiled, it fails the case, as the library that is being stood in for would raise."""


def not_compiled(cause: str) -> None:
    """Compiled, it refuses the plant: the library that is being stood in for can do more than this."""


def usually_zero(number: int) -> int:
    """Compiled, it is a branch, so the CPU guesses the number instead of waiting for it."""
    return number


def in_every_lane(condition: bool) -> bool:
    """Compiled, an `if` on it is a real branch. Both sides must give the same bits where it holds."""
    return condition


def low_bits(whole: float) -> int:
    """Compiled, it is one addition, and only the low 50 bits are those of the int."""
    return int(whole)


def two_to_the(exponent: int) -> float:
    return math.ldexp(1.0, exponent)


def binary_exponent(x: float) -> int:
    return math.frexp(x)[1] - 1


def polynomial(x: float, series: tuple[float, ...]) -> float:
    # Even and odd terms are two chains that the CPU runs side by side.
    return multiply_add(x, _horner(x * x, series[1::2]), _horner(x * x, series[0::2]))


def _horner(x: float, series: tuple[float, ...]) -> float:
    total = series[-1]
    for coefficient in series[-2::-1]:
        total = multiply_add(total, x, coefficient)
    return total


def _turned_sine(x: float, extra_quarters: int) -> float:
    limit(abs(x) > LARGEST_ANGLE, "an angle is beyond 1e14")
    quarters = nearest_whole(x * (2 / math.pi))
    rest = multiply_add(quarters, -QUARTER_TURN[1], multiply_add(quarters, -QUARTER_TURN[0], x))
    quadrant = low_bits(quarters) + extra_quarters
    sine, cosine = rest * polynomial(rest * rest, SIN_SERIES), polynomial(rest * rest, COS_SERIES)
    value = cosine if quadrant & 1 else sine
    return -value if quadrant & 2 else value


def sin(x: float) -> float:
    return _turned_sine(x, 0)


def cos(x: float) -> float:
    return _turned_sine(x, 1)


def tan(x: float) -> float:
    return sin(x) / cos(x)


def _small_atan(slope: float) -> float:
    return slope * polynomial(slope * slope, ATAN_SERIES)


def atan2(y: float, x: float) -> float:
    small, large = min(abs(x), abs(y)), max(abs(x), abs(y))
    # Turning back by 30 degrees leaves an angle below 15, where the series is short.
    turned = small > large * (2 - ROOT_3)
    rise = small * ROOT_3 - large if turned else small
    run = large * ROOT_3 + small if turned else large
    slope = rise / (run if run != 0 else 1.0)
    angle = _small_atan(slope) + (math.pi / 6 if turned else 0.0)
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    angle = math.pi - angle if math.copysign(1.0, x) < 0 else angle
    return math.nan if math.isnan(y) else math.copysign(angle, y)


def atan(x: float) -> float:
    return _small_atan(x) if in_every_lane(abs(x) <= 2 - ROOT_3) else atan2(clip(x, -1e300, 1e300), 1.0)


def asin(x: float) -> float:
    return atan2(x, math.sqrt((1 - x) * (1 + x)))


def acos(x: float) -> float:
    return atan2(math.sqrt((1 - x) * (1 + x)), x)


def exp(x: float) -> float:
    x = min(max(x, -800.0), 800.0)
    doublings = nearest_whole(x * (1 / math.log(2)))
    rest = x - doublings * LN2[0] - doublings * LN2[1]
    half = int(doublings) >> 1
    return polynomial(rest, EXP_SERIES) * two_to_the(half) * two_to_the(int(doublings) - half)


def log(x: float, base: float | None = None) -> float:
    # The smallest numbers have no exponent of their own.
    normal, boost = (x * 2.0**64, 64) if x < 2.0**-1000 else (x, 0)
    doublings = min(binary_exponent(normal * math.sqrt(2)), 1022)
    mantissa = normal * two_to_the(-doublings)
    exponent = doublings - boost
    ratio = (mantissa - 1) / (mantissa + 1)
    value = exponent * LN2[0] + (exponent * LN2[1] + 2 * ratio * polynomial(ratio * ratio, ATANH_SERIES))
    value = value if 0 < x < math.inf else x if x > 0 else -math.inf if x == 0 else math.nan
    return value if base is None else value / math.log(base)


def expm1(x: float) -> float:
    return x * polynomial(x, EXP_SERIES[1:]) if abs(x) < 0.3 else exp(x) - 1


def exp2(x: float) -> float:
    return power(2.0, x)


def log1p(x: float) -> float:
    """The quotient makes up for what the sum lost in rounding."""
    total = 1 + x
    return x if total == 1 or x == math.inf else log(total) * (x / (total - 1))


def cbrt(x: float) -> float:
    rough = math.copysign(exp(log(abs(x)) / 3), x)
    return rough - (rough - x / (rough * rough)) / 3 if 0 < abs(x) < math.inf else x


def asinh(x: float) -> float:
    size = abs(x)
    near = log1p(size + size * size / (1 + math.sqrt(1 + size * size)))
    return math.copysign(near if size < 1e100 else log(size) + math.log(2), x)


def acosh(x: float) -> float:
    return asinh(math.sqrt(x - 1) * math.sqrt(x + 1))


def atanh(x: float) -> float:
    return math.copysign(log1p(2 * abs(x) / (1 - abs(x))) / 2, x)


def log2(x: float) -> float:
    return _whole_if_exact(log(x, 2), 2, x)


def log10(x: float) -> float:
    return _whole_if_exact(log(x, 10), 10, x)


def _whole_if_exact(logarithm: float, base: int, x: float) -> float:
    """int(log10(1000)) must be 3."""
    whole = nearest_whole(logarithm)
    return whole if abs(logarithm) < 64 and whole_power(base, int(whole)) == x else logarithm


def whole_power(x: float, exponent: int) -> float:
    """By squaring, so that 2 ** n is exact."""
    product, square, bits = 1.0, float(x), abs(exponent)
    while bits:
        product *= square if bits & 1 else 1.0
        square, bits = square * square, bits >> 1
    return 1 / product if exponent < 0 else product


def power(x: float, y: float) -> float:
    is_whole = y == whole_below(y)
    is_exact = is_whole and abs(y) <= 64
    exact = whole_power(x, int(y) if is_exact else 0)
    magnitude = 1.0 if abs(x) == 1 else exp(y * log(abs(x)))
    sign = 1.0 if x >= 0 or y / 2 == whole_below(y / 2) else -1.0 if is_whole else math.nan
    return exact if is_exact else sign * magnitude


def sinh(x: float) -> float:
    return x * polynomial(x * x, EXP_SERIES[1::2]) if abs(x) < 0.3 else (exp(x) - exp(-x)) / 2


def cosh(x: float) -> float:
    return (exp(x) + exp(-x)) / 2


def tanh(x: float) -> float:
    x = min(max(x, -20.0), 20.0)
    return sinh(x) / cosh(x)


def hypot(*sides: float) -> float:
    # The squares of very long or short sides would overflow or vanish.
    longest = max([abs(side) for side in sides])
    unit = 2.0**600 if longest > 2.0**400 else 2.0**-600 if longest < 2.0**-400 else 1.0
    per_unit = 2.0**-600 if longest > 2.0**400 else 2.0**600 if longest < 2.0**-400 else 1.0
    return math.sqrt(sum([(side * per_unit) ** 2 for side in sides])) * unit


def fmod(x: float, y: float) -> float:
    return math.copysign(quotient_and_remainder(abs(x), abs(y))[1], x)


def remainder(x: float, y: float) -> float:
    whole = nearest_whole(x / y)
    limit(abs(whole) >= LARGEST_QUOTIENT, "a quotient is beyond 2**52")
    return _less_multiple(x, whole, y)


def _less_multiple(x: float, whole: float, y: float) -> float:
    return x if isinf(y) else multiply_add(-whole, y, x)


def quotient_and_remainder(x: float, y: float) -> tuple[float, float]:
    whole = whole_below(x / y)
    limit(abs(whole) >= LARGEST_QUOTIENT, "a quotient is beyond 2**52")
    rest = _less_multiple(x, whole, y)
    # The quotient can round up to a whole number, as 1.0 / 0.1 does; the remainder's sign tells.
    if rest < 0 if y > 0 else rest > 0:
        whole, rest = whole - 1, rest + y
    return whole, math.copysign(rest, y)


def rounded(x: float, scale: float) -> float:
    """To a multiple of 1 / scale. What the product lost in rounding settles a tie, as it does in Python."""
    scaled = x * scale
    lost, whole = multiply_add(x, scale, -scaled), nearest_whole(scaled)
    if abs(scaled - whole) == 0.5 and lost != 0:
        whole = scaled + math.copysign(0.5, lost)
    return whole / scale if abs(scaled) < LARGEST_QUOTIENT else x


def radians(x: float) -> float:
    return x * (math.pi / 180)


def degrees(x: float) -> float:
    return x * (180 / math.pi)


def isnan(x: float) -> bool:
    return x != x


def isinf(x: float) -> bool:
    return abs(x) == math.inf


def isfinite(x: float) -> bool:
    return abs(x) < math.inf


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    gap = abs(float(a) - b)
    return bool(a == b or (gap < math.inf and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol)))


def heaviside(x: float, at_zero: float) -> float:
    return 1.0 if x > 0 else 0.0 if x < 0 else at_zero if x == 0 else math.nan


def fmin(a: float, b: float) -> float:
    """As NumPy's, it passes over a NaN."""
    return a if (a < b) | (b != b) else b


def fmax(a: float, b: float) -> float:
    return a if (a > b) | (b != b) else b


def clip(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)


def sign(x: float) -> float:
    return 1 if x > 0 else -1 if x < 0 else x + 0


def minimum(a: float, b: float) -> float:
    """As NumPy's, it gives NaN if either is."""
    return a if (a < b) | (a != a) else b


def maximum(a: float, b: float) -> float:
    return a if (a > b) | (a != a) else b
