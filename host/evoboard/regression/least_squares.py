"""Kernels that fit the constants of a sum of terms.

The weights are solved for exactly at every step. Levenberg-Marquardt moves the constants inside the terms.
"""

import math

from evoboard.regression import nodes as n
from evoboard.regression.bench import Bench
from evoboard.regression.evaluating import apply, differentiate, evaluate, link
from evoboard_sim.engine.jit import kernel, part, summing_part
from evoboard_sim.evaluator import Floats

MOST_CANCELLATION = 100.0
"""Terms this much larger than the target would leave their sum few of the board's digits."""
RIDGE = 1e-13
SETTLED = 2e-3
LEAST_FREEDOM = 0.01


@summing_part
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for row in range(len(a)):
        total += a[row] * b[row]
    return total


@summing_part
def mean_of(a: Floats) -> float:
    total = 0.0
    for row in range(len(a)):
        total += a[row]
    return total / len(a)


@part
def add_multiple(out: Floats, factor: float, a: Floats) -> None:
    for row in range(len(out)):
        out[row] += factor * a[row]


@part
def _set_constants_columns(bench: Bench) -> None:
    for number in range(bench.counts[2]):
        at, column = bench.fitted[number], bench.counts[1] + number
        kind, out = bench.kinds[at], bench.columns[column]
        own, a, adjoint = bench.values[at], bench.values[at + 1], bench.adjoints[at]
        if kind == n.SHIFT or kind == n.SCALE:
            apply(n.INPUT if kind == n.SHIFT else n.MULTIPLY, 0.0, adjoint, a, out)
        elif kind == n.POWER:
            for row in range(len(out)):
                out[row] = adjoint[row] * own[row] * math.log(a[row]) if a[row] else 0.0
        else:
            for row in range(len(out)):
                out[row] = 0.0 if own[row] == a[row] else adjoint[row]
        _set_column(bench, column, out)


@part
def _set_column(bench: Bench, column: int, source: Floats) -> None:
    out, mean = bench.columns[column], mean_of(source)
    for row in range(len(out)):
        out[row] = source[row] - mean
    length = math.sqrt(dot(out, out))
    # What hardly differs from its mean holds only rounding errors.
    scale = 1 / length if length > 1e-9 * abs(mean) * math.sqrt(len(out)) else 0.0
    for row in range(len(out)):
        out[row] *= scale
    bench.means[column], bench.lengths[column] = mean, length if scale else math.inf
    for other in range(column + 1):
        bench.gram[column, other] = dot(out, bench.columns[other])


@part
def _factorise(bench: Bench, count: int, damping: float) -> None:
    """Cholesky. Only the constants are damped, and only by what the weights cannot make up for."""
    factor = bench.factor
    for row in range(count):
        for column in range(row + 1):
            rest = bench.gram[row, column]
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner]
            if column < row:
                factor[row, column] = rest / factor[column, column]
                continue
            if row >= bench.counts[1]:
                own = bench.gram[row, row]
                for inner in range(bench.counts[1]):
                    own -= factor[row, inner] ** 2
                rest += damping * (own + 1e-7)
            factor[row, row] = math.sqrt(max(rest, 0.0) + RIDGE)


@part
def _substitute(bench: Bench, count: int) -> None:
    """Solves in place for `step`."""
    factor, step = bench.factor, bench.step
    for row in range(count):
        for inner in range(row):
            step[row] -= factor[row, inner] * step[inner]
        step[row] /= factor[row, row]
    for row in range(count - 1, -1, -1):
        for inner in range(row + 1, count):
            step[row] -= factor[inner, row] * step[inner]
        step[row] /= factor[row, row]


@part
def _solve(bench: Bench, count: int, damping: float) -> None:
    _factorise(bench, count, damping)
    for column in range(count):
        bench.step[column] = dot(bench.columns[column], bench.residuals)
    _substitute(bench, count)


