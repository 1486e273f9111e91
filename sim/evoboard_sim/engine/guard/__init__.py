"""Runs a plant both as plain Python and compiled, and stops at the first step in which the two differ."""

import warnings
from collections.abc import Sequence

import numpy as np

from evoboard_sim.engine.guard.comparison import Comparison
from evoboard_sim.engine.guard.drivers import Driver, program_driver, random_driver
from evoboard_sim.engine.guard.stages import Guarded

RANDOM_BATCHES = ((8, 40), (2, 250))
"""So many cases, of at most so many steps."""
MOST_CONTROLLER_CASES, MOST_CONTROLLER_STEPS = 8, 3000
ENOUGH_CONTROLLER_STEPS = 400
SEED = 1


def check_plant(plant: Guarded) -> None:
    rng = np.random.default_rng(SEED)
    batches = [
        ([random_driver(plant.interface, rng) for _ in range(n)], steps) for n, steps in RANDOM_BATCHES
    ]
    _compare(plant, batches)


def check_controller(plant: Guarded, image: bytes) -> None:
    """A good controller takes the plant where random outputs never do."""
    count = min(max(ENOUGH_CONTROLLER_STEPS // plant.steps, 1), MOST_CONTROLLER_CASES, plant.problem.cases)
    _compare(plant, [([program_driver(image) for _ in range(count)], MOST_CONTROLLER_STEPS)])


def _compare(plant: Guarded, batches: Sequence[tuple[Sequence[Driver], int]]) -> None:
    comparison = Comparison(plant, np.random.default_rng(SEED))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for drivers, most_steps in batches:
            comparison.run(drivers, most_steps)
