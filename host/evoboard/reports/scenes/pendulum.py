from typing import Any

import numpy as np

from evoboard.reports.scene import Scene
from evoboard_sim.problems.pendulum import LENGTH, UPRIGHT, Pendulum


def _tip(angle: Any) -> tuple[Any, Any]:
    return -LENGTH * np.sin(angle), LENGTH * np.cos(angle)


def scene(_: Pendulum, states: Any) -> Scene:
    view = Scene("From the side")
    view.disc((0, 0), 1.1 * LENGTH, colour="faint")
    view.line(_tip(-UPRIGHT), (0, 0), _tip(UPRIGHT), colour="green", dashed=True, label="upright")
    view.line((0, 0), _tip(states["angle"]), width=10)
    view.disc(_tip(states["angle"]), 0.08, colour="orange")
    view.disc((0, 0), 0.06, colour="ink")
    return view
