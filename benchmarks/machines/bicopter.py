"""Two rotors in a plane recover from a tumble and fly to the origin. Each can only push."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Disturbance, Machine, Reading, Sensor, Vary


@dataclass
class State:
    x: float
    y: float
    tilt: float
    vx: float = 0.0
    vy: float = 0.0
    spin: float = 0.0
    wind: float = 0.0


@dataclass
class Bicopter(Machine[State]):
    mass: float = 0.5
    inertia: float = 0.004
    delay: float = 0.02
    steps: int = 250

    period = 0.02
    sensors = (
        *(Sensor(name, "m", -6, 6) for name in ("X", "Y")),
        Sensor("TILT", "rad", -4, 4),
        *(Sensor(name, "m/s", -10, 10) for name in ("VX", "VY")),
        Sensor("SPIN", "rad/s", -30, 30),
    )
    actuators = (Actuator("LEFT", "N", 0, 5), Actuator("RIGHT", "N", 0, 5))
    robustness = (
        Vary("mass", 0.1),
        Vary("inertia", 0.2),
        Disturbance("wind", 0.3, hold=1.5),
        Reading("TILT", noise=0.005),
        Reading("SPIN", noise=0.05),
    )

    def initial(self, rng):
        return State(*rng.uniform(-2, 2, 2), rng.uniform(-1.2, 1.2), spin=rng.uniform(-3, 3))

    def derivatives(self, s, left, right):
        lift = (left + right) / self.mass
        sideways = s.wind / self.mass - lift * math.sin(s.tilt)
        return (
            s.vx,
            s.vy,
            s.spin,
            sideways,
            lift * math.cos(s.tilt) - 9.81,
            0.1 * (right - left) / self.inertia,
        )

    def penalty(self, s, left, right):
        return math.hypot(s.x, s.y)

    def failed(self, s):
        return max(abs(s.x), abs(s.y)) > 5.5 or abs(s.tilt) > 3.5
