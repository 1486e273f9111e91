"""Solve y' + y cos x = 0 with y(0) = 1. A candidate is judged by the equation, not by a known solution."""

import math
from dataclasses import dataclass

import numpy as np

from evoboard import Actuator, Problem, Sensor

STRIDE = 0.1


@dataclass
class State:
    x: float = 0.0
    last_y: float = 0.0
    error: float = 0.0


class DifferentialEquation(Problem[State]):
    sensors = (Sensor("X", "", 0, 7),)
    actuators = (Actuator("Y", "", -100, 100),)
    steps = 63
    varied = False
    perfect_hits = 1
    functions = "+ - * % SIN COS EXP RLOG"

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State()

    def sense(self, state: State) -> tuple[float]:
        return (state.x,)

    def step(self, state: State, y: float) -> None:
        if state.x == 0:
            state.error = abs(y - 1)
        else:
            slope, middle = (y - state.last_y) / STRIDE, (y + state.last_y) / 2
            state.error += abs(slope + middle * math.cos(state.x - STRIDE / 2)) / self.steps
        state.x, state.last_y = state.x + STRIDE, y

    def cost(self, state: State) -> float:
        return state.error

    def hits(self, state: State) -> int:
        return state.error < 0.01
