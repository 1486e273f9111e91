"""Holds a board to the simulator, on the reference controllers of the built-in problems."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evoboard.board.lockstep import Lockstep
from evoboard.board.runtime.install import use_runtime
from evoboard.board.transport.connection import PortLike, open_board
from evoboard.loading import load_controller
from evoboard_sim.evaluator import Images
from evoboard_sim.problems import load_problem, problem_names
from evoboard_sim.simulation import Simulation, simulation_of, steppable

# A step takes a round trip, so these keep the test to some seconds on a real link.
MAX_CASES = 4
MAX_STEPS = 600
MAX_PROBLEMS = 4


@dataclass(frozen=True)
class Check:
    """Whether the board matched the simulator on one problem."""

    problem: str
    steps: int
    is_equal: bool


@dataclass(frozen=True)
class SelfTest:
    """What `board selftest` found."""

    interpreter: str
    checks: list[Check]
    frames_resent: int

    @property
    def passed(self) -> bool:
        return all(check.is_equal for check in self.checks)


def self_test(port: PortLike) -> SelfTest:
    checks, resent = [], 0
    with open_board(port) as board:
        use_runtime(board)
        interpreter = board.exec("from evoboard_vm import engine\nprint(engine.INTERPRETER)").strip()
        for name, simulation, image in itertools.islice(_references(), MAX_PROBLEMS):
            images = Images.of([image])
            cases = simulation.cases(0)[:MAX_CASES]
            lockstep = Lockstep(steppable(simulation), [board])
            found = lockstep.evaluate(images, cases)
            expected = simulation.evaluate(images, cases)
            is_equal = all(map(np.array_equal, vars(found).values(), vars(expected).values()))
            checks.append(Check(name, int(found.steps.sum()), is_equal))
            resent += lockstep.shares[0].link.resent
    return SelfTest(interpreter, checks, resent)


def _references() -> Iterator[tuple[str, Simulation, bytes]]:
    for name in problem_names():
        problem = load_problem(name)
        if problem.reference and problem.steps <= MAX_STEPS:
            yield name, simulation_of(problem, 1), load_controller(problem.reference, problem).image
