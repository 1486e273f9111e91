"""Integrate cos x + 2x + 1: add it up numerically, then find a formula for the sums."""

import numpy as np

from evoboard import Curve


class Integral(Curve):
    functions = "+ - * % SIN COS"
    random_constants = None
    tolerance = 0.01

    def __init__(self) -> None:
        x = np.linspace(0, 2 * np.pi, 1001)
        y = np.cos(x) + 2 * x + 1
        area = np.cumsum([0, *(np.diff(x) * (y[1:] + y[:-1]) / 2)])
        self.use_samples({"X": x[::20], "AREA": area[::20]})
