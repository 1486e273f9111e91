from typing import Any

import numpy as np

from evoboard.reports.drawing import Axis, Chart, Mark, apart, box, circle, growing, moving, placed, xy
from evoboard_sim.problems.cart import Cart


def scene(cart: Cart, states: Any) -> list[Chart]:
    x, v = states["x"], states["v"]
    reach, speed = (1.15 * max(float(np.abs(each).max()), 2 * cart.radius) for each in (x, v))
    # Full braking from any point of this curve ends at rest at the origin.
    speeds = np.linspace(-speed, speed, 81)
    switching = xy(-cart.mass * speeds * np.abs(speeds) / 2, speeds)
    phase_plane = [
        Mark(circle(cart.radius), "mint", "fill", label="goal"),
        Mark(switching, "grey", "dashed", 1.5, "switching curve"),
        growing(Mark(xy(x, v), "blue", width=2.5)),
        moving(xy(x, v), "orange", "dots", 12),
    ]
    unit = reach / 8
    push = np.sign(np.append(np.diff(v), 0))
    arrow = xy([1.2, 2, 2, 2.6, 2, 2, 1.2], [0.12, 0.12, 0.35, 0, -0.35, -0.12, -0.12])
    arrows = placed(unit * arrow, x, unit * 0.95, np.pi * (push < 0))
    arrows[push == 0] = np.nan
    track = [
        Mark(box(-cart.radius, 0, cart.radius, 2.6 * unit), "mint", "fill"),
        Mark(xy([-reach - 2 * unit, reach + 2 * unit], 0), "grey"),
        moving(placed(unit * box(-1, 0.4, 1, 1.5), x, 0), "blue"),
        moving(placed(unit * apart(placed(circle(0.3, 12), [-0.55, 0.55], 0.3)), x, 0), "ink"),
        moving(arrows, "orange"),
    ]
    ends = Axis(ends=(-reach - 3 * unit, reach + 3 * unit))
    return [
        Chart("Cart and its push", track, ends, to_scale=True, size=(500, 340)),
        Chart(
            "Phase plane",
            phase_plane,
            Axis("X (m)", (-reach, reach)),
            Axis("V (m/s)", (-speed, speed)),
            size=(500, 340),
        ),
    ]
