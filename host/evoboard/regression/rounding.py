"""Rounds a formula's constants one by one, each as far as the others can make up for."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evoboard.regression import nodes as n
from evoboard.regression.nodes import Sum
from evoboard.regression.rows import Rows
from evoboard_sim.evaluator import Floats

DIGIT_COST = 2e-3
"""The share by which dropping digits may add to the squared error."""
PLAIN_COST = 4.0
"""A constant becomes 0, 1 or a half where that is within two standard errors."""
FLOOR = 1e-15
MOST_DIGITS = 12
REFITS = 3


def rounded(formula: Sum, rows: Rows) -> Sum:
    constants = _Constants(formula, rows)
    plain_share = max(PLAIN_COST / max(rows.count - formula.constants, PLAIN_COST), DIGIT_COST)
    for at in range(formula.constants):
        constants.fix(at, _plain_values(constants.values[at], constants.kinds[at]), plain_share)
    for at in np.flatnonzero(constants.is_free).tolist():
        value = constants.values[at]
        constants.fix(at, (float(f"{value:.{digits}g}") for digits in range(1, MOST_DIGITS + 1)), DIGIT_COST)
    return constants.formula(constants.values)


def _plain_values(value: float, kind: int) -> Iterator[float]:
    if kind == n.POWER:
        yield round(2 * value) / 2
    else:
        yield 0.0
    if kind != n.POWER and 0.5 < abs(value) < 2:
        yield float(np.sign(value))


class _Constants:
    """In the order of the bench's columns: the weights, the constants from last to first, and the offset."""

    def __init__(self, formula: Sum, rows: Rows) -> None:
        self._formula = formula
        self._rows = rows
        self._terms = len(formula.weights) - 1
        self._places = [at for at, (kind, _) in enumerate(formula.nodes) if n.SHIFT <= kind < n.INPUT][::-1]
        inner = [formula.nodes[at] for at in self._places]
        self.kinds = [n.SCALE] * self._terms + [kind for kind, _ in inner] + [n.SHIFT]
        self.values = np.array([*formula.weights[:-1], *(value for _, value in inner), formula.weights[-1]])
        self.is_free = np.ones(len(self.values), bool)
        self._error = self._refit(self.values, ~self.is_free)

    def formula(self, values: Floats) -> Sum:
        nodes = list(self._formula.nodes)
        for at, value in zip(self._places, values[self._terms : -1].tolist(), strict=True):
            nodes[at] = (nodes[at][0], value)
        weights = [*values[: self._terms].tolist(), float(values[-1])]
        return self._formula._replace(nodes=nodes, weights=weights)

    def fix(self, at: int, candidates: Iterator[float], share: float) -> None:
        """At the first candidate that adds no more than this share to the error, if any does."""
        is_free = self.is_free.copy()
        is_free[at] = False
        for candidate in candidates:
            values = self.values.copy()
            values[at] = candidate
            error = self._refit(values, is_free)
            if error > self._error * (1 + share) + FLOOR:
                # Where the others are barely pinned down, refitting them can overshoot.
                values = np.where(np.arange(len(values)) == at, candidate, self.values)
                error = self._refit(values, np.zeros_like(is_free))
            if error <= self._error * (1 + share) + FLOOR:
                self.values, self.is_free, self._error = values, is_free, error
                return

    def _refit(self, values: Floats, is_free: NDArray[np.bool_]) -> float:
        """Gauss-Newton, in place."""
        bench, count = self._rows.bench, len(values) - 1
        for turn in range(REFITS + 1):
            formula = self.formula(values)
            if not self._rows.linearise(formula.nodes, formula.weights):
                return np.inf
            if turn == REFITS or not is_free.any():
                break
            lengths = np.nan_to_num(bench.lengths[:count, None], posinf=0)
            slopes = np.vstack(
                [bench.columns[:count] * lengths + bench.means[:count, None], np.ones(self._rows.count)]
            )[is_free]
            sizes = np.linalg.norm(slopes, axis=1) + 1e-300
            if not np.isfinite(sizes).all():
                return np.inf
            values[is_free] += np.linalg.lstsq(slopes.T / sizes, bench.residuals, rcond=1e-9)[0] / sizes
        return float(np.mean(bench.residuals**2)) / self._rows.variance
