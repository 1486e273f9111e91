"""A gantry moves a hanging load to a mark. Nothing measures the load's swing but the rope's angle."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    x: float
    speed: float = 0.0
    sway: float = 0.0
    sway_rate: float = 0.0
    target: float = 0.0


@dataclass
class Crane(Machine[State]):
    rope: float = 0.6  # m
    load: float = 0.5  # kg, under a trolley of 1
    delay: float = 0.02
    steps: int = 400

    period = 0.025
    sensors = (
        Sensor("X", "m", -1.5, 1.5),
        Sensor("SWAY", "rad", -1.5, 1.5),
        Sensor("TARGET", "m", -1.5, 1.5),
    )
    actuators = (Actuator("FORCE", "N", -4, 4),)
    setpoints = (Setpoint("TARGET", -0.8, 0.8, hold=5, followed_by="X"),)
    robustness = (
        Vary("rope", 0.3),
        Vary("load", 0.5),
        Reading("X", quantum=0.0005),
        Reading("SWAY", noise=0.002),
        Drive("FORCE", chatter=0.3),
    )

    def initial(self, rng):
        return State(rng.uniform(-0.8, 0.8))

    def derivatives(self, s, force):
        sine, cosine = math.sin(s.sway), math.cos(s.sway)
        pull = self.load * sine * (self.rope * s.sway_rate**2 + 9.81 * cosine)
        push = (force - 1.2 * s.speed + pull) / (1 + self.load * sine**2)
        return s.speed, push, s.sway_rate, -(push * cosine + 9.81 * sine) / self.rope

    def penalty(self, s, force):
        return abs(s.x + self.rope * math.sin(s.sway) - s.target) + 0.5 * abs(s.sway)

    def failed(self, s):
        return abs(s.x) > 1.3
