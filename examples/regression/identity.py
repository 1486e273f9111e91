"""Find another way to write cos 2x, with sine as the only trigonometric function."""

import numpy as np

from evoboard import Curve


class Identity(Curve):
    functions = "+ - * % SIN"
    random_constants = (-2, 2)
    tolerance = 0.01

    def __init__(self) -> None:
        x = np.linspace(0, 2 * np.pi, 20)
        self.use_samples({"X": x, "Y": np.cos(2 * x)})
