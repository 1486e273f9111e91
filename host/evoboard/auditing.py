"""`audit`: from a problem and a program to a verdict."""

import contextlib
import json
from dataclasses import replace

from evoboard.audits.auditor import Auditor
from evoboard.audits.result import Audit
from evoboard.baseline.remembered import cache_file, usual_baseline
from evoboard.compiling import ProblemLike, as_problem
from evoboard.controller import Controller
from evoboard.json_text import to_json
from evoboard.loading import ProgramLike, load_controller
from evoboard_sim.command_scope import one_command
from evoboard_sim.io.files import write_atomically
from evoboard_sim.simulation import Simulation, simulation_of


@one_command()
def audit(problem: ProblemLike, program: ProgramLike, *, workers: int | None = None) -> Audit:
    """Try a controller outside its training cases, beside the baseline. See `passed`, or print it."""
    problem = as_problem(problem)
    controller = load_controller(program, problem)
    simulation = simulation_of(problem, workers)
    auditor = auditor_for(simulation)
    own = auditor.audit(controller, beside_baseline=False)
    return own if own.exemption else replace(own, baseline=_baseline_audit(simulation, auditor))


def auditor_for(simulation: Simulation) -> Auditor:
    return Auditor(simulation, lambda: _baseline(simulation))


def _baseline(simulation: Simulation) -> Controller | None:
    found = usual_baseline(simulation)
    return found.controller if found.beats_doing_nothing else None


def _baseline_audit(simulation: Simulation, auditor: Auditor) -> Audit | None:
    path = cache_file(simulation, "json")
    if path:
        with contextlib.suppress(OSError, ValueError):
            return Audit.from_dict(json.loads(path.read_bytes()))
    if not auditor.baseline:
        return None
    found = auditor.audit(auditor.baseline, beside_baseline=False)
    if path:
        write_atomically(path, to_json(found.to_dict()).encode())
    return found
