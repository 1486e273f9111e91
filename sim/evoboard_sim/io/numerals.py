"""Numbers as people write them in tables: with a decimal point or comma, and perhaps grouped thousands."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from evoboard_sim.evaluator import Floats

NUMERAL = re.compile(r"[-+\u2212]?[.,]?\d[\d.,'\u2019\u00a0\u202f ]*([eE][-+]?\d+)?")
QUANTITY = re.compile(rf"[^\w#]{{0,3}}{NUMERAL.pattern}(\s*[^\d\s]+[23]?){{0,2}}")
WITH_UNIT = re.compile(
    rf"(?P<sign>[$€£]?)(?P<number>{NUMERAL.pattern})\s*"
    r"(?P<unit>([^\W\d]|[°%‰€£$])[^\d\s,;|]{0,11}[23]?( [CF])?)?"
)
NOT_A_UNIT = re.compile(
    r"[ap]m|st|nd|rd|th|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*", re.IGNORECASE
)
DOTTED_DATE = re.compile(r"\d+\.\d\d?\.\d+")
GROUPING = "'\u2019\u00a0\u202f "
WRITTEN_WITH = {
    mark: re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other}{GROUPING}]\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?")
    for mark, other in (".,", ",.")
}
PLAIN = {
    mark: re.compile(rf"-?\d{{1,30}}{decimals}([eE][-+]?\d\d?)?")
    for mark, decimals in ((".", r"(\.\d*)?"), (",", r"(,\d*)?"), (None, ""))
}
"""The usual spelling, which needs none of the slow checks."""


def looks_numeric(cell: str) -> bool:
    return bool(NUMERAL.fullmatch(cell)) and any(_fits(cell, mark) for mark in WRITTEN_WITH)


def number_and_unit(cell: str) -> tuple[str, str] | None:
    """Of `20.5 C`, `44%` or `$5`. A plain number has the unit "", and other text gives None."""
    found = WITH_UNIT.fullmatch(cell) if len(cell) < 100 else None
    if not found or not looks_numeric(found["number"].strip()) or NOT_A_UNIT.fullmatch(found["unit"] or ""):
        return None
    return found["number"].strip(), found["sign"] + (found["unit"] or "")


def looks_like_quantity(cell: str) -> bool:
    """A number, perhaps with a unit or a sign such as < or $. A date, a time of day or a label is none."""
    return bool(QUANTITY.fullmatch(cell)) and not DOTTED_DATE.match(cell)


def _fits(cell: str, mark: str) -> bool:
    return bool(WRITTEN_WITH[mark].fullmatch(cell.replace("\u2212", "-")))


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The mark that the first telling cell uses, or else the delimiter's usual one; None if in doubt."""
    doubtful = set()
    for cell in filter(looks_numeric, (each for each in cells if "." in each or "," in each)):
        marks = [mark for mark in WRITTEN_WITH if _fits(cell, mark)]
        if len(marks) == 1:
            return marks[0]
        doubtful |= set(cell) & set(WRITTEN_WITH)
    usual = "," if delimiter == ";" else "."
    return usual if doubtful <= {usual} else None


def plain_numbers(cells: Sequence[str], mark: str | None) -> Floats | None:
    """A whole column at once, or None if some cell needs `to_number`."""
    text = "\n".join(cells)
    if not re.fullmatch(rf"[-+0-9eE\n{mark or ''}]*", text):
        return None
    try:
        numbers = np.array(text.replace(",", ".").split("\n"), float)
    except ValueError:
        return None
    return numbers if len(numbers) == len(cells) and np.isfinite(numbers).all() else None


def to_number(cell: str, mark: str | None) -> float:
    """Raises a ValueError that names cause and remedy."""
    if PLAIN[mark].fullmatch(cell):
        return float(cell.replace(",", "."))
    if not cell:
        raise ValueError("the cell is empty; fill it in or delete the row")
    if not looks_numeric(cell):
        if looks_like_quantity(cell):
            raise ValueError(f"{cell[:40]!r} is not a plain number; write it like the others in its column")
        raise ValueError(f"{cell[:40]!r} is not a plain number; correct it or delete the row")
    if mark is None and set(cell) & set(WRITTEN_WITH):
        raise ValueError(
            f"{cell} may have decimals or thousands; save the file with commas between cells, "
            "decimal points and no thousands separators"
        )
    mark = mark or "."
    if not _fits(cell, mark):
        raise ValueError(f"{cell} lacks the decimal mark {mark!r} of the other numbers; use one throughout")
    number = float(re.sub(rf"[^-+\deE{mark}]", "", cell.replace("\u2212", "-")).replace(mark, "."))
    if not math.isfinite(number):
        raise ValueError(f"{cell[:40]} is too large; correct it or delete the row")
    return number
