"""The classes and constants that every random program may use. None of them changes a constant."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline, interp1d


@dataclass
class Body:
    m: float
    v: float = 0.0
    GRIP = 0.5

    def drag(self):
        return self.GRIP * self.v

    def force(self, push=1.0):
        return push - self.drag()

    def kick(self, push):
        self.v += push

    @property
    def momentum(self):
        return self.m * self.v


@dataclass
class Light(Body):
    GRIP = 0.125

    def kick(self, push):
        if push > 0:
            super().kick(2 * push)

    @property
    def momentum(self):
        return super().momentum / 2


@dataclass
class Heavy(Body):
    load: float = 1.5

    def drag(self):
        return self.load + super().drag()

    def kick(self, push):
        self.load -= push / 4
        self.m += 0.25


LIMIT = 2.5
GAINS = [0.5, -1.25, 2.0]
LEVELS = {"low": -0.5, "high": 1.75}
CATALOGUE = [Body(1.0, 0.5), Heavy(2.0, -1.0, 0.75), Light(0.25, 3.0)]
AXIS = np.array([0.5, -1.0, 2.0])
TURN = np.array([[0.0, -1.0, 0.25], [1.0, 0.5, 0.0], [-0.5, 2.0, 1.5]])
KNOTS = np.array([-2.0, -0.5, 1.0, 2.5])
LINES = interp1d(KNOTS, [1.0, -2.0, 0.5, 0.75], fill_value="extrapolate")
FILLED = interp1d(KNOTS, [1.0, -2.0, 0.5, 0.75], bounds_error=False, fill_value=(3.0, -3.0))
BOUNDED = interp1d(KNOTS, [1.0, -2.0, 0.5, 0.75])
SPLINE = CubicSpline(KNOTS, [1.0, -2.0, 0.5, 0.75])
PARABOLA = np.poly1d([0.5, -1.0, 2.0])
MIX = np.array([[1.0, -0.5, 0.0], [0.25, 2.0, -1.5]])
