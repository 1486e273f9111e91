from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problem import Problem

TOLERANCE = 0.01


@dataclass
class State:
    x: float
    wanted: float
    output: float = 0.0


@dataclass
class Quartic(Problem[State]):
    """Find x^4 + x^3 + x^2 + x from samples of it.

    Source: Koza 1992, section 7.3.
    Sensors: X.
    Actions: the value Y.
    Score: the sum of absolute errors; a hit is an error within 0.01.
    Start: X uniform within 1.
    End: after one evaluation.
    """

    cases: int = 20

    sensors = (Sensor("X"),)
    actuators = (Actuator("Y", "", -100, 100),)
    perfect_hits = 1
    score_unit = "absolute error"
    functions = "+ - * % SIN COS EXP RLOG"
    reference = "(+ X (* (+ X (* (* (+ X (- (COS (- X X)) (- X X))) X) X)) X))"

    def start(self, rng: np.random.Generator, case: int) -> State:
        x = rng.uniform(-1, 1)
        return State(x, x**4 + x**3 + x**2 + x)

    def sense(self, state: State) -> tuple[float]:
        return (state.x,)

    def step(self, state: State, y: float) -> None:
        state.output = y

    def cost(self, state: State) -> float:
        return abs(state.output - state.wanted)

    def hits(self, state: State) -> int:
        return self.cost(state) <= TOLERANCE
