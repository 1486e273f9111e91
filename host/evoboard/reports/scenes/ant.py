from typing import Any

import numpy as np

from evoboard.reports.drawing import Axis, Chart, Mark, apart, appearing, box, growing, moving, placed, xy
from evoboard_sim.problems.ant import Ant

ANT = xy([0.9, -0.6, -0.25, -0.6], [0, 0.65, 0, -0.65])


def scene(ant: Ant, states: Any) -> list[Chart]:
    height, width = ant.grid.shape
    cells, headings = np.divmod(states["pose"], 4)
    rows, columns = np.divmod(cells, width)
    pellet_rows, pellet_columns = np.nonzero(ant.grid)
    pellets = placed(box(-0.42, -0.42, 0.42, 0.42), pellet_columns, -pellet_rows)
    # The path breaks where the ant leaves by one edge and comes back by the other.
    wraps = 1 + np.flatnonzero((abs(np.diff(rows)) > height / 2) | (abs(np.diff(columns)) > width / 2))
    path = Mark(np.insert(xy(columns, -rows), wraps, np.nan, axis=0), "blue", width=1.5)
    frames = np.arange(len(states))
    marks = [
        Mark(box(-0.6, 0.4 - height, width - 0.4, 0.6), "grey", width=1),
        Mark(apart(pellets), "green", "fill", label="food"),
        appearing(pellets, states["food"][:, 1:] == 0, "mint", "eaten"),
        growing(path, frames + 1 + np.searchsorted(wraps, frames, "right")),
        moving(placed(ANT * max(width / 32, 1), columns, -rows, -np.pi / 2 * headings), "orange"),
    ]
    ends = Axis(ends=(-1.5, width + 0.5)), Axis(ends=(-height - 0.5, 1.5))
    readouts = [f"{eaten} of {ant.pellets} eaten" for eaten in states["eaten"]]
    return [Chart("Trail", marks, *ends, to_scale=True, size=(500, 460), readouts=readouts)]
