from typing import Any

import numpy as np

from evoboard.reports.scene import Scene
from evoboard_sim.problems.arm import TARGETS, TOLERANCE, Arm


def scene(_: Arm, states: Any, signals: Any) -> Scene:
    upper_angle = signals["SHOULDER"]
    lower_angle = upper_angle + signals["ELBOW"]
    elbow = np.cos(upper_angle), np.sin(upper_angle)
    tip = elbow[0] + np.cos(lower_angle), elbow[1] + np.sin(lower_angle)
    view = Scene("Arm", unit="links", readouts=[f"misses by {miss:.3f}" for miss in states["miss"]])
    for x, y in TARGETS:
        view.disc((x, y), TOLERANCE, colour="mint")
    view.disc((states["x"], states["y"]), TOLERANCE, colour="green", label="target")
    view.line((0, 0), elbow, tip, width=6)
    view.disc((0, 0), 0.06, colour="ink")
    view.disc(elbow, 0.04, colour="ink")
    view.disc(tip, 0.03, colour="orange")
    return view
