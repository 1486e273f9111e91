"""Least squares on a model's prediction errors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from evoboard.reality.identify.prediction import Predictor, Window
from evoboard.reality.identify.ranges import declared_ranges, reach, with_values
from evoboard_sim.evaluator import Floats
from evoboard_sim.machines import Vary
from evoboard_sim.problem import Problem
from evoboard_sim.recipe import parameter

WIDEST_FACTOR = 100.0
LONGEST_DELAY_PERIODS = 30
DELAY_GUESSES = (0.25, 0.75, 1.5, 2.5, 3.5, 5.5, 8.5, 12.5, 18.5)
"""In periods. A delay's error has local minima, so the search begins at the best of these."""
OUTLIER = 3.0
"""Errors beyond this many times the noise, such as a sensor's glitches, count for less."""
SETTLED = 0.002
MOST_ROUNDS, STEPS_PER_ROUND = 8, 4
NUDGE = 0.02
"""For derivatives; wide enough to see past the steps of a model that rounds, as encoders and filters do."""


@dataclass(frozen=True)
class ParameterFit:
    """One parameter's value before and after the fit."""

    name: str
    before: float
    value: float
    error: float
    """One standard error; infinite if the logs say nothing of it, and it was left as it was."""
    at_limit: bool = False


def _limits(problem: Problem[Any], name: str) -> tuple[float, float, float]:
    """The lowest and highest value to try, and the size of a large change."""
    value = parameter(problem, name)
    by = declared_ranges(problem).get(name, Vary(name)).by
    if name == problem.control_task.delay_parameter:
        return 0.0, max(LONGEST_DELAY_PERIODS * problem.period, 2 * value), 2 * problem.period
    if by >= abs(value):
        return -math.inf, math.inf, by or 1.0
    low, high = sorted((0.0 + value / WIDEST_FACTOR**2, value * WIDEST_FACTOR))
    return low, high, abs(value)


def fit(
    problem: Problem[Any], names: Sequence[str], windows: Sequence[Window], used: list[bool]
) -> list[ParameterFit]:
    """`used` says which sensors count. Each is weighed by how well the model can predict it at all."""
    predictor = Predictor(problem, windows, used)
    low, high, sizes = np.array([_limits(problem, name) for name in names]).T
    before = np.array([parameter(problem, name) for name in names], float)
    # What the logs cannot tell apart stays near its declared range, and keeps a doubt of that size.
    trust = sizes / [reach(problem, name) or math.inf for name in names]

    def point_of(values: Floats) -> Floats:
        """The solver's steps are in proportion to the point, so it is kept away from zero."""
        return np.asarray(2 + (values - before) / sizes)

    def values_at(point: Floats) -> Floats:
        return np.asarray((before + (point - 2) * sizes).clip(low, high))

    def model(point: Floats) -> Problem[Any]:
        return with_values(problem, dict(zip(names, values_at(point).tolist(), strict=True)))

    def errors(point: Floats, weights: Floats | float = 1.0) -> Floats:
        return weights * np.concatenate([*predictor.errors(model(point)), trust * (point - point_of(before))])

    point = point_of(before)
    predictor.settle(problem)
    if problem.control_task.delay_parameter in names:
        is_delay = np.array(names) == problem.control_task.delay_parameter
        guesses = [point_of(np.where(is_delay, each * problem.period, before)) for each in DELAY_GUESSES]
        point = min(guesses, key=lambda guess: float(np.abs(errors(guess)).sum()))
    for _ in range(MOST_ROUNDS):
        predictor.settle(model(point))
        solution = least_squares(
            errors,
            point,
            bounds=(point_of(low), point_of(high)),
            args=((1 + (errors(point) / OUTLIER) ** 2) ** -0.25,),
            diff_step=[NUDGE] * len(names),
            ftol=1e-3,
            max_nfev=STEPS_PER_ROUND,
        )
        moved = np.abs(solution.x / point - 1).max()
        point = solution.x
        if moved < SETTLED:
            break
    window_sizes = [each.readings[:, used].size for each in windows]
    deviations = _standard_errors(solution.jac, solution.fun, window_sizes)
    values = np.where(np.isfinite(deviations), values_at(point), before)
    far_ends = np.where(before < 0, low, high)
    at_limit = np.isclose(values, far_ends, rtol=0.01)
    columns = [column.tolist() for column in (before, values, deviations * sizes, at_limit)]
    return [ParameterFit(*row) for row in zip(names, *columns, strict=True)]


def _standard_errors(jacobian: Any, residuals: Floats, window_sizes: Sequence[int]) -> Floats:
    """Errors within a window are far from independent, so each window counts as one observation."""
    has_effect = np.abs(jacobian[: sum(window_sizes)]).max(axis=0) > 0
    jacobian = jacobian[:, has_effect]
    deviations = np.full(len(has_effect), np.inf)
    pulls = jacobian * residuals[:, None]
    by_window = np.add.reduceat(pulls[: sum(window_sizes)], np.cumsum([0, *window_sizes[:-1]]))
    curvature = jacobian.T @ jacobian
    inverse = np.linalg.inv(curvature + 1e-12 * np.diag(np.diag(curvature)))
    # The plain estimate is a floor, and shows parameters that only ever act together.
    variances = np.maximum(((by_window @ inverse) ** 2).sum(axis=0), np.diag(inverse) * np.mean(residuals**2))
    deviations[has_effect] = np.sqrt(variances)
    return deviations
