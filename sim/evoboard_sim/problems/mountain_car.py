import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problems.common.classic_control import Twin, clip

LEFT_WALL, RIGHT_END = -1.2, 0.6
MAX_SPEED = 0.07
GRAVITY = 0.0025


@dataclass
class State:
    x: float
    v: float = 0.0
    reward: float = 0.0

    def roll(self, thrust: float) -> None:
        self.v = clip(self.v + thrust - GRAVITY * math.cos(3 * self.x), MAX_SPEED)
        self.x = min(max(self.x + self.v, LEFT_WALL), RIGHT_END)
        if self.x == LEFT_WALL:
            self.v = max(self.v, 0.0)


@dataclass
class MountainCar(Twin[State]):
    """Rock a weak car out of a valley in the fewest steps, as in Gymnasium's MountainCar-v0.

    Source: the equations of Gymnasium's MountainCar-v0.
    Sensors: position X and velocity V, per step.
    Actions: push right if the output is positive, else left. Gymnasium's third action, coasting, is not used.
    Score: -1 for each step; a hit is a car at the flag.
    Start: at rest, with X uniform from -0.6 to -0.4.
    End: X reaches 0.5, or 200 steps.
    """

    flag = 0.5
    steps = 200
    sensors = (Sensor("X", "", LEFT_WALL, RIGHT_END), Sensor("V", "", -MAX_SPEED, MAX_SPEED))
    actuators = (Actuator("PUSH", wrapper="bang-bang"),)

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(rng.uniform(-0.6, -0.4))

    def sense(self, state: State) -> tuple[float, float]:
        return state.x, state.v

    def step(self, state: State, push: float) -> None:
        state.roll(0.001 * push)
        state.reward -= 1

    def done(self, state: State) -> bool:
        return state.x >= self.flag and state.v >= 0

    def hits(self, state: State) -> int:
        return self.done(state)
