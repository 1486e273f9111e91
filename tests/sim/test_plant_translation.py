"""Compiled Python must mean what plain Python means, or be refused with file, line and remedy."""

import bisect
import math
from dataclasses import dataclass

import numpy as np
import pytest

from evoboard_sim import Noise
from snippets import run_compiled, run_plain

pytestmark = pytest.mark.parametrize("in_lanes", [True, False], ids=["lanes", "scalar"])

SQUARES = [n * n for n in range(20)]
GRID = np.arange(12.0).reshape(3, 4)
GAINS = {"low": 0.5, "high": 2.0}
NO_LIMIT = None


@dataclass
class Body:
    mass: float

    def weight(self):
        return 9.8 * self.mass


@dataclass
class Ball(Body):
    bounces: int = 0

    def weight(self):
        return super().weight() + self.half(self.bounces)

    @property
    def is_heavy(self):
        return self.mass > 1

    @staticmethod
    def half(number):
        return number / 2

    def bounce(self, times=1):
        if not self.is_heavy:
            return
        self.bounces += times


BALLS = [Ball(0.5, 1), Ball(2.5, 2)]


@dataclass
class State:
    x: float
    y: float
    i: int
    n: int
    """From 1 to 19."""
    flag: bool
    values: list[float]
    table: np.ndarray
    balls: list[Ball]
    noise: Noise


def make_states(count):
    rng = np.random.default_rng(1)
    return [
        State(
            *(rng.integers(-8, 9, 2) / 2 + (0, 0.25) if case % 2 else rng.uniform(-4, 4, 2)).tolist(),
            int(rng.integers(-9, 10)),
            int(rng.integers(1, 20)),
            bool(rng.integers(2)),
            rng.uniform(-1, 1, 4).tolist(),
            rng.integers(-5, 6, (20, 2)),
            [Ball(mass) for mass in rng.uniform(0, 2, 3).tolist()],
            Noise.seeded(rng),
        )
        for case in range(count)
    ]


STATES = make_states(45)


def float_arithmetic(s):
    x, y = s.x, s.y
    return (
        x + y,
        x - y,
        x * y,
        x / y,
        x // y,
        x % y,
        -x,
        +x,
        x**2,
        y**-3,
        abs(x) ** 0.5,
        abs(y) ** x,
        pow(x, 3),
    )


def int_arithmetic(s):
    i, n = s.i, s.n
    divided = i // n, i % n, i // -n, i % -n, i // 4, i % 4, i // 3, i / n, *divmod(i, n)
    bits = i & n, i | n, i ^ n, ~i, i << n, i >> n % 3, i.bit_count()
    return *divided, *bits, i + n, i - n, i * n, -i, i**3, s.flag + s.flag, -s.flag, s.flag & (i > 0)


def whole_powers_and_logarithms_are_exact(s):
    powers = int(2**s.n), int(3**s.n), 2**s.i == 2.0**s.i, s.y**s.i, s.x**17, (-1) ** s.n
    return *powers, int(math.log2(1 << s.n)), int(math.log10(10 ** (s.n % 15))), math.log10(s.n)


def comparisons(s):
    x, i = s.x, s.i
    orders = x < i, x <= i, x > i, x >= i, x == i, x != i, -2 < x <= i < 7
    tuples = (i, s.flag) == (1, True), (i, 1) != (2, 1), (i,) == (i, i)
    return *orders, *tuples, i in (1, 2, s.n), i not in range(3), x is None, NO_LIMIT is None


def logic(s):
    guarded = s.i != 0 and s.n // s.i, s.n > 3 or s.values[s.n], s.values[s.n] if s.n < 4 else 7
    other_kinds = 1 if s.flag and NO_LIMIT else 2, not (s.flag or NO_LIMIT), 1 if s.flag and GAINS else 2
    return *guarded, *other_kinds, not s.i, s.x and s.y, s.i or s.x, s.flag and s.i and s.n


