"""What is known of a finished search, whether from its folder or from its `Result`."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evoboard.compiling import ProblemLike
from evoboard.controller import Controller
from evoboard.json_text import to_json
from evoboard.loading import BEST_FILE, load_controller
from evoboard.reports.curves import Row, by_island, read_statistics
from evoboard.runs.result import Result
from evoboard.runs.store.folder import MAX_RESULT_BYTES, PLAN_FILE, RESULT_FILE, STATISTICS_FILE, RunFolder
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import read_text
from evoboard_sim.problem import Problem
from evoboard_sim.problems import load_problem, parameters_of, source_of


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """For work on what was read from a file that anyone may have edited."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise EvoboardError(f"{path} is damaged ({error!r}); restore it, or repeat the run") from error


def read_fields(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise EvoboardError(
            f"the run in {path.parent} has not ended; wait for it, or finish it with --resume"
        )
    with blaming(path):
        return dict(json.loads(read_text(path, MAX_RESULT_BYTES)))


@dataclass(frozen=True)
class Origin:
    """The problem that a run was made on, as its folder names it."""

    source: str
    parameters: Mapping[str, Any]

    def load(self, controller: Controller, given: ProblemLike | None) -> tuple[Problem[Any] | None, str]:
        """The problem; or why there is none, unless the user gave one, which must then fit."""
        try:
            is_loaded = isinstance(given, Problem)
            problem: Any = given if is_loaded else load_problem(str(given or self.source), **self.parameters)
            load_controller(controller, problem)
        except EvoboardError as error:
            if given:
                raise
            return None, f"the run's problem cannot be used ({error}). Say where it is with --problem."
        return problem, ""


@dataclass(frozen=True)
class Run:
    controller: Controller
    fields: Mapping[str, Any]
    """As in result.json."""
    islands: Sequence[Sequence[Row]]
    origin: Origin
    ports: Sequence[str] = ()

    @classmethod
    def of(cls, result: Result) -> Self:
        fields = json.loads(to_json(result.to_dict()))
        origin = Origin(source_of(result.problem), parameters_of(result.problem))
        return cls(result.controller, fields, by_island(result.statistics), origin)

    @classmethod
    def read(cls, path: Path) -> Self:
        if not (path / PLAN_FILE).is_file():
            raise EvoboardError(f"{path} is not a run folder; give one that `evoboard evolve` wrote")
        plan, fields = RunFolder(path).read_plan(), read_fields(path / RESULT_FILE)
        controller, islands = Controller.load(path / BEST_FILE), read_statistics(path / STATISTICS_FILE)
        if controller.program != fields.get("program"):
            raise EvoboardError(
                f"{path / BEST_FILE} is not this run's result; restore it with --resume --force"
            )
        return cls(controller, fields, islands, Origin(plan.problem, plan.parameters), plan.ports)
