"""A machine for the speed sweep that runs as plain Python: a fan heater dries grain to a wanted moisture."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    moisture: float
    air: float = 20.0
    wanted: float = 0.0


@dataclass
class Dryer(Machine[State]):
    inflow: float = 24.0  # % moisture
    steps: int = 60

    plain_python = True
    period, method = 10.0, "euler"
    sensors = (Sensor("MOISTURE", "%", 0, 40), Sensor("AIR", "C", 0, 120), Sensor("WANTED", "%", 0, 40))
    actuators = (Actuator("HEAT", "%", 0, 100),)
    setpoints = (Setpoint("WANTED", 12, 16, hold=300, followed_by="MOISTURE"),)
    robustness = (Vary("inflow", 0.1), Reading("MOISTURE", noise=0.05))

    def initial(self, rng):
        return State(rng.uniform(14, 18))

    def derivatives(self, state, heat):
        drying = 0.002 * math.exp(state.air / 40) * state.moisture
        return 0.01 * (self.inflow - state.moisture) - drying, (20 + 0.8 * heat - state.air) / 40

    def penalty(self, state, heat):
        return abs(state.wanted - state.moisture)
