"""The seam for a problem that runs its own episodes, because its plant is not ours to compile."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any, NoReturn, Self

import numpy as np

from evoboard_sim.engine.plant import MAX_CASES, Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Evaluator, Floats, Images, Integers, Scores
from evoboard_sim.problem import Problem


class ExternalProblem(Problem[Any]):
    """A case is a seed. Episodes are slow, so the default search uses fewer of them."""

    default_settings = MappingProxyType(
        {"population": 50, "cases": 8, "validation_cases": 30, "test_cases": 100, "patience": 1000}
    )
    cases = 100
    unstated_period = 1.0
    """What controllers and runs have that were made without the simulator's own period."""

    @abstractmethod
    def play(self, images: Images, seeds: Sequence[int]) -> Floats:
        """Run every image from every seed, and fill in `worst_outcomes`."""

    def with_unstated_period(self) -> Self:
        """The period only shapes how programs compile, so their episodes stay the same."""
        problem = copy.copy(self)
        problem.period = self.unstated_period
        return problem

    def start(self, *_: Any) -> NoReturn:
        raise EvoboardError(
            f"{self.name} runs only in its own simulator, on this computer; "
            "for boards and rigs use a built-in problem or a problem file"
        )

    sense = cost = start


class ExternalPlant:
    """What a search needs of a `Plant`. It is its own `Evaluator`."""

    def __init__(self, problem: ExternalProblem) -> None:
        self.problem, self.interface = problem, problem.interface

    def cases(self, seed: int | np.random.SeedSequence, count: int | None = None) -> Integers:
        count = self.problem.cases if count is None else count
        if not 1 <= count <= MAX_CASES:
            raise EvoboardError(f"the number of cases must be between 1 and {MAX_CASES:,}, not {count}")
        return np.random.default_rng(seed).integers(1 << 31, size=(count, 1))

    def evaluate(self, images: Images, cases: Integers) -> Scores:
        return Scores.from_outcomes(self.problem.play(images, cases[:, 0].tolist()))

    def report_failures(self) -> None:
        """Its errors are raised as they happen."""

    def check_controller(self, image: bytes) -> None:
        """It runs as plain Python, so there is nothing to hold it to."""


AnyPlant = Plant | ExternalPlant


def plant_for(problem: Problem[Any]) -> AnyPlant:
    return ExternalPlant(problem) if isinstance(problem, ExternalProblem) else Plant(problem)


def simulator_for(plant: AnyPlant, workers: int | None = None) -> Evaluator:
    return plant if isinstance(plant, ExternalPlant) else Simulator(plant, workers)


def compiled(plant: AnyPlant) -> Plant:
    """For work that needs the compiled step, such as lockstep with a board."""
    return plant.problem.start() if isinstance(plant, ExternalPlant) else plant
