"""The record of a search on a real machine. It only grows, and it is all that a resumed search needs."""

import dataclasses
import functools
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from evoboard.controller import upgraded
from evoboard.json_text import to_json
from evoboard.run_files import BEST_FILE, MACHINE_PLAN
from evoboard.runs.store.appending import GrowingFile
from evoboard.runs.store.folder import MAX_BYTES, RunFolder, blaming
from evoboard.runs.store.plan import Plan
from evoboard_sim.interface import Interface
from evoboard_sim.io.files import make_folder, read_bytes
from evoboard_sim.logs import Log

TRIALS_FILE, LOGS_FOLDER, SIMULATION_FOLDER = "trials.jsonl", "logs", "simulation"

Purpose = Literal["start", "new", "repeat"]


@dataclass(frozen=True)
class MachinePlan(Plan):
    """What a search on a machine was asked to do. Its settings are only those that were changed."""

    starts: list[str]
    """Empty until the search in the simulator has ended."""
    simulated_costs: Sequence[float] = ()
    """Of `starts`, to notice a change in the problem's data."""

    def upgraded(self, interface: Interface) -> Self:
        starts = [upgraded(each, interface) for each in self.starts] if self.version == 1 else self.starts
        return dataclasses.replace(super().upgraded(interface), starts=starts)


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
    in_own_units: bool = True
    """Version 0.1.0 journalled programs in the machine's units."""

    def __post_init__(self) -> None:
        costs = [each for each in (self.cost, self.difficulty) if each is not None]
        if not isinstance(self.program, str) or len(costs) == 1 or not all(map(math.isfinite, costs)):
            raise ValueError("a trial has a program, and either two finite costs or none")


class Journal(RunFolder[MachinePlan]):
    """The folder of a run on a machine. It adds the trials, and a log of each."""

    plan_type = MachinePlan
    plan_file = MACHINE_PLAN
    result_file = "machine-result.json"
    other_files = (TRIALS_FILE, f"{LOGS_FOLDER}/[0-9][0-9][0-9][0-9].csv")

    def __init__(self, path: Path | str, notify: Callable[[str], None] = lambda text: None) -> None:
        super().__init__(path, notify)
        self.trials: list[Trial] = []
        self._lines = GrowingFile(self.path / TRIALS_FILE)

    def read_trials(self) -> list[Trial]:
        """A line with no end was cut off by a crash; the next trial takes its place."""
        path = self._lines.path
        data = read_bytes(path, MAX_BYTES) if path.exists() else b""
        self._lines.length = data.rfind(b"\n") + 1
        self.trials = []
        for number, line in enumerate(data[: self._lines.length].splitlines(), 1):
            with blaming(f"{path}, line {number}"):
                self.trials.append(Trial(**{"in_own_units": False, **json.loads(line)}))
        return self.trials

    def upgrade_trials(self, interface: Interface) -> list[Trial]:
        """Those that were read, with their programs in the signals' own units. The file stays as it is."""
        formula = functools.cache(lambda program: upgraded(program, interface))
        with blaming(self._lines.path):
            self.trials = [
                each
                if each.in_own_units
                else dataclasses.replace(each, program=formula(each.program), in_own_units=True)
                for each in self.trials
            ]
        return self.trials

    def _take_over(self, overwrite: bool) -> None:
        self.controllers.expect(self.path / BEST_FILE, [trial.program for trial in self.read_trials()])
        self.controllers.require_own(self.path / BEST_FILE, overwrite)

    def add(self, trial: Trial, log: Log | None = None) -> None:
        self._lines.append(f"{to_json(dataclasses.asdict(trial))}\n".encode())
        self.trials.append(trial)
        if log:
            make_folder(self.path / LOGS_FOLDER)
            log.save_csv(self.log_file(len(self.trials)))

    def log_file(self, episode: int) -> Path:
        return self.path / LOGS_FOLDER / f"{episode:04}.csv"
