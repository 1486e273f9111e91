"""Library routines that branch on their numbers, in plain Python that is compiled with the plant."""

import math
from typing import Any

import numpy as np

from evoboard_sim.translator.maths import fail_if


def solve(matrix: Any, right: Any) -> Any:
    """Gaussian elimination with partial pivoting."""
    columns = np.array(right, float).reshape(len(right), -1)
    size = len(matrix)
    assert np.shape(matrix) == (size, len(columns)), (
        "solve() needs a square matrix, and a row for each of its"
    )
    rows = [(*matrix[at], *columns[at]) for at in range(size)]
    for pivot in range(size):
        for other in range(pivot + 1, size):
            upper, lower = rows[pivot], rows[other]
            rows[pivot], rows[other] = (
                (lower, upper) if abs(lower[pivot]) > abs(upper[pivot]) else (upper, lower)
            )
        fail_if(rows[pivot][pivot] == 0, "LinAlgError: singular matrix")
        for other in range(pivot + 1, size):
            rows[other] = _less(rows[other], rows[other][pivot] / rows[pivot][pivot], rows[pivot])
    answers = [row[size:] for row in rows]
    for pivot in reversed(range(size)):
        answers[pivot] = tuple([each / rows[pivot][pivot] for each in answers[pivot]])
        for other in range(pivot):
            answers[other] = _less(answers[other], rows[other][pivot], answers[pivot])
    return np.array(answers, float).reshape(np.shape(right))


def _less(row: tuple[float, ...], times: float, other: tuple[float, ...]) -> tuple[float, ...]:
    return tuple([a - times * b for a, b in zip(row, other, strict=True)])


def inv(matrix: Any) -> Any:
    return solve(matrix, np.eye(len(matrix)))


def norm(x: Any) -> Any:
    return np.sqrt(np.sum(np.square(np.array(x, float))))


def interp(x: Any, xp: Any, fp: Any) -> Any:
    if np.ndim(x):
        return np.array([interp(each, xp, fp) for each in x])
    assert len(xp) == len(fp), "interp() needs as many values as points"
    low, value, slope = 0.0, fp[0], 0.0
    for at in range(len(xp) - 1):
        if x >= xp[at]:
            low, value, slope = xp[at], fp[at], (fp[at + 1] - fp[at]) / np.float64(xp[at + 1] - xp[at])
    inside = value if x < xp[0] else value + slope * (x - low)
    return np.float64(fp[-1] if x >= xp[-1] else math.nan if x != x else inside)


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
