"""The one way to a problem's plant, whether we compile it or another simulator runs it."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from evoboard_sim.command_scope import once_per_command
from evoboard_sim.engine.external import ExternalProblem, ExternalSimulation, cannot_be_stepped
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.recording import Recording
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.evaluator import Evaluator, Integers
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem


@runtime_checkable
class Simulation(Evaluator, Protocol):
    """A problem that is ready to run. Its setpoints and what counts as failure are `problem.control_task`."""

    @property
    def problem(self) -> Problem[Any]: ...

    @property
    def plant(self) -> Plant | None:
        """The compiled plant, which can also be stepped from outside; None for an outside simulator."""

    def cases(self, seed: int | np.random.SeedSequence, count: int | None = None) -> Integers:
        """Draw cases, a row each. Only the simulation that drew them knows what a row means."""

    def record(self, image: bytes, case: Integers, most_frames: int) -> Recording:
        """Run one case, and keep its course for a replay."""

    def run_trial(self, case: Integers, phases: Sequence[Phase]) -> list[Trace]:
        """A trace per phase, until the case ends. Only a compiled plant can be held or given setpoints."""

    def digest(self, cases: Integers) -> str:
        """Equal digests promise equal scores."""

    def report_failures(self) -> None:
        """Warn of each error that has failed cases since this was last called."""

    def check_controller(self, image: bytes) -> None:
        """Raise if the simulation is not true to the problem where this controller takes it."""


def simulation_of(
    problem: Problem[Any], workers: int | None = None, *, interface: Interface | None = None
) -> Simulation:
    """`interface` gives other ranges outside which readings are counted."""
    if isinstance(problem, ExternalProblem):
        return ExternalSimulation(problem, interface)
    # Holding the problem keeps its id from going to another.
    _, plant = once_per_command((id(problem), interface), lambda: (problem, Plant(problem, interface)))
    return Simulator(plant.with_no_failures(), workers)


def compiled(simulation: Simulation) -> Plant:
    """For work that steps the plant itself, such as lockstep with a board."""
    if simulation.plant is None:
        raise cannot_be_stepped(simulation.problem)
    return simulation.plant
