from dataclasses import replace
from typing import Any

import numpy as np

from evoboard.reports.drawing import Chart, Colour, Mark, apart, appearing, box, circle, moving, placed, xy
from evoboard_sim.evaluator import Floats
from evoboard_sim.problems.maze import DOT, ENERGIZER, Maze

CELL = box(-0.5, -0.5, 0.5, 0.5)


def scene(maze: Maze, states: Any) -> list[Chart]:
    is_open = maze.paths.cell_at != maze.paths.nowhere
    rows, columns = np.nonzero(is_open)
    # The last cell is `nowhere`, which is not drawn.
    places = np.vstack([xy(columns, -rows), [np.nan, np.nan]])

    def walkers(cells: Any, colour: Colour, label: str) -> Mark:
        return replace(moving(places[cells], colour, "dots", 13), label=label)

    def on_cells(shape: Floats, is_chosen: Any) -> Floats:
        return placed(shape, *places[is_chosen].T)

    wall_rows, wall_columns = np.nonzero(~is_open)
    has_food = maze.points > 0
    monsters = states["monsters"]["cell"]
    is_blue = (states["time"] < states["blue_until"])[:, None]
    marks = [
        Mark(apart(placed(CELL, wall_columns, -wall_rows)), "sky", "fill"),
        Mark(apart(on_cells(0.25 * CELL, maze.points == DOT)), "ink", "fill"),
        Mark(apart(on_cells(circle(0.35, 12), maze.points == ENERGIZER)), "ink", "fill"),
        appearing(on_cells(0.9 * CELL, has_food), states["uneaten"][:, has_food] == 0, "paper"),
        walkers(states["fruit"]["cell"], "green", "fruit"),
        walkers(np.where(is_blue, maze.paths.nowhere, monsters), "red", "monster"),
        walkers(np.where(is_blue, monsters, maze.paths.nowhere), "grey", "edible"),
        walkers(states["player"]["cell"], "orange", "player"),
    ]
    readouts = [f"{score:,} points" for score in states["score"]]
    return [Chart("Maze", marks, to_scale=True, size=(500, 500), readouts=readouts)]
