"""Reads a table of numbers as spreadsheets and serial monitors save it, or says what is wrong with it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.io.files import read_text
from evoboard_sim.io.numerals import decimal_mark, looks_like_quantity, looks_numeric, to_number
from evoboard_sim.io.options import hint_at

MAX_BYTES = 20_000_000
SAMPLE_ROWS = 500
DELIMITERS = "\t;,| "
"""In order of precedence: a comma beside tabs or semicolons is part of a number."""
MONITOR_STAMP = re.compile(r"^\d\d:\d\d:\d\d\.\d+ -> ", re.MULTILINE)
NAME_AND_UNIT = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")
UNIT = re.compile(r"[(\[].*[)\]]|-?|%|([kcmuµ]?([smgNVA]|Hz|Pa)|rad|deg|°[CF]?|rpm)(/s\^?[2²]?)?")
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|average|mean):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class DataTable:
    """Cells stay text until their column is asked for, so columns of dates or remarks do no harm."""

    path: Path
    names: Sequence[str]
    units: Sequence[str]
    """From a heading such as `speed (m/s)`, or from a row of units under the headings."""
    numeric_names: Sequence[str]
    """The columns that hold mostly numbers."""
    rows: Sequence[Row]
    decimal_mark: str | None
    notes: Sequence[str]
    """Lines after the headings that were left out, and why. Show them to the user."""

    def has(self, name: str) -> bool:
        return spelling(name) in map(spelling, self.names)

    def index(self, name: str) -> int:
        """Letter case, a unit in brackets, and spaces for - or _ make no difference to a name."""
        found = [at for at, each in enumerate(self.names) if spelling(each) == spelling(name)]
        if not found:
            hint = hint_at(name, filter(None, self.names))
            raise EvoboardError(f"{self.path} has no column {name!r}; {hint}")
        if len(found) > 1:
            raise EvoboardError(f"{self.path} has {len(found)} columns named {name!r}; rename all but one")
        return found[0]

    def unit(self, name: str) -> str:
        return self.units[self.index(name)]

    def measured_names(self) -> list[str]:
        """The columns that are meant as numbers, though they may have gaps, or units in their cells."""

        def is_measured(at: int) -> bool:
            # Distinct cells, so that a word that marks many gaps counts once.
            cells = {row.cell(at) for row in self.rows} - {""}
            return bool(cells) and 2 * sum(map(looks_like_quantity, cells)) >= len(cells)

        named = [(at, name) for at, name in enumerate(self.names) if name]
        return [name for at, name in named if name in self.numeric_names or is_measured(at)]

    def changes(self, name: str) -> bool:
        at = self.index(name)
        return len({row.cell(at) for row in self.rows}) > 1 and bool(np.ptp(self.column(name)))

    def column(self, name: str) -> Floats:
        at = self.index(name)
        values = np.zeros(len(self.rows))
        for number, row in enumerate(self.rows):
            try:
                values[number] = to_number(row.cell(at), self.decimal_mark)
            except ValueError as error:
                raise EvoboardError(f"{self.path}, line {row.line}, column {name}: {error}") from error
        return values


def spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", _name_and_unit(name)[0].casefold())


def _name_and_unit(heading: str) -> tuple[str, str]:
    both = NAME_AND_UNIT.fullmatch(heading.strip())
    return (both[1], both[2]) if both else (heading.strip(), "")


def read_table(path: Path | str) -> DataTable:
    """Without a row of headings, the columns are named column1, column2 and so on."""
    path = Path(path)
    text = MONITOR_STAMP.sub("", read_text(path, MAX_BYTES))
    try:
        delimiter = _delimiter(text)
        rows = _split(text, delimiter)
    except csv.Error as error:
        raise EvoboardError(f"{path} is not a table ({error}); save it as CSV") from error
    numeric = _numeric_columns(rows[-SAMPLE_ROWS:])
    first = next((at for at, row in enumerate(rows) if _holds_data(row, numeric)), None)
    if first is None or max(len(row.cells) for row in rows) < 2:
        raise EvoboardError(f"{path} holds no table of numbers; it needs two columns or more, saved as CSV")
    while first and any(looks_numeric(rows[first - 1].cell(at)) for at in numeric):
        first -= 1  # A damaged first row must not pass for the headings.
    above = rows[:first]
    body = rows[first:]
    notes = []
    has_units = len(above) > 1 and all(UNIT.fullmatch(cell) for cell in above[-1].cells)
    unit_row = above.pop() if has_units and all(map(above[-2].cell, numeric)) else Row(0, [])
    if above:
        headings = [above[-1].cells[0].lstrip("# "), *above[-1].cells[1:]]
        body = [row for row in body if row.cells != above[-1].cells]
    else:
        headings = [f"column{at + 1}" for at in range(len(body[0].cells))]
    body = [row for row in body if not row.cells[0].startswith("#") or _holds_data(row, numeric)]
    if len(body) > 1 and not text.endswith(("\n", "\r")) and _is_cut_off(body, numeric[-1]):
        notes.append(f"{path}, line {body.pop().line} looks cut off and is left out.")
    while len(body) > 1 and SUMMARY.fullmatch(next(filter(None, body[-1].cells))):
        notes.append(f"{path}, line {body.pop().line} sums up the others and is left out.")
    for row in body:
        if len(row.cells) > len(headings):
            raise EvoboardError(
                f"{path}, line {row.line} has {len(row.cells)} cells under {len(headings)} headings; "
                "name every column, and with decimal commas separate the cells by semicolons"
            )
    names, units = zip(*map(_name_and_unit, headings), strict=True)
    units = tuple(unit or unit_row.cell(at).strip("()[]") for at, unit in enumerate(units))
    numeric_names = [name for at, name in enumerate(names) if at in numeric and name]
    mark = decimal_mark((row.cell(at) for row in body for at in numeric), delimiter)
    return DataTable(path, names, units, numeric_names, body, mark, notes)


def _split(text: str, delimiter: str) -> list[Row]:
    """The rows that are not empty, without their empty cells at the end."""
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].lower().startswith("sep="):
            rows.append(Row(reader.line_num, cells))
    return rows


def _delimiter(text: str) -> str:
    sample = "\n".join(text.strip().splitlines()[-SAMPLE_ROWS:])
    counts = {
        each: sum(len(row.cells) > 1 and any(map(looks_numeric, row.cells)) for row in _split(sample, each))
        for each in DELIMITERS
    }
    return next(each for each in DELIMITERS if 2 * counts[each] >= max(counts.values()))


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    counts = Counter(at for row in rows for at, cell in enumerate(row.cells) if looks_numeric(cell))
    return sorted(at for at, count in counts.items() if 2 * count >= max(counts.values()))


def _holds_data(row: Row, numeric: Sequence[int]) -> bool:
    """A title or a line such as `rate,100` does not, but a row with a gap in it does."""
    cells = [row.cell(at) for at in numeric]
    numbers = sum(map(looks_numeric, cells))
    return 2 * numbers > len(cells) or 0 < numbers == len(cells) - cells.count("")


def _is_cut_off(rows: Sequence[Row], last_column: int) -> bool:
    """For a last line with no line break: its last number is missing, or shorter than all above it."""
    *lengths, last = (len(row.cell(last_column).lstrip("+-")) for row in rows)
    return last < min(lengths) or not looks_numeric(rows[-1].cell(last_column))
