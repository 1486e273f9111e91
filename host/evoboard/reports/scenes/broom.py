from typing import Any

import numpy as np

from evoboard.reports.drawing import Chart
from evoboard.reports.scenes.cartpole import pole_on_cart
from evoboard_sim.problems.broom import BROOM, Broom


def scene(broom: Broom, states: Any) -> list[Chart]:
    # The task does not care where the cart is, so its state has only the velocity.
    x = np.append(0, np.cumsum(states["vel"][:-1] * np.diff(states["steps"]))) * broom.period
    return pole_on_cart(x, states["ang"], states["avl"], 2 * BROOM.half_length)