def assignment(s):
    a = b = s.x
    c: float = 2
    a, (b, c) = b + c, (a, s.y)
    a *= 3
    s.x, s.y = s.y, s.x
    s.i += s.n
    s.values[s.n % 4] -= a
    s.table[s.n, 1] = s.i
    setattr(s, "n", 5)  # noqa: B010
    return a, b, c, s.x, s.y, s.i, *s.values, sum(row[1] for row in s.table), getattr(s, "n")  # noqa: B009


def a_replaced_list_keeps_its_items(s):
    before, same = s.values, s.table[0]
    s.values = [*s.values[1:], s.x]
    s.table[0][1] = 99
    return *before, *s.values, *same


def branches(s):
    kind = 0
    if s.x > 1:
        kind, s.i = 0.5, 3
        if s.flag:
            return 1, 2, 3
    elif s.x > -1 and s.i:
        s.y = 7
    else:
        pass
    assert s.n > 0
    if s.n > 100:
        raise ValueError("never")
    return kind, s.i, s.y


def for_loops(s):
    short = long = stepped = 0
    for k in range(5):
        if k == s.i:
            break
        if k == s.n:
            continue
        short += k
    for left, right in s.table:
        if left == 5:
            break
        for k in range(s.n):
            if k == right:
                continue
            long += left * 0.5
    for k in range(s.i, -7, -3):
        stepped = stepped * 2 + k
    for at, (a, b) in enumerate(zip(reversed(s.values), SQUARES, strict=False), 1):
        stepped += at * a * b
    return short, long, stepped, k


def first_above(numbers, limit):
    for at, row in enumerate(numbers):
        if row[0] > limit:
            return at
    return -1


def while_loops(s):
    n, turns, low, high = s.n, 0, 0, 1
    while n != 1:
        turns += 1
        low, high = high, low + high
        if n % 2:
            n = 3 * n + 1
            continue
        n //= 2
    while True:
        s.i += 4
        if s.i > 5:
            break
    return turns, low, s.i, first_above(s.table, s.x), first_above(s.table, 9)


def sequences(s):
    local = (s.x, s.y, s.i)
    indexed = local[s.n % 3], local[-1 - s.flag], s.values[-1 - s.n % 4], *s.values[::-2], s.table[s.i][1]
    constant = SQUARES[s.i], GRID[s.n % 3, s.flag + 1], GAINS["high"], BALLS[s.flag].weight()
    built = [a * b for a in local for b in range(3) if b != 1] + [0.0] * 2
    return *indexed, *constant, *built, len(s.table), len(built), *tuple(s.values), *list(range(2))


def folds(s):
    extremes = (
        min(s.values),
        max(s.values),
        min(s.x, s.i, 0),
        max(s.i, s.n),
        np.minimum(s.x, 1),
        np.maximum(s.x, 1),
    )
    sums = sum(s.values), sum(s.values, s.i), math.prod(s.values)
    return *extremes, *sums, any(v > 0.5 for v in s.values), all(v > -0.5 for v in s.values)


def conversions(s):
    x = s.x
    rounded = int(x), round(x), math.floor(x), math.ceil(x), math.trunc(x), round(s.i)
    signs = abs(x), abs(s.i), math.fabs(x), math.copysign(2, s.y), np.sign(x), np.abs(x), np.clip(x, -1, s.n)
    huge = math.inf if s.flag else math.nan if s.i > 0 else x
    kinds = math.isnan(huge), math.isinf(huge), math.isfinite(huge)
    return *rounded, *signs, *kinds, bool(x), float(s.i), int(s.flag), math.radians(x), math.degrees(x)


def geometry(s):
    x, y = s.x, s.y
    lengths = math.hypot(x, y), math.hypot(*s.values), math.dist((x, y), (1, 2)), np.sqrt(s.n), math.sqrt(s.n)
    return *lengths, math.fmod(x, y), math.remainder(x, y), math.pow(y, s.i), math.log(s.n, 3), np.cos(x)


def objects(s):
    chosen = s.balls[s.n % 3] if s.flag else s.balls[0]
    chosen.bounce(times=s.n)
    for ball in s.balls:
        if ball is not chosen:
            ball.bounce()
    return *[ball.weight() for ball in s.balls], chosen.is_heavy, chosen is s.balls[1]


