import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problem import Problem

EVADER_SPEED = 0.67
CAPTURE_RADIUS = 0.5
START_RANGE = 5.0


def least_steps(x: float, y: float) -> int:
    """What the optimal pursuer needs against the optimal evader."""
    return max(math.ceil((math.hypot(x, y) - CAPTURE_RADIUS) / (1 - EVADER_SPEED)), 0)


@dataclass
class State:
    x: float
    y: float
    least_steps: int
    steps: int = 0


@dataclass
class Pursuit(Problem[State]):
    """Catch a slower evader that always runs straight away.

    Source: Koza 1992, section 15.2. All figures and the functions are recalled, not confirmed.
    Sensors: X and Y of the evader, relative to the pursuer.
    Actions: the heading in radians. The pursuer moves 1 a step, the evader 0.67.
    Score: total steps; a hit is a capture within 1% of the optimal time.
    Start: X and Y uniform within 5.
    End: the distance is 0.5 or less, or the steps run out.
    """

    steps: int = 100
    cases: int = 20

    sensors = (Sensor("X", "", -200, 200), Sensor("Y", "", -200, 200))
    actuators = (Actuator("HEADING", "rad", -100, 100),)
    perfect_hits = 1
    score_unit = "steps"
    functions = "+ - * % EXP IFLTZ"
    random_constants = (-1.0, 1.0)
    reference = "(ATG Y X)"

    def start(self, rng: np.random.Generator, case: int) -> State:
        x, y = rng.uniform(-START_RANGE, START_RANGE, 2)
        return State(x, y, least_steps(x, y))

    def sense(self, state: State) -> tuple[float, float]:
        return state.x, state.y

    def step(self, state: State, heading: float) -> None:
        stretch = 1 + EVADER_SPEED / math.hypot(state.x, state.y)
        state.x = state.x * stretch - math.cos(heading)
        state.y = state.y * stretch - math.sin(heading)
        state.steps += 1

    def done(self, state: State) -> bool:
        return state.x**2 + state.y**2 <= CAPTURE_RADIUS**2

    def cost(self, state: State) -> float:
        return state.steps

    def hits(self, state: State) -> int:
        return self.done(state) and state.steps <= 1.01 * state.least_steps
