"""A plain Problem, whose target shows only in its cost."""

from dataclasses import dataclass

from evoboard_sim import Actuator, Problem, Sensor


@dataclass
class State:
    temp: float
    lagged: float
    error: float = 0.0


@dataclass
class Oven(Problem[State]):
    """Heat to 60 C and hold it; the thermometer lags by 30 s."""

    steps: int = 200
    period, cases = 1.0, 16
    sensors = (Sensor("TEMP", "C", 0, 150),)
    actuators = (Actuator("POWER", "", 0, 1),)
    functions = "+ - * INTEGRAL"
    random_constants = (-2.0, 2.0)

    def start(self, rng, case):
        t = rng.uniform(15, 25)
        return State(t, t)

    def sense(self, s):
        return (s.lagged,)

    def step(self, s, power):
        s.temp += (120 * power - (s.temp - 20)) / 100
        s.lagged += (s.temp - s.lagged) / 30
        s.error += abs(s.temp - 60)

    def cost(self, s):
        return s.error / self.steps