def noise(s):
    return s.noise.uniform(), s.noise.below(s.n) if s.flag else 0, s.noise.normal(1, 2), s.noise.counter


def is_high(x):
    if x > 1:
        return True


def none_is_false(s):
    found = next((v for v in s.values if v > 0.5), None)
    return 1 if is_high(s.x) else 0, is_high(s.y) is None, found or -1, found is not None and found + 1


def views_and_copies(s):
    column, copy = s.table[:3, 1], s.table[:3, 0].copy()
    s.table[1] += 1
    column[2] = s.n
    grid = GRID * s.x
    grid.T[0] = np.array(s.values[:3]) @ GRID[:, :3]
    grid[grid < 0] = 0
    return *column, *copy, *(s.table[:2, 0] * 2 + s.table[2:4, 1]), *grid.sum(axis=0), GRID[s.n % 3, 1:][0]


def numpys_own_numbers(s):
    a, b = s.table[0]
    with_zero = min(9.0, np.float64(abs(s.x) + 1) / (a - a))
    return (a > 0) + (b > 0), ~(a > 0), a // (b - b), with_zero, np.float32(s.x) * 0.1, np.maximum(s.x, 0)


def linear_algebra(s):
    mass = np.array([[s.x, 2.0], [-3.0, s.y]]) + 5 * np.eye(2)
    v, w = np.array(s.values[:3]), np.array([s.x, s.y, 1])
    solved = *np.linalg.solve(mass, v[:2]), *np.linalg.inv(mass).ravel(), *np.cross(v, w), np.linalg.norm(v)
    tabled = np.interp(s.x, [-2, 0, 3], [1, 5, -1]), np.polyval([1, -2, 3], s.y), np.argmax(v), v.mean()
    return *solved, *tabled, *np.where(v > 0, v, w), *np.clip(w, -1, None), *np.concatenate([v, w])[2:4]


def local_things_are_shared(s):
    a = [s.x]
    b = a
    a += [s.y]
    ball = Ball(s.x)
    other = ball if s.flag else Ball(2.0)
    other.bounce(3)
    gains = {"p": 1.0, "d": s.y}
    gains["p"] *= 2
    kept = [v for v in s.values if v > 0]
    return sum(b), ball.bounces, other.weight(), *gains.values(), len(kept), sum(kept), max(s.values, key=abs)


def a_list_outlives_its_field(s):
    before = s.values
    for _ in range(s.n):
        s.values = [v * 0.5 for v in s.values]
    return *before, *s.values


def a_loop_replaces_its_arrays(s):
    x = np.array(s.values)
    for _ in range(40):
        previous, x = x, x * 0.9
        if x[0] < 0.01:
            break
        if x[1] > 0.5:
            x = x - 0.1
    x[0] += 1
    s.values = list(x)
    return *s.values, *previous


def a_delay_line_grows_and_shrinks(s):
    line, oldest = s.values, 0.0
    for turn in range(s.n):
        if turn != s.i:
            s.values.append(s.x * turn)
            oldest += line.pop(0) + len(s.values)
    line.insert(0, s.y)
    longer = sum(s.values)
    s.values.pop()
    places = bisect.bisect(SQUARES, s.n), bisect.bisect_left(SQUARES, s.n), np.searchsorted(GRID[0], s.x)
    return oldest, longer, *s.values, *line, *places


def closures_and_labels(s):
    calls = 0

    def count():
        nonlocal calls
        calls += 1
        return calls > s.n % 3

    stopped = any(count() for _ in range(5))
    mode = "high" if s.x > 0 else "low"
    scale = lambda v, by=s.y: v * by  # noqa: E731
    return calls, stopped, GAINS[mode], mode.startswith("l"), scale(2), *sorted(s.values), round(s.x * 1.1, 2)


def far_and_tiny_numbers(s):
    masked = (s.n * 6364136223846793005 + 1) & 0xFFFFFFFF
    return masked, math.sin(s.x * 1e10), math.log(abs(s.y) * 1e-315), abs(s.x) % math.inf, 2.0 ** float(s.n)


