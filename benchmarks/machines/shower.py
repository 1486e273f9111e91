"""A flow heater with a long pipe, as a plain Problem. Its thermistor's voltage falls as the water warms."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Problem, Sensor

PIPE_STEPS = 12


@dataclass
class State:
    chamber: float
    pipe: list[float]
    inlet: float
    flow: float  # kg/s
    discomfort: float = 0.0


@dataclass
class Shower(Problem[State]):
    steps: int = 400

    period, cases = 0.25, 16
    sensors = (Sensor("THERMISTOR", "V", 0, 3.3),)
    actuators = (Actuator("POWER", "kW", 0, 12),)

    def start(self, rng, case):
        inlet = rng.uniform(8, 18)
        return State(inlet, [inlet] * PIPE_STEPS, inlet, rng.uniform(0.05, 0.08))

    def sense(self, s):
        ratio = math.exp(3950 * (1 / (s.pipe[-1] + 273.15) - 1 / 298.15))
        return (3.3 * ratio / (1 + ratio),)

    def step(self, s, power):
        s.chamber += self.period * (power / 4.18 - s.flow * (s.chamber - s.inlet)) / 0.3
        s.pipe = [s.chamber, *s.pipe[:-1]]
        s.discomfort += abs(s.pipe[-1] - 39)

    def cost(self, s):
        return s.discomfort / self.steps
