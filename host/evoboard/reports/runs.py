"""What is known of a finished search, whether from its folder or from its `Result`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evoboard.compiling import ProblemLike, as_problem
from evoboard.controller import Controller
from evoboard.json_text import to_json
from evoboard.loading import load_controller
from evoboard.reports.curves import Row, by_island, read_statistics
from evoboard.run_files import BEST_FILE
from evoboard.runs.games.coevolution import Coevolution
from evoboard.runs.result import Result
from evoboard.runs.store.origin import Origin
from evoboard.runs.store.simulated import SimulationFolder
from evoboard_sim.errors import EvoboardError
from evoboard_sim.problem import Problem


def problem_for(
    origin: Origin, controller: Controller, given: ProblemLike | None
) -> tuple[Problem[Any] | None, str]:
    """The run's problem; or why there is none, unless the user gave one, which must then fit."""
    try:
        problem = origin.load(given) if isinstance(given, str | Path | None) else as_problem(given)
        load_controller(controller, problem)
    except EvoboardError as error:
        if given:
            raise
        return None, f"the run's problem cannot be used ({error}). Say where it is with --problem."
    return problem, ""


def own_controller(folder: Path, result: Mapping[str, Any]) -> Controller:
    controller = Controller.load(folder / BEST_FILE)
    if not controller.was_recorded_as(result.get("program", controller.program)):
        raise EvoboardError(
            f"{folder / BEST_FILE} is not this run's result; restore it with --resume --force"
        )
    return controller


@dataclass(frozen=True)
class Run:
    """A finished search or co-evolution in the simulator, as a report needs it."""

    controller: Controller
    fields: Mapping[str, Any]
    """As in result.json."""
    islands: Sequence[Sequence[Row]]
    origin: Origin
    ports: Sequence[str] = ()
    folder: Path | None = None

    @classmethod
    def of(cls, result: Result | Coevolution) -> Self:
        fields = json.loads(to_json(result.to_dict()))
        islands = by_island(result.statistics) if isinstance(result, Result) else []
        return cls(result.controller, fields, islands, Origin.of(result.problem))

    @classmethod
    def read(cls, path: Path) -> Self:
        folder = SimulationFolder(path)
        if not folder.has_plan:
            raise EvoboardError(f"{path} is not a run folder; give one that `evoboard evolve` wrote")
        plan, fields = folder.read_plan(), folder.read_result()
        islands = read_statistics(folder.table.path)
        return cls(own_controller(path, fields), fields, islands, plan.origin, plan.ports, path)
