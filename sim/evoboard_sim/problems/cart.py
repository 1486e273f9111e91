from dataclasses import dataclass

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problem import Problem

PERIOD = 0.02
START_RANGE = 0.75


@dataclass
class State:
    x: float
    v: float
    steps: int = 0


@dataclass
class Cart(Problem[State]):
    """Bring a cart to rest at the origin in the least time, pushing left or right.

    Source: Koza 1992, section 7.1. The Euler step and the capture radius are reconstructions.
    Sensors: position X and velocity V.
    Actions: a force of 1 N, to the right if the output is positive, else to the left.
    Score: total seconds over all cases; a hit is a cart captured before the time-out.
    Start: position and velocity uniform within 0.75.
    End: hypot(x, v) is below the radius, or the steps run out.
    """

    mass: float = 2.0
    radius: float = 0.1
    steps: int = 500
    cases: int = 20

    period = PERIOD
    sensors = (Sensor("X", "m", -40, 40), Sensor("V", "m/s", -8, 8))
    actuators = (Actuator("FORCE", "N", -1, 1, wrapper="bang-bang"),)
    score_unit = "s"
    functions = "+ - * % GT ABS"
    constants = (-1,)
    reference = "(GT (* -1 X) (* V (ABS V)))"

    def __post_init__(self) -> None:
        if self.mass <= 0 or self.radius < 0:
            raise EvoboardError("the mass must be above 0, and the radius 0 or more")

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(*rng.uniform(-START_RANGE, START_RANGE, 2))

    def sense(self, state: State) -> tuple[float, float]:
        return state.x, state.v

    def step(self, state: State, force: float) -> None:
        state.x += PERIOD * state.v
        state.v += PERIOD / self.mass * force
        state.steps += 1

    def done(self, state: State) -> bool:
        return state.x * state.x + state.v * state.v < self.radius**2

    def cost(self, state: State) -> float:
        return state.steps * PERIOD

    def hits(self, state: State) -> int:
        return self.done(state)
