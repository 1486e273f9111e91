"""Reads a table of numbers as spreadsheets and serial monitors save it, or says what is wrong with it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.io.cells import SAMPLE_ROWS, Row, read_sheet
from evoboard_sim.io.numerals import (
    decimal_mark,
    looks_like_quantity,
    number_and_unit,
    plain_numbers,
    to_number,
)
from evoboard_sim.io.options import hint_at

MOST_ROWS = 500_000
NAME_AND_UNIT = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")
UNIT = re.compile(r"[(\[].*[)\]]|-?|%|([kcmuµ]?([smgNVA]|Hz|Pa)|rad|deg|°[CF]?|rpm)(/s\^?[2²]?)?")
SAME_UNITS = {"degc": "c", "degf": "f", "°": "deg", "pct": "%", "percent": "%", "volts": "v"}
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|average|mean):?", re.IGNORECASE)
COMMENT = re.compile(r"(#|//)(?!N/A|[A-Z/0]+[!?]$)[#/ ]*")
"""A spreadsheet's #N/A or #DIV/0! is a damaged cell."""
INDEX = re.compile(r"|index|idx|id|row(_?(names?|number))?|nr|no\.?|obs|sample|unnamed:?_?\d*")


@dataclass(frozen=True)
class DataTable:
    """Cells stay text until their column is asked for, so columns of dates or remarks do no harm."""

    path: Path
    names: Sequence[str]
    units: Sequence[str]
    """From a heading such as `speed (m/s)`, from a row of units under the headings, or from the cells."""
    cell_units: Mapping[int, str]
    """By column, the unit that is written in its cells."""
    numeric_names: Sequence[str]
    """The columns that hold mostly numbers."""
    rows: Sequence[Row]
    decimal_mark: str | None
    notes: Sequence[str]
    """Lines after the headings that were left out, and why. Show them to the user."""
    stamps: Mapping[int, str]
    """By line, the time of day that a serial monitor put before it."""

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
            cells = list({row.cell(at): 0 for row in self.rows if row.cell(at)})[:SAMPLE_ROWS]
            return bool(cells) and 2 * sum(map(looks_like_quantity, cells)) >= len(cells)

        named = [(at, name) for at, name in enumerate(self.names) if name]
        return [name for at, name in named if name in self.numeric_names or is_measured(at)]

    def changes(self, name: str) -> bool:
        return len(set(self.texts(name))) > 1 and bool(np.ptp(self.column(name)))

    def is_index(self, name: str) -> bool:
        """Whether it only numbers the rows."""
        is_named_so = name in self.numeric_names and INDEX.fullmatch(spelling(name))
        return bool(is_named_so) and _counts_up(self.texts(name))

    def texts(self, name: str) -> list[str]:
        at = self.index(name)
        return [row.cell(at) for row in self.rows]

    def column(self, name: str) -> Floats:
        cells = self.texts(name)
        unit = self.cell_units.get(self.index(name), "")
        numerals = [cell.removesuffix(unit).rstrip() if cell.endswith(unit) else "" for cell in cells]
        values = plain_numbers(numerals, self.decimal_mark)
        if values is not None:
            return values
        values = np.zeros(len(cells))
        for number, (row, cell) in enumerate(zip(self.rows, cells, strict=True)):
            try:
                values[number] = to_number(_without(unit, cell), self.decimal_mark)
            except ValueError as error:
                raise EvoboardError(f"{self.path}, line {row.line}, column {name}: {error}") from error
        return values


def _without(unit: str, cell: str) -> str:
    """Among kilohms a bare 470 may be ohms, so only a zero may lack the unit."""
    found = number_and_unit(cell) if unit else None
    if found and found[1] != unit and found[0].strip("0.,"):
        raise ValueError(f"{cell!r} is not in {unit}, as the others are; use one unit throughout")
    return found[0] if found else cell


def _counts_up(cells: Sequence[str]) -> bool:
    numbers = plain_numbers(cells, None)
    return numbers is not None and bool((np.diff(numbers) > 0).all())


def spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name_and_unit(name)[0].casefold())


def are_same_units(first: str, second: str) -> bool:
    """Whether they may be: a missing unit says nothing."""

    def plain(unit: str) -> str:
        text = (
            unit.casefold().replace("²", "2").replace("^", "").replace(" ", "").replace("º", "°").strip("-")
        )
        return SAME_UNITS.get(text, text.removeprefix("°"))

    return not plain(first) or not plain(second) or plain(first) == plain(second)


def name_and_unit(heading: str) -> tuple[str, str]:
    both = NAME_AND_UNIT.fullmatch(heading.strip())
    return (both[1], both[2]) if both else (heading.strip(), "")


class _Layout:
    """Which columns hold numbers and in what unit, as the last rows show."""

    def __init__(self, rows: Sequence[Row]) -> None:
        units: dict[int, Counter[str]] = {}
        for row in rows[-SAMPLE_ROWS:]:
            for at, found in enumerate(map(number_and_unit, row.cells)):
                if found:
                    units.setdefault(at, Counter())[found[1]] += 1
        most = max((each.total() for each in units.values()), default=0)
        self.numeric = sorted(at for at, each in units.items() if 2 * each.total() >= most)
        self.units = {at: units[at].most_common(1)[0][0] for at in self.numeric}

    def numerals(self, row: Row) -> list[str | None]:
        """For each column of numbers, the cell without its unit; None if it holds no number."""
        found = ((number_and_unit(row.cell(at)), self.units[at]) for at in self.numeric)
        return [each[0] if each and (unit or not each[1]) else None for each, unit in found]

    def holds_data(self, row: Row) -> bool:
        """A title or a line such as `rate,100` does not, but a row with a gap in it does."""
        numbers = sum(map(bool, self.numerals(row)))
        return 2 * numbers > len(self.numeric) or 0 < numbers == sum(map(bool, map(row.cell, self.numeric)))

    def sampled_numerals(self, rows: Sequence[Row]) -> Iterable[str]:
        """Of the rows that have a point or a comma in some number."""
        marked = (row for row in rows if re.search("[.,]", "".join(map(row.cell, self.numeric))))
        return (each for row in marked for each in self.numerals(row) if each)


