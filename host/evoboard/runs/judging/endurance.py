"""Finds controllers that work only for as long as a training case, such as one that integrates time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evoboard.controller import Controller
from evoboard.seeds import VALIDATION, stream
from evoboard_sim.engine.plant import MAX_STEPS
from evoboard_sim.evaluator import Flags, Floats, Images
from evoboard_sim.problem import Problem
from evoboard_sim.simulation import simulation_of

TIMES_LONGER = 100
CASES = 16
TOLERATED_RISE = 0.5


class Endurance:
    """Tries controllers on cases that last far longer than those of training."""

    def __init__(self, problem: Problem[Any], seed: int, workers: int | None = None) -> None:
        steps = min(TIMES_LONGER * problem.steps, MAX_STEPS)
        self._simulation = simulation_of(problem, workers, steps=steps)
        self._cases = self._simulation.cases(stream(seed, VALIDATION), CASES)
        # A cost that is not a mean over time adds up as the case goes on.
        self._expected_growth = 1 if problem.control_task.is_continuing else steps / problem.steps

    def passes(self, controllers: Sequence[Controller], usual_case_costs: Floats) -> Flags:
        """Whether each controller's typical long case costs about what its row of usual cases does."""
        images = Images.of([each.image for each in controllers])
        costs = self._simulation.evaluate(images, self._cases).case_costs / self._expected_growth
        usual = np.median(usual_case_costs, axis=1)
        lasts: Flags = np.median(costs, axis=1) <= usual + TOLERATED_RISE * np.abs(usual)
        return lasts
