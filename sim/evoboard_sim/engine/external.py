"""Problems that run in a simulator of their own, because their plant is not ours to compile."""

import copy
import uuid
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from types import MappingProxyType
from typing import Any, NoReturn, Self

import numpy as np

from evoboard_sim.engine.episode import Episode, RunningImage
from evoboard_sim.engine.external_trials import PhasedImage
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.engine.plant import MAX_CASES
from evoboard_sim.engine.recording import Recording, frame_ticks
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import COST, Images, Integers, Scores, Words, worst_outcomes
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem
from evoboard_vm import fixed


def cannot_be_stepped(problem: Problem[Any]) -> EvoboardError:
    return EvoboardError(
        f"{problem.name} runs only in its own simulator, on this computer; "
        "for boards and rigs use a built-in problem or a problem file"
    )


class ExternalProblem(Problem[Any]):
    """A problem with sensors, actuators and `play`. Episodes are slow, so the default search uses fewer."""

    default_settings = MappingProxyType(
        {"population": 50, "cases": 8, "validation_cases": 30, "test_cases": 100, "patience": 1000}
    )
    cases = 100
    unstated_period = 1.0
    """What controllers and runs have that were made without the simulator's own period."""

    @abstractmethod
    def play(self, episodes: Iterable[Episode]) -> None:
        """Run each episode to its end, `steps` steps at most, before taking the next."""

    def with_unstated_period(self) -> Self:
        """The period only shapes how programs compile, so their episodes stay the same."""
        problem = copy.copy(self)
        problem.period = self.unstated_period
        return problem

    def start(self, *_: Any) -> NoReturn:
        raise cannot_be_stepped(self)

    sense = cost = start


class ExternalSimulation:
    """The `Simulation` of an `ExternalProblem`. A case is a seed."""

    plant = None

    def __init__(self, problem: ExternalProblem, interface: Interface | None = None) -> None:
        self.problem = problem
        self._interface = interface or problem.interface
        # Nothing shows whether two outside simulators are alike.
        self._identity = uuid.uuid4().hex

    def cases(self, seed: int | np.random.SeedSequence, count: int | None = None) -> Integers:
        count = self.problem.cases if count is None else count
        if not 1 <= count <= MAX_CASES:
            raise EvoboardError(f"the number of cases must be between 1 and {MAX_CASES:,}, not {count}")
        return np.random.default_rng(seed).integers(1 << 31, size=(count, 1))

    def evaluate(self, images: Images, cases: Integers) -> Scores:
        outcomes = worst_outcomes(images.total, len(cases))

        def episodes() -> Iterator[Episode]:
            for index, rows in enumerate(outcomes):
                if image := images.image(index):
                    controller = RunningImage(image, self._interface)
                    for seed, outcome in zip(cases[:, 0].tolist(), rows, strict=True):
                        yield Episode(controller, seed, outcome)

        self.problem.play(episodes())
        return Scores.from_outcomes(outcomes)

    def record(self, image: bytes, case: Integers, most_frames: int) -> Recording:
        """Its states are the readings, by the sensors' names."""
        tape: list[Words] = []
        outcome = worst_outcomes(1, 1)[0, 0]
        self.problem.play([Episode(RunningImage(image, self._interface), int(case[0]), outcome, tape)])
        wires = np.array(tape)
        ticks = frame_ticks(len(wires) - 1, most_frames)
        sensors = self._interface.sensors
        readings = [wires[ticks, at] * (sensor.scale / fixed.ONE) for at, sensor in enumerate(sensors)]
        states = np.rec.fromarrays(readings, [(sensor.name, float) for sensor in sensors])
        least = np.minimum.reduceat(wires, ticks)
        most = np.maximum.reduceat(wires, ticks)
        return Recording(ticks, states, wires[ticks], least, most, outcome)

    def run_trial(self, case: Integers, phases: Sequence[Phase]) -> list[Trace]:
        controller = PhasedImage(phases, self._interface)
        # The spare step tells a case that ended from one that ran out of steps.
        longer = self.problem.lasting(sum(each.steps for each in phases) + 1)
        outcome = worst_outcomes(1, 1)[0, 0]
        longer.play([Episode(controller, int(case[0]), outcome)])
        traces = controller.traces()
        traces[-1].costs[-1] = outcome[COST]
        return traces

    def digest(self, cases: Integers) -> str:
        return self._identity + cases.tobytes().hex()

    def report_failures(self) -> None:
        """Its errors are raised as they happen."""

    def check_controller(self, image: bytes) -> None:
        """It runs as plain Python, so there is nothing to hold it to."""
