"""Solve y(t) = sin t + 2 * the integral from 0 to t of cos(t - r) y(r) dr. Only the equation judges."""

import math
from dataclasses import dataclass

import numpy as np

from evoboard import Actuator, Problem, Sensor

STRIDE = 0.025


@dataclass
class State:
    """cos(t - r) = cos t cos r + sin t sin r, so two running sums give the integral for every t."""

    t: float = 0.0
    cosine_sum: float = 0.0
    sine_sum: float = 0.0
    error: float = 0.0


class IntegralEquation(Problem[State]):
    sensors = (Sensor("T", "", 0, 2),)
    actuators = (Actuator("Y", "", -100, 100),)
    steps = 60
    varied = False
    perfect_hits = 1
    functions = "+ - * % SIN COS EXP"

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State()

    def sense(self, state: State) -> tuple[float]:
        return (state.t,)

    def step(self, state: State, y: float) -> None:
        cosine, sine = math.cos(state.t), math.sin(state.t)
        half = STRIDE / 2  # The trapezium rule gives each end half a stride.
        integral = cosine * state.cosine_sum + sine * state.sine_sum + (half * y if state.t else 0)
        state.error += abs(y - sine - 2 * integral) / self.steps
        weight = STRIDE if state.t else half
        state.cosine_sum += weight * y * cosine
        state.sine_sum += weight * y * sine
        state.t += STRIDE

    def cost(self, state: State) -> float:
        return state.error

    def hits(self, state: State) -> int:
        return state.error < 0.005
