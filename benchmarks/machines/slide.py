"""A slide that sticks: friction at rest takes 40% of the motor's force, and falls once it moves."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    position: float
    speed: float = 0.0
    target: float = 0.0


@dataclass
class Slide(Machine[State]):
    mass: float = 1.0
    breakaway: float = 4.0  # N
    delay: float = 0.004
    steps: int = 500

    period = 0.004
    sensors = (Sensor("POSITION", "mm", -60, 60), Sensor("TARGET", "mm", -60, 60))
    actuators = (Actuator("FORCE", "N", -10, 10),)
    setpoints = (Setpoint("TARGET", -10, 10, hold=0.5, followed_by="POSITION"),)
    robustness = (
        Vary("mass", 0.2),
        Vary("breakaway", 0.25),
        Reading("POSITION", quantum=0.01),
        Drive("FORCE", chatter=0.5),
    )

    def initial(self, rng):
        return State(rng.uniform(-10, 10))

    def advance(self, s, force):
        friction = self.breakaway * (0.6 + 0.4 / (1 + (s.speed / 10) ** 2))
        per_newton = 1000 * self.period / self.mass
        free = s.speed + per_newton * (force - 0.005 * s.speed)
        s.speed = math.copysign(max(abs(free) - per_newton * friction, 0.0), free)
        s.position += self.period * s.speed

    def penalty(self, s, force):
        return math.sqrt(abs(s.target - s.position))

    def failed(self, s):
        return abs(s.position) > 50
