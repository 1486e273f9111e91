"""Differentiate sin x + x^2 + x: take differences, then find a formula for the slopes."""

import numpy as np

from evoboard import Curve


class Derivative(Curve):
    functions = "+ - * % SIN COS"
    random_constants = None
    tolerance = 0.01

    def __init__(self) -> None:
        x = np.linspace(0, 2 * np.pi, 1001)
        slope = np.gradient(np.sin(x) + x**2 + x, x, edge_order=2)
        self.use_samples({"X": x[::20], "SLOPE": slope[::20]})
