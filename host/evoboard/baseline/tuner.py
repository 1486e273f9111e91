"""Tunes the constants of a baseline's law by any measure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard.baseline.law import Law, Values
from evoboard.controller import Controller
from evoboard.tuning.tuner import Tuner, smallest_population
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats

Scorer = Callable[[Sequence[Floats]], Sequence[Any]]
"""Gives each set of gains a cost, or anything else that sorts the best first."""


@dataclass(frozen=True)
class Tuned:
    law: Law
    """With the best constants that were tried."""
    evaluations: int
    cost: Any
    """What the scorer gave them."""
    centre: Law
    """With the constants that the search had closed in on: the better guess if scores are noisy."""

    @property
    def controller(self) -> Controller:
        return self.law.controller()

    @property
    def gains(self) -> tuple[float, ...]:
        return tuple(self.law.gains.tolist())


def tune(
    linear: Law,
    scorer: Scorer,
    budget: int,
    *,
    seed: int = 0,
    start: Values | None = None,
    step: float = 1.0,
    population: int | None = None,
) -> Tuned:
    """The best of exactly `budget` sets of constants, the first being `start`, or the law's own.

    A `step` of 1 changes a constant that keeps its sign by a factor of e, and another by about its scale.
    """
    count = len(linear.constants)
    if budget < 1:
        raise EvoboardError(f"the baseline needs a budget of 1 or more, not {budget}")
    if start is not None and len(start) != count:
        raise EvoboardError(
            f"this law has {count} constants, not {len(start)}; to go on from a baseline, tune its `law`"
        )
    law = linear if start is None else linear.with_gains(start)
    tuner = Tuner(count, step, np.random.default_rng(seed), population or smallest_population(count))
    tried: list[tuple[Any, Floats]] = []
    while len(tried) < budget:
        points = tuner.ask()[: budget - len(tried)]
        if not tried:
            points[0] = 0.0
        gains = [law.gains_at(point) for point in points]
        costs = scorer(gains)
        tried += zip(costs, gains, strict=True)
        if len(points) == tuner.population:
            tuner.tell(costs)
    cost, best = min(tried, key=lambda each: each[0])
    return Tuned(law.with_gains(best), budget, cost, law.with_gains(law.gains_at(tuner.centre)))
