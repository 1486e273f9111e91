"""The baseline that stands beside every result. It takes seconds to design, so it is kept in the cache."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from evoboard.baseline.choosing import best_attempt
from evoboard.compiling import compile_text
from evoboard.controller import Controller
from evoboard.seeds import TRAINING, stream
from evoboard_sim.engine.sources import source_digest
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.cache import cache_folder
from evoboard_sim.io.files import write_atomically
from evoboard_sim.simulation import Simulation


class UsualBaseline(NamedTuple):
    controller: Controller
    caveat: str | None
    """Why it is not one to use, if it is not."""
    beats_doing_nothing: bool


def usual_baseline(simulation: Simulation) -> UsualBaseline:
    path = cache_file(simulation, "law")
    if path:
        with contextlib.suppress(OSError, ValueError, EvoboardError):
            program, caveat, beats_doing_nothing = json.loads(path.read_bytes())
            return UsualBaseline(compile_text(simulation.problem, program), caveat, beats_doing_nothing)
    found = best_attempt(simulation)
    facts = (found.caveat, found.cost < found.idle_cost)
    if path:
        write_atomically(path, json.dumps([found.controller.program, *facts]).encode())
    return UsualBaseline(found.controller, *facts)


def cache_file(simulation: Simulation, suffix: str) -> Path | None:
    """For what depends only on the compiled plant and its baseline. Nothing shows whether others changed."""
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
