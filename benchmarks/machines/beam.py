"""A ball on a beam: a slow servo, one noisy distance sensor and rolling friction."""

import math
from dataclasses import dataclass

from evoboard_sim.machines import Actuator, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    pos: float
    vel: float = 0.0
    horn: float = 0.0  # degrees
    target: float = 0.0


@dataclass
class Beam(Machine[State]):
    ratio: float = 0.15  # beam angle / horn angle
    tau: float = 0.06
    level: float = 0.0  # rad: the beam is never quite level
    roll: float = 0.015  # m/s^2 rolling friction
    delay: float = 0.05
    steps: int = 300
    period = 0.033
    substeps = 2
    sensors = (Sensor("POS", "m", -0.2, 0.2), Sensor("TARGET", "m", -0.2, 0.2))
    actuators = (Actuator("SERVO", "deg", -45, 45),)
    setpoints = (Setpoint("TARGET", -0.1, 0.1, hold=5.0, followed_by="POS"),)
    robustness = (
        Vary("ratio", 0.15),
        Vary("tau", 0.3),
        Vary("level", by=0.015),
        Vary("roll", 0.5),
        Vary("delay", by=0.015),
        Reading("POS", noise=0.0025, quantum=0.001),
        Drive("SERVO", slew=400, chatter=2.0),
    )

    def initial(self, rng):
        return State(rng.uniform(-0.12, 0.12))

    def derivatives(self, s, servo):
        beam = self.ratio * math.sin(math.radians(s.horn)) + self.level
        return (
            s.vel,
            0.6 * 9.81 * math.sin(beam) - self.roll * math.tanh(s.vel / 0.005),
            (servo - s.horn) / self.tau,
        )

    def penalty(self, s, servo):
        return abs(s.target - s.pos) / 0.1

    def failed(self, s):
        return abs(s.pos) > 0.2