def read_table(path: Path | str, most_rows: int = MOST_ROWS) -> DataTable:
    """Without a row of headings, the columns are named column1, column2 and so on."""
    path = Path(path)
    sheet = read_sheet(path, most_rows)
    rows, comments = _without_comments(sheet.rows)
    layout = _Layout(rows)
    first = next((at for at, row in enumerate(rows) if layout.holds_data(row)), None)
    if first is None or max(len(row.cells) for row in rows) + bool(sheet.stamps) < 2:
        begins = f" (line {rows[0].line} begins {rows[0].cells[0][:12]!r})" if rows else ""
        raise EvoboardError(
            f"{path} holds no table of numbers{begins}; it needs two columns or more, saved as CSV or .xlsx, "
            "with no stray bytes before them"
        )
    while first and any(layout.numerals(rows[first - 1])):
        first -= 1  # A damaged first row must not pass for the headings.
    above, body = rows[:first], rows[first:]
    if not above or len(above[-1].cells) < len(layout.numeric) - 1 or len(above[-1].cells) == 1:
        above += _commented_headings(comments, body[0], layout)
    has_units = len(above) > 1 and all(UNIT.fullmatch(cell) for cell in above[-1].cells)
    unit_row = above.pop() if has_units and all(map(above[-2].cell, layout.numeric)) else Row(0, [])
    headings = above[-1].cells if above else [f"column{at + 1}" for at in range(len(body[0].cells))]
    body = [row for row in body if row.cells != headings]
    notes = []
    if sheet.skipped:
        notes.append(
            f"{path}: {len(sheet.skipped)} lines with no readings are left out, from {sheet.skipped[0]} on."
        )
    if len(body) > 1 and sheet.may_be_cut_off and body[-1] is sheet.rows[-1] and _is_cut_off(body, layout):
        notes.append(f"{path}, line {body.pop().line} looks cut off and is left out.")
    while len(body) > 1 and SUMMARY.fullmatch(next(filter(None, body[-1].cells))):
        notes.append(f"{path}, line {body.pop().line} sums up the others and is left out.")
    headings = _over_every_cell(path, headings, body, sheet.delimiter)
    if len(body) > most_rows:
        raise EvoboardError(f"{path} has more than the limit of {most_rows:,} rows; give a part of it")
    names, units = zip(*map(name_and_unit, headings), strict=True)
    units = tuple(
        layout.units.get(at) or unit or unit_row.cell(at).strip("()[]") for at, unit in enumerate(units)
    )
    numeric_names = [name for at, name in enumerate(names) if at in layout.numeric and name]
    mark = decimal_mark(layout.sampled_numerals(body), sheet.delimiter)
    return DataTable(path, names, units, layout.units, numeric_names, body, mark, notes, sheet.stamps)


def _without_comments(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """Where nearly every row begins with # and a number, those are labels."""
    comments = [row for row in rows if COMMENT.match(row.cells[0])]
    others = [row for row in rows if not COMMENT.match(row.cells[0])] if comments else rows
    if len(others) < 2 < len(comments) and all(row.cells[0][1:].isdigit() for row in comments[1:]):
        return rows, []
    return others, comments


def _commented_headings(comments: Sequence[Row], first: Row, layout: _Layout) -> list[Row]:
    """The last comment before the data that has a word for each column, as NumPy writes headings."""
    for line, (start, *rest) in reversed(comments):
        cells = [COMMENT.sub("", start, count=1), *rest]
        row = Row(line, cells[1:] if not cells[0] and len(cells) > len(first.cells) else cells)
        if line < first.line and len(row.cells) >= len(first.cells) and not any(layout.numerals(row)):
            return [row]
    return []


def _over_every_cell(path: Path, headings: list[str], body: Sequence[Row], delimiter: str) -> list[str]:
    """R writes no heading over its row numbers. Between commas, the spare cell may be a number's decimals."""
    longer = [row for row in body if len(row.cells) > len(headings)]
    if not longer:
        return headings
    if len(longer) == len(body) and all(len(row.cells) == len(headings) + 1 for row in body):
        first_cells = [row.cells[0] for row in body]
        if delimiter != "," and _counts_up(first_cells) and int(float(first_cells[0])) in (0, 1):
            return ["", *headings]
    raise EvoboardError(
        f"{path}, line {longer[0].line} has {len(longer[0].cells)} cells under {len(headings)} headings; "
        "name every column, and with decimal commas separate the cells by semicolons"
    )


def _is_cut_off(rows: Sequence[Row], layout: _Layout) -> bool:
    """For a last line with no line break: its last number is missing, or shorter than all above it."""
    *lengths, last = (len(row.cell(layout.numeric[-1]).lstrip("+-")) for row in rows)
    return last < min(lengths) or not layout.numerals(rows[-1])[-1]
