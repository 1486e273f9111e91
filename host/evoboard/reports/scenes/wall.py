from typing import Any

import numpy as np

from evoboard.reports.drawing import Chart, Mark, apart, appearing, box, circle, growing, moving, placed, xy
from evoboard_sim.evaluator import Flags, Floats
from evoboard_sim.problems.common.room import DIRECTIONS, RAYS, TILE, Room
from evoboard_sim.problems.wall import Wall


def _tiles(is_drawn: Flags, gap: float) -> Floats:
    # Tiles are numbered from the wall outside the floor.
    corners = (np.argwhere(is_drawn) - 1) * TILE
    return placed(box(gap, gap, TILE - gap, TILE - gap), corners[:, 0], corners[:, 1])


def walls(room: Room) -> Mark:
    return Mark(apart(_tiles(room.is_wall, 0)), "grey", "fill")


def robot_with_sonars(robot: Any) -> list[Mark]:
    x, y, heading = robot["x"], robot["y"], robot["heading"] * 2 * np.pi / DIRECTIONS
    echoes = xy(x, y)[:, None] + robot["ranges"][:, :DIRECTIONS, None] * np.array(RAYS)
    rays = np.stack([np.broadcast_to(xy(x, y)[:, None], echoes.shape), echoes], 2)
    return [
        moving(rays.reshape(len(robot), -1, 2), "sky", "line", 1),
        growing(Mark(xy(x, y), "blue")),
        moving(placed(circle(0.75, 12), x, y), "orange"),
        moving(placed([(0, 0), (0.6, 0)], x, y, heading), "paper", "line", 2.5),
    ]


def scene(wall: Wall, states: Any) -> list[Chart]:
    edges = _tiles(wall.floor.is_edge, 0.08)
    marks = [
        walls(wall.floor),
        Mark(apart(edges), "faint", "fill", label="edge tile"),
        appearing(edges, states["untouched"][:, 1 : len(edges) + 1] == 0, "mint", "touched"),
        *robot_with_sonars(states["robot"]),
    ]
    readouts = [f"{touched} of {wall.edge_tiles} tiles" for touched in states["touched"]]
    return [Chart("Room and sonars", marks, to_scale=True, size=(500, 460), readouts=readouts)]
