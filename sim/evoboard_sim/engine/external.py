"""Problems that run in a simulator of their own, because their plant is not ours to compile."""

import copy
from abc import abstractmethod
from collections.abc import Iterable
from types import MappingProxyType
from typing import Any, NoReturn, Self

from evoboard_sim.engine.episode import Episode
from evoboard_sim.errors import EvoboardError
from evoboard_sim.problem import Problem


class ExternalProblem(Problem[Any]):
    """A problem with sensors, actuators and `play`. Episodes are slow, so the default search uses fewer."""

    default_settings = MappingProxyType(
        {"population": 50, "cases": 8, "validation_cases": 30, "test_cases": 100, "patience": 1000}
    )
    cases = 100
    unstated_period = 1.0
    """What controllers and runs have that were made without the simulator's own period."""

    tells_terminations = False
    """Whether `play` sets `has_terminated`."""
    may_keep_time = False
    """Whether the simulator may have a time limit of its own, below `steps`."""

    @abstractmethod
    def play(self, episodes: Iterable[Episode]) -> None:
        """Run each episode to its end, `steps` steps at most, before taking the next."""

    def with_unstated_period(self) -> Self:
        """The period only shapes how programs compile, so their episodes stay the same."""
        problem = copy.copy(self)
        problem.period = self.unstated_period
        return problem

    def start(self, *_: Any) -> NoReturn:
        raise EvoboardError(
            f"{self.name} keeps its state and its score in its own simulator, so it cannot score a real "
            "machine; for a rig, write a Machine that calls the model"
        )

    sense = cost = start
