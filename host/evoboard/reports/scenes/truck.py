from typing import Any

import numpy as np

from evoboard.reports.drawing import Axis, Chart, Mark, box, growing, moving, placed, xy
from evoboard_sim.problems.truck import CAB, TRAILER, Truck

HALF_WIDTH = 1.8


def scene(_: Truck, states: Any) -> list[Chart]:
    x, y, angle = states["x"], states["y"], states["tang"]
    hitch = x + TRAILER * np.cos(angle), y + TRAILER * np.sin(angle)
    marks = [
        Mark(box(-2, min(y.min(), 0) - TRAILER, 0, max(y.max(), 0) + TRAILER), "grey", "fill"),
        Mark(box(-4, -3, 0, 3), "green", "fill", label="dock"),
        growing(Mark(xy(x, y), "blue", width=1.5)),
        moving(placed(box(0, -HALF_WIDTH, TRAILER, HALF_WIDTH), x, y, angle), "blue"),
        moving(placed(box(0, -HALF_WIDTH, CAB, HALF_WIDTH), *hitch, angle - states["diff"]), "orange"),
    ]
    return [Chart("From above", marks, Axis("X (m)"), Axis("Y (m)"), to_scale=True, size=(500, 460))]
