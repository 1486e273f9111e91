"""`audit`: from a problem and a program to a verdict."""

import contextlib
import hashlib

from evoboard.audits.auditor import Auditor
from evoboard.audits.result import Audit
from evoboard.baseline import best_attempt
from evoboard.compiling import ProblemLike, as_problem
from evoboard.controller import Controller
from evoboard.loading import ProgramLike, load_controller
from evoboard.seeds import TRAINING, stream
from evoboard_sim.command_scope import one_command
from evoboard_sim.engine.sources import source_digest
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.cache import cache_folder
from evoboard_sim.io.files import write_atomically
from evoboard_sim.simulation import Simulation, simulation_of


@one_command()
def audit(problem: ProblemLike, program: ProgramLike, *, workers: int | None = None) -> Audit:
    """Try a controller outside its training cases, beside the baseline. See `passed`, or print it."""
    problem = as_problem(problem)
    controller = load_controller(program, problem)
    return auditor_for(simulation_of(problem, workers)).audit(controller)


def auditor_for(simulation: Simulation) -> Auditor:
    return Auditor(simulation, lambda: _remembered_baseline(simulation))


def _remembered_baseline(simulation: Simulation) -> Controller | None:
    """Designing it takes longer than an audit, and gives the same each time, so it is kept on disk."""
    problem = simulation.problem
    if not simulation.plant:
        return _baseline(simulation)
    cases = simulation.cases(stream(0, TRAINING))
    facts = (
        simulation.digest(cases),
        problem.name,
        problem.interface,
        problem.control_task,
        problem.constants,
    )
    key = hashlib.sha256(repr((facts, source_digest(__name__))).encode()).hexdigest()[:40]
    path = cache_folder("baselines") / f"{key}.evb"
    with contextlib.suppress(EvoboardError):
        return Controller.load(path)
    if controller := _baseline(simulation):
        write_atomically(path, controller.to_bytes())
    return controller


def _baseline(simulation: Simulation) -> Controller | None:
    found = best_attempt(simulation)
    return found.controller if found.cost < found.idle_cost else None
