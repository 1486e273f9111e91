"""NumPy routines, in plain Python that is compiled with the plant."""

import math
from typing import Any

import numpy as np

from evoboard_sim.translator.maths import fail_if, not_compiled


def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    if np.ndim(x):
        return np.array([interp(each, xp, fp, left, right) for each in x])
    assert len(xp) == len(fp), "interp() needs as many values as points"
    low, value, slope = 0.0, fp[0], 0.0
    for at in range(len(xp) - 1):
        if x >= xp[at]:
            low, value, slope = xp[at], fp[at], (fp[at + 1] - fp[at]) / np.float64(xp[at + 1] - xp[at])
    inside = (value if left is None else left) if x < xp[0] else value + slope * (x - low)
    beyond = fp[-1] if right is None or x == xp[-1] else right
    return np.float64(beyond if x >= xp[-1] else math.nan if x != x else inside)


def count_below(a: Any, x: float) -> int:
    return sum([int(each < x) for each in a])


def count_up_to(a: Any, x: float) -> int:
    return sum([int(not x < each) for each in a])


def searchsorted(a: Any, v: float, side: str = "left") -> Any:
    return np.int64(len(a) if v != v else count_below(a, v) if side == "left" else count_up_to(a, v))


def argmin(a: Any) -> Any:
    return _first_place_of(np.ravel(a), np.min(a))


def argmax(a: Any) -> Any:
    return _first_place_of(np.ravel(a), np.max(a))


def _first_place_of(numbers: Any, wanted: float) -> Any:
    found = 0
    for at, number in reversed(list(enumerate(numbers))):
        found = at if number == wanted or number != number else found
    return np.int64(found)


def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    allowed = np.add(atol, np.multiply(rtol, np.abs(b)))
    is_near = np.less_equal(np.abs(np.subtract(np.array(a, float), b)), allowed)
    return np.logical_or(np.logical_and(is_near, np.isfinite(b)), np.equal(a, b))


def allclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> bool:
    return bool(np.all(isclose(a, b, rtol, atol)))


def array_equal(a1: Any, a2: Any) -> bool:
    return np.shape(a1) == np.shape(a2) and bool(np.all(np.equal(a1, a2)))


def var(a: Any, axis: Any = None, *, ddof: int = 0) -> Any:
    squares = np.square(np.subtract(a, np.mean(a, axis=axis, keepdims=True)))
    return np.divide(np.sum(squares, axis=axis), (size(a) if axis is None else np.shape(a)[axis]) - ddof)


def std(a: Any, axis: Any = None, *, ddof: int = 0) -> Any:
    return np.sqrt(var(a, axis, ddof=ddof))


def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis=axis)
    if axis is not None and np.ndim(weights) == 1:
        along = axis % np.ndim(a)
        weights = np.reshape(weights, [size if at == along else 1 for at, size in enumerate(np.shape(a))])
    else:
        assert np.shape(a) == np.shape(weights), "average() needs a weight for each number"
    total = np.sum(weights, axis=axis)
    fail_if(bool(np.any(total == 0)), "ZeroDivisionError: the weights add up to zero")
    return np.divide(np.sum(np.multiply(a, weights), axis=axis), total)


def _row(a: Any) -> Any:
    if np.ndim(a) != 1:
        not_compiled("this function is compiled for one row of numbers; loop over the rows")
    return np.array(a)


def gradient(f: Any, spacing: Any = 1.0) -> Any:
    if np.ndim(spacing):
        not_compiled("gradient() is compiled for an even spacing; give it as one number")
    row = _row(f) * 1.0
    return np.concatenate([row[1:2] - row[:1], (row[2:] - row[:-2]) / 2, row[-1:] - row[-2:-1]]) / spacing


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0) -> Any:
    row = _row(y)
    return np.sum((dx if x is None else np.diff(_row(x))) * (row[1:] + row[:-1]) / 2.0)


def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    if mode not in ("constant", "edge") or np.ndim(constant_values):
        not_compiled("pad() is compiled for the edge or one constant; use np.concatenate()")
    row = _row(array)
    before, after = (pad_width, pad_width) if np.ndim(pad_width) == 0 else pad_width
    padded = np.concatenate([np.repeat(row[:1], before), row, np.repeat(row[-1:], after)])
    if mode == "constant":
        padded[:before] = constant_values
        padded[before + len(row) :] = constant_values
    return padded


def ptp(a: Any, axis: Any = None) -> Any:
    return np.subtract(np.max(a, axis), np.min(a, axis))


def size(a: Any) -> int:
    return math.prod(np.shape(a))


def sinc(x: Any) -> Any:
    angle = np.multiply(math.pi, np.where(np.equal(x, 0), 1e-20, x))
    return np.divide(np.sin(angle), angle)


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    chosen = default
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        chosen = np.where(condition, choice, chosen)
    return chosen


def split(ary: Any, indices_or_sections: Any) -> list[Any]:
    if isinstance(indices_or_sections, int):
        assert len(ary) % indices_or_sections == 0, "split() needs parts of equal length"
        cuts = [at * len(ary) // indices_or_sections for at in range(1, indices_or_sections)]
    else:
        cuts = list(indices_or_sections)
    return [ary[start:end] for start, end in zip([0, *cuts], [*cuts, len(ary)], strict=True)]


def block(arrays: Any) -> Any:
    if not isinstance(arrays[0], list):
        depth = max([np.ndim(each) for each in arrays])
        return np.concatenate([np.array(each, ndmin=max(depth, 1)) for each in arrays], axis=-1)
    rows = [np.concatenate([np.array(each, ndmin=2) for each in row], axis=-1) for row in arrays]
    return np.concatenate(rows, axis=-2)


def polynomial_at(polynomial: Any, x: Any) -> Any:
    return np.polyval(polynomial.coeffs, x)