AGREEING = [
    none_is_false, views_and_copies, numpys_own_numbers, linear_algebra, local_things_are_shared,
    a_delay_line_grows_and_shrinks,
    a_list_outlives_its_field, a_loop_replaces_its_arrays, closures_and_labels, far_and_tiny_numbers,
    float_arithmetic, int_arithmetic, whole_powers_and_logarithms_are_exact, comparisons, logic, assignment,
    a_replaced_list_keeps_its_items, branches, for_loops, while_loops, sequences, folds, conversions,
    geometry, objects, noise,
]  # fmt: skip


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("function", AGREEING)
def test_compiled_code_agrees_with_python(function, in_lanes):
    expected = run_plain(function, STATES)
    found = run_compiled(function, STATES, expected.shape[1], in_lanes)
    np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-14)


@dataclass
class Point:
    unit: float
    wide: float


def elementary_functions(p):
    unit, wide, size = p.unit, p.wide, abs(p.wide)
    turning = math.sin(wide), math.cos(wide), math.tan(unit), math.atan(wide), math.atan2(unit, wide)
    inverse = math.asin(unit), math.acos(unit), math.log(size), math.log2(size), math.log10(size)
    growing = math.exp(700 * unit), math.sinh(9 * unit), math.cosh(9 * unit), math.tanh(wide)
    return *turning, *inverse, *growing


def test_maths_is_accurate_to_a_few_units_in_the_last_place(in_lanes):
    rng = np.random.default_rng(0)
    wide = rng.choice([-1, 1], 1000) * 10 ** rng.uniform(-12, 6, 1000)
    points = [Point(*pair) for pair in zip(rng.uniform(-1, 1, 1000).tolist(), wide.tolist(), strict=True)]
    points += [Point(unit, wide) for unit in (-1.0, -0.0, 0.0, 1.0) for wide in (-1.0, 1.0, 1e-300)]
    expected = run_plain(elementary_functions, points)
    found = run_compiled(elementary_functions, points, expected.shape[1], in_lanes)
    assert (np.abs(found - expected) / np.spacing(np.abs(expected))).max() <= 8


@pytest.mark.parametrize(
    "swallowing",
    [
        lambda s: (max(0.0, math.sqrt(s.x)),),
        lambda s: (math.log(s.x) > 0,),
        lambda s: (min(1.0, 1 / (s.i % 2 * s.x)),),
        lambda s: (min(1.0, math.exp(400 * s.x)),),
        lambda s: (math.exp(-((1e154 * s.x) ** 2)),),
        lambda s: (int(s.x if s.flag else math.nan) > 0,),
        lambda s: (s.x**1.5 > 0,),
        lambda s: (math.acos(s.x) > 0,),
    ],
)
def test_a_case_in_which_python_raises_scores_the_worst(swallowing, in_lanes):
    def cost(state):
        try:
            return float(swallowing(state)[0])
        except (ArithmeticError, TypeError, ValueError):
            return math.inf

    expected = list(map(cost, STATES))
    assert 0 < expected.count(math.inf) < len(expected)
    assert run_compiled(swallowing, STATES, 1, in_lanes)[:, 0] == pytest.approx(expected)


@dataclass
class Varied:
    mode: str
    since: float | None
    total: int
    q: np.ndarray
    things: list


def test_fields_may_hold_labels_none_mixed_classes_and_wider_numbers(in_lanes):
    def step(s):
        if s.mode == "off" and s.since is None:
            s.mode, s.since = "warming", 1.5
        s.total += 0.5
        s.q = s.q * 0.5
        return s.mode == "warming", s.since or 0, s.total, *s.q, s.things[int(s.q[0])].weight()

    states = [
        Varied(mode, since, 1, np.array([first, 3]), [Body(1.0), Ball(2.0, 3)])
        for mode in ("off", "on")
        for since in (None, 2.0)
        for first in (1, 2)
    ]
    assert run_compiled(step, states, 6, in_lanes).tolist() == run_plain(step, states).tolist()
