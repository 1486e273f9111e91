"""A run folder: what was asked, where the search stands, and what it found."""

import contextlib
import csv
import dataclasses
import io
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoboard.controller import Controller
from evoboard.json_text import to_json
from evoboard.loading import BEST_FILE
from evoboard.runs.result import Result
from evoboard.runs.store import checkpoint
from evoboard.runs.store.controller_files import ControllerFiles
from evoboard.runs.store.provenance import Provenance
from evoboard.search.loop import Search
from evoboard.search.statistics import Row
from evoboard.trees.language import Language
from evoboard.trees.notation import to_text
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import make_folder, read_text, write_atomically
from evoboard_sim.io.options import plain

VERSION = 2
MAX_RESULT_BYTES = 100_000_000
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
    provenance: Provenance
    seed: int
    preset: str
    settings: dict[str, Any]
    ports: Sequence[str] = ()
    """The boards that computed the controllers, if any did."""
    version: int = VERSION


def plan_fields(stored: dict[str, Any]) -> dict[str, Any]:
    """Of any format version. The digest of version 1 was of machine code, and tells nothing now."""
    fields = {name: value for name, value in stored.items() if name != "digest"}
    fields |= {name: dict(stored[name]) for name in ("parameters", "settings")}
    return fields | {"provenance": Provenance.from_dict(dict(stored.get("provenance", {})))}


class RunFolder:
    def __init__(self, path: Path | str, notify: Callable[[str], None] = lambda text: None) -> None:
        self.path = Path(path)
        self._controllers = ControllerFiles(notify)
        self._statistics_bytes = 0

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
        write_atomically(
            self.path / PLAN_FILE, json.dumps(plain(dataclasses.asdict(plan)), indent=1).encode()
        )

    def read_plan(self) -> Plan:
        path = self.path / PLAN_FILE
        try:
            fields = json.loads(read_text(path, 10_000_000))
            if fields["version"] > VERSION:
                raise EvoboardError(
                    f"{path} has format version {fields['version']}, which needs a newer Evoboard"
                )
            return Plan(**plan_fields(fields))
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
        front = search.front.programs
        programs = [to_text(language, front.program(at)) for at in range(front.total)]
        if not self.has_result:
            self._controllers.expect(self.path / BEST_FILE, programs)
        return search, notes["seconds"]

    def require_own_result(self, overwrite: bool) -> None:
        """Before a run goes on, which will replace its result."""
        if not self.has_result:
            return
        # Any damage only means that the files are set aside, and not replaced.
        with contextlib.suppress(EvoboardError, KeyError, TypeError, ValueError):
            fields = json.loads(read_text(self.path / RESULT_FILE, MAX_RESULT_BYTES))
            self._controllers.expect(self.path / BEST_FILE, [fields["program"]])
            for member in fields["front"]:
                self._controllers.expect(self._front_file(member["bytes"]), [member["program"]])
        self._controllers.require_own(self.path / BEST_FILE, overwrite)

    def forget_if_unused(self) -> None:
        """A run that failed before it saved anything must not be in the way of the next attempt."""
        if not any((self.path / name).exists() for name in (CHECKPOINT_FILE, STATISTICS_FILE, BEST_FILE)):
            (self.path / PLAN_FILE).unlink(missing_ok=True)

    def write_best(self, controller: Controller) -> None:
        self._controllers.save(self.path / BEST_FILE, controller)

    def write_result(self, result: Result) -> None:
        make_folder(self.path / FRONT_FOLDER)
        members = {self._front_file(len(each.controller.image)): each.controller for each in result.front}
        for path, controller in members.items():
            self._controllers.save(path, controller)
        # After a crash between the two, an earlier result.json would disown the new best.evb.
        (self.path / RESULT_FILE).unlink(missing_ok=True)
        self.write_best(result.controller)
        write_atomically(self.path / RESULT_FILE, to_json(result.to_dict(), indent=1).encode())
        for overtaken in set((self.path / FRONT_FOLDER).glob("*-bytes.evb")) - set(members):
            self._controllers.remove(overtaken)

    def _front_file(self, size: int) -> Path:
        return self.path / FRONT_FOLDER / f"{size}-bytes.evb"
