"""The cells of an Excel workbook, as the text that a CSV file would hold."""

import datetime
import io
import warnings
import zipfile
from pathlib import Path
from typing import Any

from evoboard_sim.errors import EvoboardError

MAX_UNPACKED_BYTES = 100_000_000


def sheet_rows(path: Path, data: bytes, most_rows: int) -> list[list[str]]:
    """Of the open sheet, or else the first with numbers. A formula gives its saved value."""
    import openpyxl  # It is slow to import.

    too_long = EvoboardError(f"{path} has too many rows for a workbook; save a part of it as CSV")
    rows: list[list[str]] = []
    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise too_long
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions, which do not matter here.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheet: Any = next(filter(_holds_numbers, [book.active, *book.worksheets]), book.active)
            if (sheet.max_row or 0) > most_rows:
                raise too_long
            sheet.reset_dimensions()  # Some programs state too few.
            for cells in sheet.iter_rows():
                rows.append(list(map(_text, cells)))
                if len(rows) > most_rows:
                    raise too_long
    except EvoboardError:
        raise
    except Exception as error:  # A damaged workbook can raise nearly anything.
        raise EvoboardError(f"{path} is not a sound workbook ({error}); save it again, or as CSV") from error
    return rows


def _holds_numbers(sheet: Any) -> bool:
    if not hasattr(sheet, "iter_rows"):  # A chart.
        return False
    rows = sheet.iter_rows(max_row=100, values_only=True)
    return sum(any(isinstance(value, int | float) for value in row) for row in rows) > 2


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds()} s"
    if isinstance(value, int | float) and cell.number_format.endswith("%"):
        return f"{100 * value:.15g}%"
    return "" if value is None else str(value)
