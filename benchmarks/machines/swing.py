"""A cart on a short rail swings its pole up from hanging, and holds it in the middle."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Machine, Sensor


def rates(v, angle, spin, force):
    s, c = math.sin(angle), math.cos(angle)
    push = (force - 1.5 * v + 0.2 * s * (0.4 * spin * spin - 9.81 * c)) / (0.6 + 0.2 * s * s)
    return v, push, spin, (9.81 * s - push * c) / 0.4 - 0.03 * spin


def badness(x, angle):
    return 0.5 * (1 - math.cos(angle)) + 0.2 * abs(x)


@dataclass
class State:
    x: float
    v: float
    angle: float  # 0 is upright
    spin: float = 0.0


@dataclass
class Swing(Machine[State]):
    steps: int = 600
    period, method = 0.01, "euler"
    sensors = (
        Sensor("X", "m", -1, 1),
        Sensor("V", "m/s", -5, 5),
        Sensor("SINE", "", -1, 1),
        Sensor("COSINE", "", -1, 1),
        Sensor("SPIN", "rad/s", -30, 30),
    )
    actuators = (Actuator("FORCE", "N", -6, 6),)

    def initial(self, rng):
        return State(rng.uniform(-0.1, 0.1), 0.0, math.pi + rng.uniform(-0.2, 0.2))

    def measure(self, state):
        return state.x, state.v, math.sin(state.angle), math.cos(state.angle), state.spin

    def derivatives(self, state, force):
        return rates(state.v, state.angle, state.spin, force)

    def penalty(self, state, force):
        return badness(state.x, state.angle)

    def failed(self, state):
        return abs(state.x) > 0.6
