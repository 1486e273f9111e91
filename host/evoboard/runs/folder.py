"""A run folder: what was asked, where the search stands, and what it found."""

import csv
import dataclasses
import io
import itertools
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evoboard.facts import to_json
from evoboard.programs import BEST_FILE
from evoboard.runs import checkpoint
from evoboard.runs.result import Result
from evoboard.runs.search import Search
from evoboard.search.statistics import Row
from evoboard.trees.language import Language
from evoboard_sim.errors import EvoboardError
from evoboard_sim.files import make_folder, read_text, write_atomically

VERSION = 1
PLAN_FILE, CHECKPOINT_FILE, STATISTICS_FILE, RESULT_FILE = (
    "run.json",
    "checkpoint.npz",
    "statistics.csv",
    "result.json",
)
FRONT_FOLDER = "front"
MACHINE_FILE = "machine.json"
"""Stands in place of the plan in a run on a real machine."""


@dataclass(frozen=True)
class Plan:
    """What a run was asked to do."""

    problem: str
    """A built-in name or a file."""
    parameters: dict[str, Any]
    digest: str
    seed: int
    preset: str
    settings: dict[str, Any]
    ports: Sequence[str] = ()
    """The boards that computed the controllers, if any did."""
    version: int = VERSION


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._statistics_bytes = 0

    @classmethod
    def next_free(cls, parent: Path, stem: str) -> Self:
        stem = stem.replace(":", "-").replace("/", "-")
        paths = (parent / f"{stem}-{number}" for number in itertools.count(1))
        return cls(next(path for path in paths if not path.exists()))

    @property
    def holds_a_run(self) -> bool:
        names = (
            PLAN_FILE,
            CHECKPOINT_FILE,
            STATISTICS_FILE,
            RESULT_FILE,
            BEST_FILE,
            FRONT_FOLDER,
            MACHINE_FILE,
        )
        return any((self.path / name).exists() for name in names)

    @property
    def has_result(self) -> bool:
        return (self.path / RESULT_FILE).exists()

    def write_plan(self, plan: Plan) -> None:
        make_folder(self.path)
        write_atomically(self.path / PLAN_FILE, json.dumps(dataclasses.asdict(plan), indent=1).encode())

    def read_plan(self) -> Plan:
        path = self.path / PLAN_FILE
        try:
            fields = json.loads(read_text(path, 10_000_000))
            if fields["version"] > VERSION:
                raise EvoboardError(
                    f"{path} has format version {fields['version']}, which needs a newer Evoboard"
                )
            return Plan(**fields | {name: dict(fields[name]) for name in ("parameters", "settings")})
        except (KeyError, TypeError, ValueError) as error:
            raise EvoboardError(f"{path} is damaged ({error}); restore it, or use another --out") from error

    def save(self, search: Search, language: Language, rows: Sequence[Row], seconds: float) -> None:
        """The checkpoint says how much of the statistics is its own, so a crash in between does no harm."""
        text = io.StringIO()
        if rows:
            writer = csv.DictWriter(text, list(rows[0]))
            if not self._statistics_bytes:
                writer.writeheader()
            writer.writerows(rows)
        path = self.path / STATISTICS_FILE
        try:
            with path.open("ab") as file:
                file.truncate(min(self._statistics_bytes, path.stat().st_size))
                file.write(text.getvalue().encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise EvoboardError(f"cannot write {path}: {error.strerror}; the run can be resumed") from error
        self._statistics_bytes = path.stat().st_size
        notes = {"statistics_bytes": self._statistics_bytes, "seconds": seconds}
        write_atomically(self.path / CHECKPOINT_FILE, checkpoint.dump(search, language, notes))

    def load(self, language: Language) -> tuple[Search, float] | None:
        """The search and the seconds spent on it, if it got as far as a checkpoint."""
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return None
        try:
            search, notes = checkpoint.load(path.read_bytes(), language)
        except (EvoboardError, OSError) as error:
            raise EvoboardError(
                f"cannot resume from {path}: {error}; delete it to replay from the start"
            ) from error
        self._statistics_bytes = notes["statistics_bytes"]
        return search, notes["seconds"]

    def write_result(self, result: Result) -> None:
        front = self.path / FRONT_FOLDER
        front.mkdir(exist_ok=True)
        members = {
            front / f"{len(each.controller.image)}-bytes.evb": each.controller for each in result.front
        }
        for path, controller in members.items():
            controller.save(path)
        result.controller.save(self.path / BEST_FILE)
        write_atomically(self.path / RESULT_FILE, to_json(result.facts(), indent=1).encode())
        for overtaken in set(front.glob("*-bytes.evb")) - set(members):
            overtaken.unlink()
