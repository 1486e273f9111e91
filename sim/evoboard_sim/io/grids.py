"""Reads a map that a user drew as text."""

import re
from pathlib import Path

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Flags
from evoboard_sim.io.files import read_text

MAX_SIDE = 512
SEPARATORS = re.compile(r'[\s,;"]')


def read_grid(path: Path, blanks: str = ".") -> Flags:
    """True for each `#`, top row first. Empty lines, and spaces or commas between cells, are passed over."""
    rows: list[list[bool]] = []
    for number, line in enumerate(read_text(path, 4 * MAX_SIDE**2).splitlines(), 1):
        cells = SEPARATORS.sub("", line).lower()
        if stray := re.search(f"[^#{blanks}]", cells):
            raise EvoboardError(
                f"{path}, line {number}: unexpected {stray[0]!r}; draw the grid with # and . only"
            )
        if rows and cells and len(cells) != len(rows[0]):
            raise EvoboardError(
                f"{path}, line {number}: {len(cells)} cells, but the first row has {len(rows[0])}; "
                "fill every row to one length with ."
            )
        if cells:
            rows.append([cell == "#" for cell in cells])
    if not rows or max(len(rows), len(rows[0])) > MAX_SIDE:
        raise EvoboardError(f"{path}: a grid needs between 1 and {MAX_SIDE} rows and columns")
    return np.array(rows)
