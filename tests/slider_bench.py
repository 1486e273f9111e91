"""The benchmark's slider on a virtual board, with a truth that the tests choose."""

import contextlib
import json
from pathlib import Path

from evoboard.board.virtual import VirtualBoard

FOLDER = Path(__file__).parents[1] / "benchmarks" / "slider"
MODEL, RIG, TRUTH = FOLDER / "model.py", FOLDER / "rig.py", FOLDER / "truth.py"
NO_LAG = 0.005  # One of the rig's substeps.


@contextlib.contextmanager
def slider_board(**truth):
    with VirtualBoard() as board:
        (board.root / "truth.json").write_text(json.dumps(truth))
        yield board
