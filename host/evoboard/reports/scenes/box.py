from typing import Any

from evoboard.reports.drawing import Chart, box, moving, placed
from evoboard.reports.scenes.wall import robot_with_sonars, walls
from evoboard_sim.problems.box import HALF_SIDE, Box


def scene(problem: Box, states: Any) -> list[Chart]:
    pushed = states["box"]
    square = box(-HALF_SIDE, -HALF_SIDE, HALF_SIDE, HALF_SIDE)
    marks = [
        walls(problem.floor),
        moving(placed(square, pushed["x"], pushed["y"], pushed["angle"]), "ink"),
        *robot_with_sonars(states["robot"]),
    ]
    readouts = [f"box {gap:.1f} ft from a wall" for gap in states["gap"]]
    return [Chart("Room and sonars", marks, to_scale=True, size=(500, 460), readouts=readouts)]
