import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Actuator
from evoboard_sim.problem import Problem
from evoboard_sim.problems.pursuit import CAPTURE_RADIUS, EVADER_SPEED, START_RANGE, Pursuit

# With strides longer than the capture radius the evader could slip past, and the optimum would not hold.
PERIOD = CAPTURE_RADIUS


@dataclass
class State:
    x: float
    y: float
    steps: int = 0


@dataclass
class Chase(Problem[State]):
    """Pursuer against evader, each with a program of its own: a game for `evoboard coevolve`.

    Source: `pursuit` with a free evader and steps half as long, which is our own variant. The best play
    for both is along the line from pursuer to evader, and takes (distance - 0.5) / 0.33 seconds.
    Sensors: X and Y of the evader, relative to the pursuer.
    Actions: each player's heading in radians. The pursuer's speed is 1, the evader's 0.67.
    Score: total seconds, which the pursuer wants few and the evader many; a hit is a capture.
    Start: X and Y uniform within 5.
    End: the distance is 0.5 or less, or the steps run out.
    """

    steps: int = 100
    cases: int = 32

    period = PERIOD
    sensors = Pursuit.sensors
    actuators = (Actuator("PURSUER", "rad", -100, 100), Actuator("EVADER", "rad", -100, 100))
    score_unit = "s"
    functions = Pursuit.functions
    random_constants = Pursuit.random_constants
    reference = "(LIST2 (ATG Y X) (ATG Y X))"

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(*rng.uniform(-START_RANGE, START_RANGE, 2))

    def sense(self, state: State) -> tuple[float, float]:
        return state.x, state.y

    def step(self, state: State, pursuer: float, evader: float) -> None:
        state.x += PERIOD * (EVADER_SPEED * math.cos(evader) - math.cos(pursuer))
        state.y += PERIOD * (EVADER_SPEED * math.sin(evader) - math.sin(pursuer))
        state.steps += 1

    def done(self, state: State) -> bool:
        return state.x**2 + state.y**2 <= CAPTURE_RADIUS**2

    def cost(self, state: State) -> float:
        return state.steps * PERIOD

    def hits(self, state: State) -> int:
        return self.done(state)
