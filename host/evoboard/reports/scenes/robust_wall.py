from typing import Any

from evoboard.reports.drawing import Chart
from evoboard.reports.scenes import wall
from evoboard_sim.problems.robust_wall import RobustWall


def scene(problem: RobustWall, states: Any) -> list[Chart]:
    return wall.scene(problem.rooms[states["room"][0]], states)
