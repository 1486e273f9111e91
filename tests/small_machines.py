"""Machines with short cases, so that whole searches on them are quick."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Machine, Sensor, Setpoint, Vary


@dataclass
class Turning:
    angle: float
    spin: float = 0.0


@dataclass
class WeakPendulum(Machine[Turning]):
    """It hangs at 0 and is wanted upright, which takes several swings. Its encoder counts on for ever."""

    torque: float = 9.0
    steps: int = 160
    period = 0.04
    sensors = (Sensor("ANGLE", "rad", -60, 60), Sensor("SPIN", "rad/s", -30, 30))
    actuators = (Actuator("PUSH"),)
    robustness = (Vary("torque", 0.05),)

    def initial(self, rng):
        return Turning(rng.uniform(-0.4, 0.4))

    def derivatives(self, state, push):
        return state.spin, self.torque * push - 20 * math.sin(state.angle) - 0.1 * state.spin

    def penalty(self, state, push):
        return 0.5 * (1 + math.cos(state.angle))


@dataclass
class Sliding:
    x: float
    v: float = 0.0
    target: float = 0.0


@dataclass
class Slider(Machine[Sliding]):
    mass: float = 1.0
    steps: int = 60
    period = 0.05
    method = "euler"
    sensors = (Sensor("X", "m", -4, 4), Sensor("V", "m/s", -8, 8), Sensor("TARGET", "m", -4, 4))
    actuators = (Actuator("FORCE", "N", -4, 4),)
    setpoints = (Setpoint("TARGET", -1, 1, followed_by="X"),)
    robustness = (Vary("mass", 0.2),)

    def initial(self, rng):
        return Sliding(rng.uniform(-1, 1))

    def derivatives(self, state, force):
        return state.v, force / self.mass

    def penalty(self, state, force):
        return abs(state.target - state.x)

    def failed(self, state):
        return abs(state.x) > 3.5
