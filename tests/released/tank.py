from dataclasses import dataclass

from evoboard_sim import Actuator, Problem, Sensor


@dataclass
class State:
    level: float
    error: float = 0.0


@dataclass
class Tank(Problem[State]):
    """Hold a leaking tank at one metre."""

    leak: float = 0.3

    period, steps, cases = 0.1, 100, 20
    sensors = (Sensor("LEVEL", "m", 0, 4),)
    actuators = (Actuator("INFLOW", "m/s", 0, 1),)
    functions = "+ - * INTEGRAL"
    random_constants = (-2.0, 2.0)

    def start(self, rng, case):
        return State(rng.uniform(0, 2))

    def sense(self, state):
        return (state.level,)

    def step(self, state, inflow):
        state.level += self.period * (inflow - self.leak * state.level)
        state.error += self.period * abs(state.level - 1)

    def cost(self, state):
        return state.error
