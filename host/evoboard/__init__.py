"""Evolve a controller on a PC, read it as a formula, run it on a MicroPython board."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evoboard.board.deploy.flash import flash as flash
    from evoboard.compiling import compile as compile
    from evoboard.controller import Controller as Controller
    from evoboard.export import export_controller as export_controller
    from evoboard.export.gym_policy import policy as policy
    from evoboard.loading import load_controller as load_controller
    from evoboard.reality.attendant import Attendant as Attendant
    from evoboard.reality.identify.identification import identify as identify
    from evoboard.reality.identify.identification import record as record
    from evoboard.reality.tune.tuning import evolve_on_machine as evolve_on_machine
    from evoboard.regression.fitting import fit as fit
    from evoboard.reports import plot_effort as plot_effort
    from evoboard.reports import report as report
    from evoboard.runs.demo import demo as demo
    from evoboard.runs.effort import effort as effort
    from evoboard.runs.evolution import evolve as evolve
    from evoboard.runs.games.coevolution import Coevolution as Coevolution
    from evoboard.runs.games.coevolution import coevolve as coevolve
    from evoboard.runs.result import Result as Result
    from evoboard.scoring import Score as Score
    from evoboard.scoring import score as score
    from evoboard.search.settings import Settings as Settings
    from evoboard.templates import new as new
    from evoboard.trees.views import disassemble as disassemble
    from evoboard.trees.views import formula as formula
    from evoboard_sim.errors import EvoboardError as EvoboardError
    from evoboard_sim.problems import load_problem as load_problem
    from evoboard_sim.problems import problem_names as problem_names

# Imported on first use, so that `evoboard --help` does not wait for Numba.
_HOMES = {
    "Controller": "evoboard.controller",
    "compile": "evoboard.compiling",
    "load_controller": "evoboard.loading",
    "score": "evoboard.scoring",
    "Score": "evoboard.scoring",
    "evolve": "evoboard.runs.evolution",
    "Result": "evoboard.runs.result",
    "Settings": "evoboard.search.settings",
    "effort": "evoboard.runs.effort",
    "plot_effort": "evoboard.reports",
    "report": "evoboard.reports",
    "fit": "evoboard.regression.fitting",
    "policy": "evoboard.export.gym_policy",
    "new": "evoboard.templates",
    "export_controller": "evoboard.export",
    "coevolve": "evoboard.runs.games.coevolution",
    "Coevolution": "evoboard.runs.games.coevolution",
    "Attendant": "evoboard.reality.attendant",
    "identify": "evoboard.reality.identify.identification",
    "record": "evoboard.reality.identify.identification",
    "evolve_on_machine": "evoboard.reality.tune.tuning",
    "demo": "evoboard.runs.demo",
    "flash": "evoboard.board.deploy.flash",
    "formula": "evoboard.trees.views",
    "disassemble": "evoboard.trees.views",
    "EvoboardError": "evoboard_sim.errors",
    "load_problem": "evoboard_sim.problems",
    "problem_names": "evoboard_sim.problems",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evoboard' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
