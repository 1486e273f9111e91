from typing import Any

import numpy as np

from evoboard.reports.scene import Scene
from evoboard_sim.problems.mountain_car import LEFT_WALL, RIGHT_END, MountainCar

HILL = 0.45
WHEEL = 0.022


def _on_road(x: Any, ahead: float = 0.0, up: float = 0.0) -> tuple[Any, Any]:
    """A point placed from the road at x: along it, and square to it."""
    cos, sin = np.cos(_slope(x)), np.sin(_slope(x))
    return x + ahead * cos - up * sin, HILL * np.sin(3 * x) + ahead * sin + up * cos


def _slope(x: Any) -> Any:
    return np.arctan(3 * HILL * np.cos(3 * x))


def scene(car: MountainCar, states: Any) -> Scene:
    x = states["x"]
    flag_x, flag_y = _on_road(car.flag)
    view = Scene("From the side")
    view.curve(_on_road(np.linspace(LEFT_WALL, RIGHT_END, 100)), width=3)
    view.line((flag_x, flag_y), (flag_x, flag_y + 0.2), colour="grey")
    view.box((flag_x + 0.05, flag_y + 0.17), 0.1, 0.06, colour="green", label="flag")
    view.box(_on_road(x, up=2.5 * WHEEL), 0.15, 0.055, angle=_slope(x))
    for ahead in (-0.045, 0.045):
        view.disc(_on_road(x, ahead, WHEEL), WHEEL, colour="ink")
    return view
