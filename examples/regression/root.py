"""Solve x^3 = 2 with a program that has only constants to work with."""

from dataclasses import dataclass

import numpy as np

from evoboard import Actuator, Problem


@dataclass
class State:
    residual: float = 0.0


class Root(Problem[State]):
    sensors = ()
    actuators = (Actuator("X", "", -100, 100),)
    varied = False
    perfect_hits = 1
    functions = "+ - * %"
    random_constants = (-1.0, 1.0)

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State()

    def sense(self, state: State) -> tuple[()]:
        return ()

    def step(self, state: State, x: float) -> None:
        state.residual = x**3 - 2

    def cost(self, state: State) -> float:
        return abs(state.residual)

    def hits(self, state: State) -> int:
        return self.cost(state) < 0.001