@part
def _weigh(bench: Bench, everything: bool) -> float:
    """The best weights for the present constants. Gives the mean square error, or infinity if unsound."""
    if not evaluate(bench, everything):
        return math.inf
    terms, residuals = bench.counts[1], bench.residuals
    for term in range(terms):
        _set_column(bench, term, bench.values[bench.roots[term]])
    offset = mean_of(bench.target)
    apply(n.SHIFT, -offset, bench.target, bench.target, residuals)
    _solve(bench, terms, 0.0)
    bulk = 0.0
    for term in range(terms):
        add_multiple(residuals, -bench.step[term], bench.columns[term])
        bench.weights[term] = bench.step[term] / bench.lengths[term]
        offset -= bench.weights[term] * bench.means[term]
        bulk += abs(bench.step[term]) + abs(bench.weights[term] * bench.means[term]) * math.sqrt(
            len(residuals)
        )
    bench.weights[terms] = offset
    is_sound = bulk <= MOST_CANCELLATION * math.sqrt(dot(bench.target, bench.target))
    return dot(residuals, residuals) / len(residuals) if is_sound else math.inf


@part
def _find_losses(bench: Bench) -> None:
    terms = bench.counts[1]
    _factorise(bench, terms, 0.0)
    for term in range(terms):
        bench.step[:terms] = 0.0
        bench.step[term] = 1.0
        _substitute(bench, terms)
        length = bench.weights[term] * bench.lengths[term] if bench.weights[term] else 0.0
        bench.losses[term] = length**2 / bench.step[term] / len(bench.target)


@kernel
def fit_constants(bench: Bench, count: int, most_steps: int, bar: float) -> float:
    """Returns the mean square error. It gives up early on a formula that will not get below `bar`."""
    link(bench, count)
    terms, fitted = bench.counts[1], bench.counts[2]
    error = _weigh(bench, True)
    damping, is_current = 1e-3, True
    for turn in range(most_steps if fitted and error < math.inf else 0):
        differentiate(bench, False)
        _set_constants_columns(bench)
        _solve(bench, terms + fitted, damping)
        for number in range(fitted):
            bench.kept[number] = bench.constants[bench.fitted[number]]
            bench.constants[bench.fitted[number]] += (
                bench.step[terms + number] / bench.lengths[terms + number]
            )
        trial = _weigh(bench, False)
        for _ in range(3):
            if trial < error:
                break
            damping = max(4 * damping, 1e-2)
            for number in range(fitted):
                at = bench.fitted[number]
                bench.constants[at] = 0.7 * bench.kept[number] + 0.3 * bench.constants[at]
            trial = _weigh(bench, False)
        is_current = trial < error
        if not is_current:
            for number in range(fitted):
                bench.constants[bench.fitted[number]] = bench.kept[number]
            break
        share, error, damping = trial / error, trial, damping / 8
        if share > 1 - SETTLED or (turn and error * share**4 > bar):
            break
    if not is_current and error <= bar:
        _weigh(bench, False)
    if error <= bar:
        _find_losses(bench)
    return error


@kernel
def linearise(bench: Bench, count: int) -> bool:
    """With the weights as they are given: every node's values and adjoints, the columns and the residuals."""
    link(bench, count)
    if not evaluate(bench, True):
        return False
    terms = bench.counts[1]
    apply(n.SHIFT, -bench.weights[terms], bench.target, bench.target, bench.residuals)
    for term in range(terms):
        add_multiple(bench.residuals, -bench.weights[term], bench.values[bench.roots[term]])
        _set_column(bench, term, bench.values[bench.roots[term]])
    differentiate(bench, True)
    _set_constants_columns(bench)
    return True


@kernel
def left_out_error(bench: Bench) -> float:
    """After a fit: the mean square error if each row in turn were left out of it, to first order."""
    differentiate(bench, False)
    _set_constants_columns(bench)
    columns = bench.columns[: bench.counts[1] + bench.counts[2]]
    _orthonormalise(columns)
    rows = len(bench.target)
    total = 0.0
    for row in range(rows):
        leverage = 1 / rows
        for column in range(len(columns)):
            leverage += columns[column, row] ** 2
        total += (bench.residuals[row] / max(1 - leverage, LEAST_FREEDOM)) ** 2
    return total / rows


@part
def _orthonormalise(columns: Floats) -> None:
    """Gram-Schmidt, in place. A column that the others span becomes zero."""
    for at in range(len(columns)):
        column = columns[at]
        for other in range(at):
            add_multiple(column, -dot(column, columns[other]), columns[other])
        length = math.sqrt(dot(column, column))
        for row in range(len(column)):
            column[row] = column[row] / length if length > 1e-7 else 0.0


orthonormalise = kernel(_orthonormalise)
