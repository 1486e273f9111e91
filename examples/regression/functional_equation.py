"""Find f with f(x) + 2 f(1/x) = 3x. A case asks the candidate twice: at x, and then at 1/x."""

from dataclasses import dataclass

import numpy as np

from evoboard import Actuator, Problem, Sensor


@dataclass
class State:
    x: float
    remainder: float
    """The right side, less what the left has given so far."""
    weight: float = 1.0


class FunctionalEquation(Problem[State]):
    sensors = (Sensor("X", "", 0.2, 5),)
    actuators = (Actuator("F", "", -100, 100),)
    steps = 2
    cases = 20
    varied = False
    perfect_hits = 1
    functions = "+ - * %"
    random_constants = (-3, 3)

    def start(self, rng: np.random.Generator, case: int) -> State:
        x = 0.25 * 16 ** (case % self.cases / (self.cases - 1))
        return State(x, 3 * x)

    def sense(self, state: State) -> tuple[float]:
        return (state.x,)

    def step(self, state: State, f: float) -> None:
        state.remainder -= state.weight * f
        state.x = 1 / state.x
        state.weight = 2.0

    def cost(self, state: State) -> float:
        return abs(state.remainder)

    def hits(self, state: State) -> int:
        return abs(state.remainder) < 0.01
