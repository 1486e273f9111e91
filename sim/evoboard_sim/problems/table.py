import contextlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evoboard_sim.curve import Curve
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.tables import DataTable, read_table

LEAST_ROWS, MOST_ROWS = 3, 100_000


@dataclass
class Table(Curve):
    """Fit a formula to a column of your CSV file. `evoboard fit` has a search of its own for that.

    Source: the table in `file`.
    Sensors: the columns listed in `inputs`; by default, all other columns of numbers that change.
    Actions: the column `target`; by default, the last column of numbers.
    Score: the sum of absolute errors, though the search minimises their squares. With a `tolerance`, a hit
    is an error within it, and the search stops when every row is a hit.
    Start: every row, in a fixed shuffled order, so that any run of cases is a fair sample.
    End: after one evaluation.
    """

    file: str = ""
    target: str = ""
    inputs: tuple[str, ...] = ()
    tolerance: float | None = None
    period: float = 1.0

    def __post_init__(self) -> None:
        if not self.file:
            raise EvoboardError("table needs a CSV file; add --set file=FILE")
        if self.tolerance is not None and self.tolerance < 0:
            raise EvoboardError(f"tolerance must be 0 or more, not {self.tolerance}")
        table = read_table(self.file, MOST_ROWS)
        inputs, (target,), self.notes = chosen_columns(
            table, [self.target] if self.target else [], self.inputs
        )
        order = np.random.default_rng(0).permutation(len(table.rows))
        headings: dict[str, str] = {}
        for heading in [*inputs, target]:
            headings[signal_name(heading, {*headings, *self.functions.split()})] = heading
        self.use_samples(
            {name: table.column(heading)[order] for name, heading in headings.items()},
            {name: table.unit(heading) for name, heading in headings.items()},
        )
        self.file = str(Path(self.file).resolve())


def chosen_columns(
    table: DataTable, targets: Sequence[str], inputs: Sequence[str]
) -> tuple[list[str], list[str], list[str]]:
    """The headings of the inputs and of the targets, those asked for or else the usual ones; and notes."""
    if len(table.rows) < LEAST_ROWS:
        raise EvoboardError(f"{table.path} has {len(table.rows):,} rows; give {LEAST_ROWS} to {MOST_ROWS:,}")
    measured = table.measured_names()
    if len(measured) > 2:
        measured = [name for name in measured if not table.is_index(name)]
    if not measured:
        raise EvoboardError(f"{table.path} has no column of numbers with a heading; name its columns")
    wanted = list(dict.fromkeys(table.names[table.index(name)] for name in targets or measured[-1:]))
    with _suggesting("--target", not targets):
        for name in wanted:
            table.column(name)
    with _suggesting("--input", not inputs):
        given = list(dict.fromkeys(table.names[table.index(name)] for name in inputs)) or [
            name for name in measured if name not in wanted and table.changes(name)
        ]
    if not given or {*wanted} & {*given}:
        raise EvoboardError(
            f"the inputs must be one or more columns of numbers other than {', '.join(wanted)}"
        )
    notes = list(table.notes)
    if not targets and wanted[0] != table.names[-1]:
        notes.append(f"{table.names[-1]} holds no numbers, so the target is {wanted[0]}.")
    return given, wanted, notes


@contextlib.contextmanager
def _suggesting(option: str, is_our_choice: bool) -> Iterator[None]:
    try:
        yield
    except EvoboardError as error:
        if not is_our_choice:
            raise
        raise EvoboardError(f"{error}, or choose other columns with {option}") from error


def signal_name(heading: str, taken: set[str]) -> str:
    letters = unicodedata.normalize("NFKD", heading.upper()).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Z0-9]+", "_", letters).strip("_")[:32]
    name = name if name[:1].isalpha() else f"X{name}"
    return next(
        each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if each not in taken
    )
