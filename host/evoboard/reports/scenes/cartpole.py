from typing import Any

from evoboard.reports.drawing import Axis, Chart, Mark, apart, box, circle, growing, moving, placed, xy
from evoboard_sim.evaluator import Floats


def pole_on_cart(x: Floats, angle: Floats, spin: Floats, length: float) -> list[Chart]:
    unit = length / 5
    left, right = float(x.min()) - length, float(x.max()) + length
    side_view = [
        Mark(xy([left, right], 0), "grey"),
        moving(placed(unit * box(-1, 0.4, 1, 1.2), x, 0), "blue"),
        moving(placed(unit * apart(placed(circle(0.3, 12), [-0.55, 0.55], 0.3)), x, 0), "ink"),
        moving(placed([(0, 0), (0, length)], x, 1.2 * unit, -angle), "orange", "line", 5),
    ]
    phase_plane = [
        Mark(xy([0], [0]), "green", "dots", 12, "upright"),
        growing(Mark(xy(angle, spin), "blue")),
        moving(xy(angle, spin), "orange", "dots", 12),
    ]
    return [
        Chart("From the side", side_view, to_scale=True, size=(500, 340)),
        Chart("Phase plane", phase_plane, Axis("angle (rad)"), Axis("rate (rad/s)"), size=(500, 340)),
    ]


def scene(_: Any, states: Any) -> list[Chart]:
    return pole_on_cart(states["x"], states["angle"], states["spin"], 1.0)
