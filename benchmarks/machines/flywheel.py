"""A pendulum swings itself up, and balances, by speeding up a wheel at its tip. The wheel has a top speed."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Drive, Machine, Reading, Sensor, Vary


@dataclass
class State:
    angle: float  # 0 is upright
    rate: float = 0.0
    wheel: float = 0.0


@dataclass
class Flywheel(Machine[State]):
    weight: float = 0.25  # N m with the pendulum level
    inertia: float = 0.005
    stall: float = 0.07  # N m
    delay: float = 0.005
    steps: int = 700

    period = 0.01
    sensors = (
        Sensor("ANGLE", "deg", -180, 180),
        Sensor("RATE", "deg/s", -1500, 1500),
        Sensor("WHEEL", "rpm", -6000, 6000),
    )
    actuators = (Actuator("DUTY", "%", -100, 100),)
    robustness = (
        Vary("weight", 0.05),
        Vary("inertia", 0.05),
        Vary("stall", 0.1),
        Reading("ANGLE", noise=0.1, bias=0.2),
        Reading("RATE", noise=1.0),
        Drive("DUTY", chatter=0.1),
    )

    def initial(self, rng):
        return State(math.pi + rng.uniform(-0.3, 0.3))

    def measure(self, s):
        return (math.degrees(s.angle) + 180) % 360 - 180, math.degrees(s.rate), s.wheel * 30 / math.pi

    def derivatives(self, s, duty):
        torque = self.stall * (duty / 100 - s.wheel / 450)
        turning = (self.weight * math.sin(s.angle) - torque - 2e-4 * s.rate) / self.inertia
        return s.rate, turning, torque / 1.5e-4 - turning

    def penalty(self, s, duty):
        return 0.5 * (1 - math.cos(s.angle)) + 0.05 * abs(s.wheel) / 450
