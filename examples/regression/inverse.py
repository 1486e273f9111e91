"""Invert a voltage divider, V = R / (1 + R), by swapping its input and output."""

import numpy as np

from evoboard import Curve


class Inverse(Curve):
    functions = "+ - * %"
    random_constants = (-2, 2)
    tolerance = 0.01

    def __init__(self) -> None:
        r = np.linspace(0.1, 5, 30)
        self.use_samples({"V": r / (1 + r), "R": r})
