"""Which problem a run was made on, and where its files are once they have moved with the run's folder."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from evoboard.compiling import ProblemLike, as_problem
from evoboard_sim.engine.external import ExternalProblem
from evoboard_sim.errors import EvoboardError
from evoboard_sim.problem import Problem
from evoboard_sim.problems import load_problem, parameters_of, parameters_to_store, source_of

NEARBY = (".", "..", "../..")
"""Seen from a run folder, where the files of a plan that lists no places are looked for."""


@dataclass(frozen=True)
class Origin:
    """A problem as a plan names it: a built-in name or a file, and its parameters."""

    problem: str
    parameters: Mapping[str, Any]
    moves: Mapping[str, str] = field(default_factory=dict)
    """Where the files named in those two are now."""

    @classmethod
    def of(cls, problem: Problem[Any]) -> Self:
        return cls(source_of(problem), parameters_to_store(problem))

    def to_dict(self, folder: Path) -> dict[str, Any]:
        """Each file is placed from the folder, in case both move, and absolutely, in case only one does."""
        places = {}
        for name in filter(os.path.isfile, _file_names([self.problem, *self.parameters.values()])):
            path = Path(name).resolve()
            places[name] = [str(path)]
            with contextlib.suppress(ValueError):  # On Windows, no relative path leads to another drive.
                places[name].insert(0, Path(os.path.relpath(path, folder.resolve())).as_posix())
        return {"problem": self.problem, "parameters": self.parameters, "places": places}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], folder: Path) -> Self:
        problem, parameters = stored["problem"], dict(stored["parameters"])
        names = _file_names([problem, *parameters.values()])
        moves = {}
        for name, places in dict(stored.get("places", {name: _guesses(name) for name in names})).items():
            found = next(filter(os.path.isfile, (folder / place for place in places)), None)
            if found and found.resolve() != Path(name).resolve():
                moves[name] = str(found.resolve())
        return cls(problem, parameters, moves)

    def load(self, source: Path | str | None = None) -> Problem[Any]:
        """The problem, or the one in `source`, with the run's parameters."""
        source = source or self.moves.get(self.problem, self.problem)
        moved = {
            name: _renamed(value, lambda text: self.moves.get(text, text))
            for name, value in self.parameters.items()
        }
        if moved != self.parameters:
            # A problem that finds its data beside its own file may refuse a whole path.
            with contextlib.suppress(EvoboardError):
                return load_problem(source, **moved)
        return load_problem(source, **self.parameters)

    def resumed(self, given: ProblemLike) -> Problem[Any]:
        """Given by name, the problem takes the parameters that the run began with. Others are refused."""
        given = given if isinstance(given, str | Path) else as_problem(given)
        require_same({"problem": _last_part(self.problem)}, {"problem": _last_part(source_of(given))})
        problem = as_problem(given) if isinstance(given, Problem) else self.load(given)
        parameters = parameters_of(problem)
        # Files may lie elsewhere. The run's scores show whether they hold the same data.
        was, now = (
            {name: _renamed(value, _last_part) for name, value in each.items()}
            for each in (self.parameters, parameters)
        )
        require_same(now | was, now)
        if isinstance(problem, ExternalProblem) and "period" in parameters.keys() - self.parameters:
            return problem.with_unstated_period()
        return problem


def require_same(before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Of all that is given `now` to a resumed run."""
    for name, value in now.items():
        if (was := before.get(name)) != value:
            raise EvoboardError(
                f"the run began with {name} {was}, not {value}; resume it unchanged, or use another --out"
            )


def _last_part(text: str) -> str:
    """Of a file's path, whichever system wrote it; other text is kept."""
    path = PureWindowsPath(text)
    return path.name if path.suffix else text


def _file_names(value: Any) -> Iterator[str]:
    """All that could name a file in a parameter's value, which may be a list, or text with commas."""
    if isinstance(value, list):
        for each in value:
            yield from _file_names(each)
    elif isinstance(value, str):
        yield from (text for text in (value, *value.split(",")) if PureWindowsPath(text).suffix)


def _renamed(value: Any, rename: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_renamed(each, rename) for each in value]
    if not isinstance(value, str):
        return value
    parts = [rename(each) for each in value.split(",")]
    is_list = all(PureWindowsPath(each).suffix for each in parts) or rename(value) == value
    return ",".join(parts) if is_list else rename(value)


def _guesses(name: str) -> list[Path]:
    """Where it was; else ever shorter ends of its path, near the folder."""
    parts = PureWindowsPath(name).parts
    ends = [Path(near, *parts[at:]) for at in range(len(parts)) for near in NEARBY]
    return [Path(name).absolute(), *ends]
