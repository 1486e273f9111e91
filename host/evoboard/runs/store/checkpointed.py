"""The folder of a run that goes on from checkpoints, and the pace at which it writes them."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from evoboard.runs.store import checkpoint
from evoboard.runs.store.appending import GrowingFile
from evoboard.runs.store.checkpoint import Checkpoint
from evoboard.runs.store.folder import PlanType, RunFolder
from evoboard.trees.language import Language
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import write_atomically

CHECKPOINT_FILE = "checkpoint.npz"
CHECKPOINT_SECONDS = 2.0
MOST_TIME_SAVING = 0.05


class CheckpointedFolder(RunFolder[PlanType]):
    """It adds a checkpoint, and a table that gets a row for each generation."""

    table_file: str

    @cached_property
    def table(self) -> GrowingFile:
        return GrowingFile(self.path / self.table_file)

    def save(self, state: Checkpoint, language: Language, rows: Sequence[Mapping[str, Any]]) -> None:
        """The checkpoint says how much of the table is its own, so a crash in between does no harm."""
        self.table.append_rows(rows)
        state.notes["statistics_bytes"] = self.table.length
        write_atomically(self.path / CHECKPOINT_FILE, checkpoint.dump(state, language))

    def load(self, language: Language) -> Checkpoint | None:
        """None if the run did not get as far as a checkpoint."""
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return None
        try:
            state = checkpoint.load(path.read_bytes(), language)
        except (EvoboardError, OSError) as error:
            raise EvoboardError(
                f"cannot resume from {path}: {error}; delete it to replay from the start"
            ) from error
        self.table.length = state.notes["statistics_bytes"]
        return state


@contextlib.contextmanager
def writing(
    folder: CheckpointedFolder[PlanType] | None, resume: bool, overwrite: bool
) -> Iterator[PlanType | None]:
    """For a run that may have no folder. One that fails before it saves is not in the way of the next."""
    if folder is None:
        if resume:
            raise EvoboardError("--resume needs the run's folder; give it with --out")
        yield None
        return
    with folder.writing(resume, overwrite) as earlier:
        try:
            yield earlier
        finally:
            if not earlier and not folder.first_output():
                (folder.path / folder.plan_file).unlink(missing_ok=True)


class RunClock:
    """Counts a run's seconds over all its sittings, and has it saved often but cheaply."""

    def __init__(self, clock: Callable[[], float], seconds: float) -> None:
        self._clock = clock
        self._started = clock() - seconds
        self._next_save = seconds + CHECKPOINT_SECONDS

    @property
    def seconds(self) -> float:
        return self._clock() - self._started

    def save_if_due(self, save: Callable[[], None]) -> None:
        if (before := self.seconds) >= self._next_save:
            save()
            self._next_save = before + max(CHECKPOINT_SECONDS, (self.seconds - before) / MOST_TIME_SAVING)
