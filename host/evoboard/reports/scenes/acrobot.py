from typing import Any

import numpy as np

from evoboard.reports.scene import Scene
from evoboard_sim.problems.acrobot import Acrobot


def scene(_: Acrobot, states: Any) -> Scene:
    upper_angle = states["angle1"]
    lower_angle = upper_angle + states["angle2"]
    knee = np.sin(upper_angle), -np.cos(upper_angle)
    tip = knee[0] + np.sin(lower_angle), knee[1] - np.cos(lower_angle)
    view = Scene("From the side")
    view.disc((0, 0), 2.1, colour="faint")
    view.line((-2.1, 1), (2.1, 1), colour="green", dashed=True, label="bar")
    view.line((0, 0), knee, tip, width=9)
    view.disc((0, 0), 0.1, colour="ink")
    view.disc(knee, 0.1, colour="orange", label="motor")
    return view
