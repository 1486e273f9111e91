"""A file as rows of text cells: CSV and its kin, Markdown, a serial plotter's lines, or a workbook."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import read_bytes
from evoboard_sim.io.numerals import number_and_unit
from evoboard_sim.io.workbooks import sheet_rows

MAX_BYTES = 20_000_000
SAMPLE_ROWS = 500
SPARE_LINES = 1000
"""For titles, comments and repeated headings, in a file that has as many rows as it may."""
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
DELIMITERS = "\t;,| "
"""In order of precedence: a comma beside tabs or semicolons is part of a number."""
MONITOR_STAMP = re.compile(r"(\d\d:\d\d:\d\d[.:]\d+) ?-> ?|\[(\d\d:\d\d:\d\d(?:[.:]\d+)?)\] ?")
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
MARKDOWN_RULE = re.compile(r"\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?)?\s*")
LABEL = re.compile(
    r"(?:^>?|[,;\t|]) *([^\W\d][^:=,;\t|]{0,60}?) *[:=]"
    r"| ([^\W\d][\w.-]{0,60}(?: ?[(\[][^:=]{0,20}[)\]])?) *[:=]"
)
"""After a space alone a label is one word, since the word before it may be a unit."""


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Sheet(NamedTuple):
    rows: list[Row]
    """Those that are not empty, without their empty cells at the end."""
    delimiter: str
    stamps: Mapping[int, str] = {}
    """By line, the time of day that a serial monitor put before it."""
    may_be_cut_off: bool = False
    skipped: Sequence[int] = ()
    """Lines among a plotter's that hold none of its labels."""


def read_sheet(path: Path, most_rows: int) -> Sheet:
    data = read_bytes(path, MAX_BYTES)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        cells = sheet_rows(path, data, most_rows + SPARE_LINES)
        return Sheet(_tidied(enumerate(cells, 1)), ",")
    if not data:
        raise EvoboardError(f"{path} is empty; save the table again")
    from bs4.dammit import UnicodeDammit  # It is slow to import, and most commands read no table.

    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup or ""
    lines = io.StringIO(COLOUR_CODE.sub("", text), newline=None).read().split("\n")
    if len(lines) > most_rows and sum(1 for line in lines if line.strip(",; \t")) > most_rows + SPARE_LINES:
        raise EvoboardError(f"{path} has more than the limit of {most_rows:,} rows; give a part of it")
    may_be_cut_off = bool(lines[-1])
    stamps = _take_stamps(lines)
    sample = [line for line in lines if line.strip()][-SAMPLE_ROWS:]
    if 2 * sum(bool(_pairs(line)) for line in sample) > len(sample):
        rows, skipped = _plotter_rows(lines)
        return Sheet(rows, ",", stamps, may_be_cut_off, skipped)
    try:
        if any(MARKDOWN_RULE.fullmatch(line) for line in lines[:SPARE_LINES] if len(line) < 2000):
            return Sheet(_split(list(map(_without_markdown, lines)), "|"), "|")
        delimiter = _delimiter(sample)
        return Sheet(_split(lines, delimiter), delimiter, stamps, may_be_cut_off)
    except csv.Error as error:
        raise EvoboardError(f"{path} is not a table ({error}); save it as CSV") from error


def _take_stamps(lines: list[str]) -> dict[int, str]:
    stamps = {}
    for at, stamp in enumerate(map(MONITOR_STAMP.match, lines)):
        if stamp:
            stamps[at + 1] = stamp[1] or stamp[2]
            lines[at] = lines[at][stamp.end() :]
    return stamps


def _without_markdown(line: str) -> str:
    if "|" not in line or MARKDOWN_RULE.fullmatch(line):
        return ""
    return re.sub(r"\*\*|`", "", line.strip().removeprefix("|"))


def _pairs(line: str) -> list[tuple[str, str]]:
    """Of a line such as `adc:810,temp:20.5`; none if it is not one."""
    before, *parts = LABEL.split(line.strip())
    if before:
        return []
    labels = (first or second for first, second in zip(parts[::3], parts[1::3], strict=True))
    pairs = [(label, value.strip(",;| \t")) for label, value in zip(labels, parts[2::3], strict=True)]
    return pairs if any(number_and_unit(value) for _, value in pairs) else []


def _plotter_rows(lines: Sequence[str]) -> tuple[list[Row], list[int]]:
    """Under a row of headings. Labels that are rare belong to messages, which are left out."""
    labelled = [(number, pairs) for number, pairs in enumerate(map(_pairs, lines), 1) if pairs]
    counts = Counter(label for _, pairs in labelled for label, _ in pairs)
    is_one_a_line = 2 * sum(len(pairs) == 1 for _, pairs in labelled) > len(labelled)
    records: list[tuple[int, dict[str, str]]] = []
    least = max(counts.values()) / 4
    for number, pairs in labelled:
        values = {label: value for label, value in pairs if counts[label] > least}
        if is_one_a_line and records and not values.keys() & records[-1][1].keys():
            records[-1][1].update(values)
        elif values:
            records.append((number, values))
    fullest = max((values for _, values in records), key=len)
    headings = list(dict.fromkeys([*fullest, *(label for label in counts if counts[label] > least)]))
    # A monitor that is opened or closed while the board prints catches part of a row.
    for end in (0, -1):
        if len(records) > 1 and len(records[end][1]) < len(fullest):
            del records[end]
    cells = ((number, [values.get(label, "") for label in headings]) for number, values in records)
    used = {number for number, pairs in labelled if any(counts[label] > least for label, _ in pairs)}
    skipped = [at for at in range(records[0][0], records[-1][0]) if at not in used and lines[at - 1].strip()]
    return [Row(records[0][0], headings), *_tidied(cells)], skipped


def _split(lines: Sequence[str], delimiter: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return _tidied((reader.line_num, cells) for cells in reader)


def _tidied(numbered: Iterable[tuple[int, list[str]]]) -> list[Row]:
    rows = []
    for line, given in numbered:
        cells = list(map(str.strip, given))
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0][:4].lower().startswith(("sep=", "```")):
            rows.append(Row(line, cells))
    return rows


def _delimiter(sample: Sequence[str]) -> str:
    counts = {
        each: sum(len(row.cells) > 1 and any(map(number_and_unit, row.cells)) for row in _split(sample, each))
        for each in DELIMITERS
    }
    return next(each for each in DELIMITERS if 2 * counts[each] >= max(counts.values()))
