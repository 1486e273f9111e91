"""`audit`: from a problem and a program to a verdict."""

import contextlib
import hashlib
import json
from dataclasses import replace
from pathlib import Path

from evoboard.audits.auditor import Auditor
from evoboard.audits.result import Audit
from evoboard.baseline import best_attempt
from evoboard.compiling import ProblemLike, as_problem
from evoboard.controller import Controller
from evoboard.json_text import to_json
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
    simulation = simulation_of(problem, workers)
    auditor = auditor_for(simulation)
    own = auditor.audit(controller, beside_baseline=False)
    return own if own.exemption else replace(own, baseline=_baseline_audit(simulation, auditor))


def auditor_for(simulation: Simulation) -> Auditor:
    return Auditor(simulation, lambda: _baseline(simulation))


def _baseline(simulation: Simulation) -> Controller | None:
    path = _cache_file(simulation, "evb")
    if path:
        with contextlib.suppress(EvoboardError):
            return Controller.load(path)
    found = best_attempt(simulation)
    if not found.cost < found.idle_cost:
        return None
    if path:
        write_atomically(path, found.controller.to_bytes())
    return found.controller


def _baseline_audit(simulation: Simulation, auditor: Auditor) -> Audit | None:
    path = _cache_file(simulation, "json")
    if path:
        with contextlib.suppress(OSError, ValueError):
            return Audit.from_dict(json.loads(path.read_bytes()))
    if not auditor.baseline:
        return None
    found = auditor.audit(auditor.baseline, beside_baseline=False)
    if path:
        write_atomically(path, to_json(found.to_dict()).encode())
    return found


def _cache_file(simulation: Simulation, suffix: str) -> Path | None:
    """A baseline takes longer to design than an audit to run, and depends only on the compiled plant."""
    if not simulation.plant:
        return None
    problem = simulation.problem
    plant = simulation.digest(simulation.cases(stream(0, TRAINING)))
    facts = (
        plant,
        problem.name,
        problem.interface,
        problem.control_task,
        problem.reference,
        source_digest(__name__),
    )
    return cache_folder("baselines") / f"{hashlib.sha256(repr(facts).encode()).hexdigest()[:40]}.{suffix}"
