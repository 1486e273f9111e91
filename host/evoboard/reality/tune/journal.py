"""The record of a search on a real machine. It only grows, and it is all that a resumed search needs."""

import dataclasses
import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from evoboard.json_text import to_json
from evoboard.runs.store.folder import RunFolder, plan_fields
from evoboard.runs.store.provenance import Provenance
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import make_folder, read_bytes, read_text, write_atomically
from evoboard_sim.io.options import plain
from evoboard_sim.logs import Log

VERSION = 2
PLAN_FILE, TRIALS_FILE, LOGS_FOLDER = "machine.json", "trials.jsonl", "logs"
MAX_BYTES = 100_000_000

Purpose = Literal["start", "new", "repeat"]


@dataclass(frozen=True)
class MachinePlan:
    """What a search on a machine was asked to do."""

    problem: str
    parameters: dict[str, Any]
    provenance: Provenance
    seed: int
    settings: dict[str, Any]
    starts: list[str]
    """Empty until the search in the simulator has ended."""
    simulated_costs: Sequence[float] = ()
    """Of `starts`, to notice a change in the problem's data."""
    version: int = VERSION


@dataclass(frozen=True)
class Trial:
    """One episode of one controller on the machine, and how it went."""

    program: str
    purpose: Purpose
    cost: float | None = None
    """None if the rig tripped or the episode was cut short."""
    difficulty: float | None = None
    """The model's cost for one fixed controller, from this episode's start and with its setpoints."""
    trip: str = ""
    interruption: str = ""
    """Why it has no cost: the board was lost, the user pressed Ctrl-C, or the scoring failed."""
    worst_tick_us: int | None = None
    jitter_us: int | None = None
    overruns: int | None = None

    def __post_init__(self) -> None:
        costs = [each for each in (self.cost, self.difficulty) if each is not None]
        if not isinstance(self.program, str) or len(costs) == 1 or not all(map(math.isfinite, costs)):
            raise ValueError("a trial has a program, and either two finite costs or none")


class Journal:
    """The plan, trials and logs in the folder of a run on a machine."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.trials: list[Trial] = []
        self._whole_bytes = 0

    @property
    def exists(self) -> bool:
        return any((self.path / name).exists() for name in (PLAN_FILE, TRIALS_FILE))

    def require_free(self) -> None:
        if self.exists:
            raise EvoboardError(
                f"{self.path} already holds a run; add --resume to continue it, or use another --out"
            )
        if RunFolder(self.path).holds_a_run:
            raise EvoboardError(
                f"{self.path} holds a run in the simulator; give it as --start-from, and use another --out"
            )
        if any((self.path / LOGS_FOLDER).glob("[0-9][0-9][0-9][0-9].csv")):
            raise EvoboardError(f"{self.path / LOGS_FOLDER} holds numbered logs already; use another --out")

    def write_plan(self, plan: MachinePlan) -> None:
        write_atomically(
            self.path / PLAN_FILE, json.dumps(plain(dataclasses.asdict(plan)), indent=1).encode()
        )

    def read(self) -> MachinePlan:
        """Load the trials, and return the plan."""
        where = str(self.path / PLAN_FILE)
        try:
            fields = json.loads(read_text(self.path / PLAN_FILE, MAX_BYTES))
            if fields["version"] > VERSION:
                raise EvoboardError(
                    f"{where} has format version {fields['version']}, which needs a newer Evoboard"
                )
            plan = MachinePlan(**plan_fields(fields))
            for number, line in enumerate(self._whole_lines(), 1):
                where = f"{self.path / TRIALS_FILE}, line {number}"
                self.trials.append(Trial(**json.loads(line)))
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise EvoboardError(f"{where} is damaged ({error}); restore it, or use another --out") from error
        return plan

    def _whole_lines(self) -> list[bytes]:
        """A line with no end was cut off by a crash; the next trial takes its place."""
        path = self.path / TRIALS_FILE
        data = read_bytes(path, MAX_BYTES) if path.exists() else b""
        self._whole_bytes = data.rfind(b"\n") + 1
        return data[: self._whole_bytes].splitlines()

    def add(self, trial: Trial, log: Log | None = None) -> None:
        path = self.path / TRIALS_FILE
        line = f"{to_json(dataclasses.asdict(trial))}\n".encode()
        try:
            with path.open("ab") as file:
                file.truncate(self._whole_bytes)
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise EvoboardError(f"cannot write {path}: {error.strerror}; the run can be resumed") from error
        self._whole_bytes += len(line)
        self.trials.append(trial)
        if log:
            make_folder(self.path / LOGS_FOLDER)
            log.save_csv(self.log_file(len(self.trials)))

    def log_file(self, episode: int) -> Path:
        return self.path / LOGS_FOLDER / f"{episode:04}.csv"
