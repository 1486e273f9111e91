"""`audit`: from a problem and a program to a verdict."""

from evoboard.audits.auditor import Auditor
from evoboard.audits.result import Audit
from evoboard.baseline import best_attempt
from evoboard.compiling import ProblemLike, as_problem
from evoboard.loading import ProgramLike, load_controller
from evoboard_sim.command_scope import one_command
from evoboard_sim.simulation import Simulation, simulation_of


@one_command()
def audit(problem: ProblemLike, program: ProgramLike, *, workers: int | None = None) -> Audit:
    """Try a controller outside its training cases, beside the baseline. See `passed`, or print it."""
    problem = as_problem(problem)
    controller = load_controller(program, problem)
    return auditor_for(simulation_of(problem, workers)).audit(controller)


def auditor_for(simulation: Simulation) -> Auditor:
    return Auditor(simulation, lambda: best_attempt(simulation).controller)
