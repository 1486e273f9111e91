"""Least squares on a model's prediction errors."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from evoboard.reality.prediction import Window, predict
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.machines import Machine, Vary
from evoboard_sim.problem import Problem

WIDEST_FACTOR = 100.0
LONGEST_DELAY_PERIODS = 30
DELAY_GUESSES = (0.25, 0.75, 1.5, 2.5, 3.5, 5.5, 8.5, 12.5, 18.5)
"""In periods. A delay's error has local minima, so the search begins at the best of these."""
DIVERGED = 1e3
MOST_STEPS = 25


@dataclass(frozen=True)
class Estimate:
    name: str
    before: float
    value: float
    error: float
    """One standard error; infinite if the logs say nothing of it, and it was left as it was."""
    at_limit: bool = False


def _limits(problem: Problem[Any], name: str) -> tuple[float, float, float]:
    """The lowest and highest value to try, and the size of a large change."""
    value = getattr(problem, name)
    declared = problem.robustness if isinstance(problem, Machine) else ()
    by = max((each.by for each in declared if isinstance(each, Vary) and each.name == name), default=0.0)
    if name == "delay" and isinstance(problem, Machine):
        return 0.0, max(LONGEST_DELAY_PERIODS * problem.period, 2 * value), 2 * problem.period
    if by >= abs(value):
        return -math.inf, math.inf, by or 1.0
    low, high = sorted((0.0 + value / WIDEST_FACTOR**2, value * WIDEST_FACTOR))
    return low, high, abs(value)


class _Errors:
    """A model's errors as a function of its parameters, both in units that make 1 a lot."""

    def __init__(
        self, problem: Problem[Any], names: Sequence[str], windows: Sequence[Window], used: list[bool]
    ):
        self.problem, self.names, self.windows, self.used = problem, names, windows, used
        self.low, self.high, self.sizes = np.array([_limits(problem, name) for name in names]).T
        self.truth = np.vstack([window.readings for window in windows])[:, used]
        self.noise = self.truth.std(axis=0)

    def __call__(self, point: Floats) -> Floats:
        # The solver's steps are in proportion to the point, so it is kept away from zero.
        values = dict(zip(self.names, ((point - 1) * self.sizes).tolist(), strict=True))
        model = dataclasses.replace(self.problem, **values)  # type: ignore[type-var]
        with np.errstate(over="ignore"):
            errors = (predict(model, self.windows)[:, self.used] - self.truth) / self.noise
        return np.ravel(np.nan_to_num(errors, nan=DIVERGED).clip(-DIVERGED, DIVERGED))

    def point(self, values: Floats) -> Floats:
        return np.asarray(1 + values / self.sizes)


def fit(
    problem: Problem[Any], names: Sequence[str], windows: Sequence[Window], used: list[bool]
) -> list[Estimate]:
    """`used` says which sensors count. Each is weighed by how well the model can predict it at all."""
    errors = _Errors(problem, names, windows, used)
    before = np.array([getattr(problem, name) for name in names], float)
    point, bounds = errors.point(before), (errors.point(errors.low), errors.point(errors.high))
    if "delay" in names and isinstance(problem, Machine):
        is_delay = np.array(names) == "delay"
        guesses = [errors.point(np.where(is_delay, each * problem.period, before)) for each in DELAY_GUESSES]
        point = min(guesses, key=lambda guess: float(np.abs(errors(guess)).sum()))
    for tolerance in (1e-2, 1e-4):
        solution = least_squares(
            errors,
            point,
            bounds=bounds,
            loss="soft_l1",
            f_scale=2,
            diff_step=[1e-5] * len(names),
            ftol=tolerance,
            max_nfev=MOST_STEPS,
        )
        point, left = solution.x, solution.fun.reshape(errors.truth.shape) * errors.noise
        errors.noise = np.maximum(1.25 * np.abs(left).mean(axis=0), 1e-3 * errors.truth.std(axis=0))
    if (np.abs(solution.fun) >= DIVERGED).mean() > 0.5:
        raise EvoboardError("the model diverges on this log; check its equations, and the log's units")
    deviations = _standard_errors(
        solution.jac, solution.fun, [window.readings[:, used].size for window in windows]
    )
    values = np.where(np.isfinite(deviations), (point - 1) * errors.sizes, before)
    far_ends = np.where(before < 0, errors.low, errors.high)
    return [
        Estimate(
            name, float(before[at]), float(values[at]), float(deviations[at] * errors.sizes[at]), bool(limit)
        )
        for at, (name, limit) in enumerate(zip(names, np.isclose(values, far_ends, rtol=0.01), strict=True))
    ]


def _standard_errors(jacobian: Any, residuals: Floats, window_sizes: Sequence[int]) -> Floats:
    """Errors within a window are far from independent, so each window counts as one observation."""
    has_effect = np.abs(jacobian).max(axis=0) > 0
    jacobian, deviations = jacobian[:, has_effect], np.full(len(has_effect), np.inf)
    # The solver's Jacobian is already weighed for the robust loss; the residuals are not.
    pulls = jacobian * (residuals * (1 + residuals**2 / 4) ** 0.25)[:, None]
    by_window = np.add.reduceat(pulls, np.cumsum([0, *window_sizes[:-1]]))
    curvature = jacobian.T @ jacobian
    inverse = np.linalg.inv(curvature + 1e-12 * np.diag(np.diag(curvature)))
    # The plain estimate is a floor, and shows parameters that only ever act together.
    variances = np.maximum(((by_window @ inverse) ** 2).sum(axis=0), np.diag(inverse) * np.mean(residuals**2))
    deviations[has_effect] = np.sqrt(variances)
    return deviations
