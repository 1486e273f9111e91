"""`numpy.linalg` for small matrices, in plain Python that is compiled with the plant."""

import math
from typing import Any

import numpy as np

from evoboard_sim.translator.maths import fail_if, not_compiled

Row = tuple[float, ...]


def _eliminated(rows: list[Row]) -> Any:
    """Gaussian elimination with partial pivoting, in place. Returns the determinant."""
    determinant = np.float64(1)
    for pivot in range(len(rows)):
        for other in range(pivot + 1, len(rows)):
            upper, lower = rows[pivot], rows[other]
            swaps = abs(lower[pivot]) > abs(upper[pivot])
            rows[pivot], rows[other] = (lower, upper) if swaps else (upper, lower)
            determinant = -determinant if swaps else determinant
        determinant = determinant * rows[pivot][pivot]
        for other in range(pivot + 1, len(rows)):
            times = rows[other][pivot] / rows[pivot][pivot] if rows[pivot][pivot] != 0 else 0.0
            rows[other] = _less(rows[other], times, rows[pivot])
    return determinant


def _less(row: Row, times: float, other: Row) -> Row:
    return tuple([a - times * b for a, b in zip(row, other, strict=True)])


def _square(a: Any) -> Any:
    matrix = np.array(a, float)
    if matrix.ndim > 2:
        not_compiled("a stack of matrices is not compiled; loop over them")
    assert matrix.shape == (len(matrix), len(matrix)), "the matrix must be square"
    return matrix


def solve(a: Any, b: Any) -> Any:
    matrix, columns = _square(a), np.array(b, float).reshape(len(b), -1)
    size = len(matrix)
    assert len(columns) == size, "solve() needs a row on the right for each of the matrix's"
    if size == 2:
        return _by_cramers_rule(matrix, columns).reshape(np.shape(b))
    rows = [(*matrix[at], *columns[at]) for at in range(size)]
    _eliminated(rows)
    answers = [row[size:] for row in rows]
    for pivot in reversed(range(size)):
        fail_if(rows[pivot][pivot] == 0, "LinAlgError: singular matrix")
        answers[pivot] = tuple([each / rows[pivot][pivot] for each in answers[pivot]])
        for other in range(pivot):
            answers[other] = _less(answers[other], rows[other][pivot], answers[pivot])
    return np.array(answers, float).reshape(np.shape(b))


def _by_cramers_rule(matrix: Any, columns: Any) -> Any:
    """As accurate as elimination for two unknowns, and no division has to wait for another."""
    (a, b), (c, d) = matrix
    determinant = a * d - b * c
    fail_if(determinant == 0, "LinAlgError: singular matrix")
    return np.array([d * columns[0] - b * columns[1], a * columns[1] - c * columns[0]]) / determinant


def inv(a: Any) -> Any:
    return solve(a, np.eye(len(a)))


def det(a: Any) -> Any:
    return np.float64(_eliminated([tuple(row) for row in _square(a)]))


def matrix_power(a: Any, n: int) -> Any:
    factor = inv(a) if n < 0 else np.array(a)
    product = np.eye(len(factor), dtype=factor.dtype)
    for _ in range(abs(n)):
        product = product @ factor
    return product


def multi_dot(arrays: Any) -> Any:
    product = arrays[0]
    for each in arrays[1:]:
        product = np.dot(product, each)
    return product


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    sizes = np.abs(np.array(x, float))
    is_of_vectors = np.ndim(sizes) == 1 or isinstance(axis, int)
    if ord is None or ord == (2 if is_of_vectors else "fro"):
        return np.sqrt(np.sum(np.square(sizes), axis=axis, keepdims=keepdims))
    if not is_of_vectors or ord not in (1, math.inf):
        not_compiled("this norm is not compiled; use the Euclidean one, or a vector's of order 1 or inf")
    return (np.sum if ord == 1 else np.max)(sizes, axis=axis, keepdims=keepdims)
