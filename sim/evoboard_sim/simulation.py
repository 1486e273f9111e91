"""The one way to a problem's plant, whether we compile it or another simulator runs it."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from evoboard_sim.command_scope import once_per_command
from evoboard_sim.engine.external import ExternalProblem
from evoboard_sim.engine.outside.endings import Ending, own_time_limit
from evoboard_sim.engine.outside.fallback import announce
from evoboard_sim.engine.outside.relayed_worlds import RelayedWorlds
from evoboard_sim.engine.outside.simulation import WorkerSimulation
from evoboard_sim.engine.outside.workers import Model
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.recent_plants import compiled_plant
from evoboard_sim.engine.recording import Recording
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.engine.worlds import Worlds
from evoboard_sim.evaluator import Evaluator, Integers
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem
from evoboard_sim.translator.faults import NotCompiled


@runtime_checkable
class Simulation(Evaluator, Protocol):
    """A problem that is ready to run. Its setpoints and what counts as failure are `problem.control_task`."""

    @property
    def problem(self) -> Problem[Any]: ...

    @property
    def plant(self) -> Plant | None:
        """The compiled plant; None where workers run plain Python or an outside simulator."""

    def cases(self, seed: int | np.random.SeedSequence, count: int | None = None) -> Integers:
        """Draw cases, a row each. Only the simulation that drew them knows what a row means."""

    def record(self, image: bytes, case: Integers, most_frames: int) -> Recording:
        """Run one case, and keep its course for a replay."""

    def run_trial(self, case: Integers, phases: Sequence[Phase]) -> list[Trace]:
        """A trace per phase, until the case ends. Only a problem that `has_state` can be given setpoints."""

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
    interface = interface or problem.interface
    # Holding the problem keeps its id from going to another.
    _, plant = once_per_command((id(problem), interface), lambda: (problem, _plant_of(problem, interface)))
    if isinstance(plant, Plant):
        return Simulator(plant.with_no_failures(), workers)
    return WorkerSimulation(problem, interface, plant, workers)


def _plant_of(problem: Problem[Any], interface: Interface) -> Plant | Model:
    if problem.plain_python or not has_state(problem):
        return Model(problem, interface)
    attributes = dict(vars(problem))
    try:
        return compiled_plant(problem, interface)
    except NotCompiled as refusal:
        problem.__dict__ = attributes  # Drawing samples may have set some.
        model = Model(problem, interface)
        announce(WorkerSimulation(problem, interface, model), refusal)
        return model


def steps_so_far(simulation: Simulation) -> int:
    """Those of this command, if the plant is not compiled. The others are too cheap to count."""
    return simulation.steps_so_far if isinstance(simulation, WorkerSimulation) else 0


def endings_of(simulation: Simulation, image: bytes, cases: Integers) -> list[Ending] | None:
    """None unless an outside simulator says why it ends an episode."""
    problem = simulation.problem
    is_told = isinstance(problem, ExternalProblem) and problem.tells_terminations
    return cast(WorkerSimulation, simulation).endings(image, cases) if is_told else None


def time_limit_of(simulation: Simulation, image: bytes, cases: Integers) -> int:
    """The steps of a whole case. Only a controller that lasts can show that a simulator allows fewer."""
    problem = simulation.problem
    may_keep_time = isinstance(problem, ExternalProblem) and problem.may_keep_time
    endings = endings_of(simulation, image, cases) if may_keep_time else None
    return own_time_limit(endings or ()) or problem.steps


def has_state(problem: Problem[Any]) -> bool:
    """Whether its plant can be looked into, given setpoints and linearised, be it compiled or not."""
    return not isinstance(problem, ExternalProblem)


def default_settings_of(problem: Problem[Any]) -> Mapping[str, object]:
    """A plant that turns out to run as plain Python gets the smaller search of an outside simulator."""
    is_built_in = type(problem).__module__.startswith("evoboard_sim.problems.")
    if is_built_in or not has_state(problem) or simulation_of(problem, 1).plant:
        return problem.default_settings
    smaller: dict[str, Any] = dict(ExternalProblem.default_settings)
    smaller["cases"] = min(smaller["cases"], problem.cases) if problem.varied else problem.cases
    return {**smaller, **problem.default_settings}


Steppable = Plant | WorkerSimulation


def steppable(simulation: Simulation) -> Steppable:
    """For work that steps the plant itself, such as lockstep with a board."""
    return simulation.plant or cast(WorkerSimulation, simulation)


def worlds_of(plant: Steppable, most_slots: int) -> Worlds | RelayedWorlds:
    return Worlds(plant, most_slots) if isinstance(plant, Plant) else plant.worlds(most_slots)
