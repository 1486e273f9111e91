"""Two tanks, each fed mostly by the other's supply: a pump, and a valve that closes as its command rises."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    a: float
    b: float
    want_a: float = 0.4
    want_b: float = 0.4


@dataclass
class Tanks(Machine[State]):
    leak: float = 0.01
    steps: int = 600

    period = 1.0
    sensors = tuple(Sensor(name, "m", 0, 1) for name in ("A", "B", "WANT-A", "WANT-B"))
    actuators = (Actuator("PUMP", "%", 0, 100), Actuator("VALVE", "%", 0, 100, safe=100))
    setpoints = (
        Setpoint("WANT-A", 0.3, 0.5, hold=300, followed_by="A"),
        Setpoint("WANT-B", 0.3, 0.5, hold=300, followed_by="B"),
    )
    robustness = (
        Vary("leak", 0.2),
        *(Reading(name, noise=0.002) for name in ("A", "B")),
        *(Drive(name, chatter=1) for name in ("PUMP", "VALVE")),
    )

    def initial(self, rng):
        return State(rng.uniform(0.2, 0.6), rng.uniform(0.2, 0.6))

    def derivatives(self, s, pump, valve):
        pumped, let_in = 1.5e-4 * pump, 1.5e-4 * (100 - valve)
        return (
            0.3 * pumped + 0.7 * let_in - self.leak * math.sqrt(max(s.a, 0)),
            0.7 * pumped + 0.3 * let_in - self.leak * math.sqrt(max(s.b, 0)),
        )

    def penalty(self, s, pump, valve):
        return 10 * (abs(s.a - s.want_a) + abs(s.b - s.want_b))

    def failed(self, s):
        return s.a > 1 or s.b > 1
