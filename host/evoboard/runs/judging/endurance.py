"""Finds controllers that work only for as long as a training case, such as one that integrates time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evoboard.controller import Controller
from evoboard.seeds import VALIDATION, stream
from evoboard_sim.engine.plant import MAX_STEPS, Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.evaluator import Flags, Floats, Images
from evoboard_sim.machines import Machine

TIMES_LONGER = 100
CASES = 16
TOLERATED_RISE = 1.5


class Endurance:
    """Tries controllers on cases that last far longer than those of training."""

    def __init__(self, machine: Machine[Any], seed: int, workers: int | None = None) -> None:
        plant = Plant(machine.lasting(min(TIMES_LONGER * machine.steps, MAX_STEPS)))
        self._simulator, self._cases = Simulator(plant, workers), plant.cases(stream(seed, VALIDATION), CASES)

    def passes(self, controllers: Sequence[Controller], usual_case_costs: Floats) -> Flags:
        """Whether each controller's typical long case costs about what its row of usual cases does."""
        images = Images.of([each.image for each in controllers])
        costs = self._simulator.evaluate(images, self._cases).case_costs
        lasts: Flags = np.median(costs, axis=1) <= TOLERATED_RISE * np.median(usual_case_costs, axis=1)
        return lasts


def endures(
    machine: Machine[Any],
    controllers: Sequence[Controller],
    usual_case_costs: Floats,
    seed: int,
    workers: int | None = None,
) -> Flags:
    return Endurance(machine, seed, workers).passes(controllers, usual_case_costs)
