import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problems.common.classic_control import Twin, clip

PERIOD = 0.05
GRAVITY, MASS, LENGTH = 10.0, 1.0, 1.0
MAX_SPIN = 8.0
UPRIGHT = 0.1


@dataclass
class State:
    angle: float
    spin: float
    sine: float
    """Of the angle; both the sensor and the next step need it."""
    reward: float = 0.0


@dataclass
class Pendulum(Twin[State]):
    """Swing a pendulum up with a weak motor and hold it, as in Gymnasium's Pendulum-v1.

    Source: the equations of Gymnasium's Pendulum-v1.
    Sensors: X and Y, the cosine and sine of the angle from upright, and the angle's rate SPIN.
    Actions: a torque within 2 N m.
    Score: each step loses angle^2 + 0.1 SPIN^2 + 0.001 torque^2; a hit ends within 0.1 rad of upright.
    Start: any angle, with SPIN uniform within 1.
    End: after 200 steps.
    """

    period = PERIOD
    steps = 200
    sensors = (Sensor("X"), Sensor("Y"), Sensor("SPIN", "rad/s", -MAX_SPIN, MAX_SPIN))
    actuators = (Actuator("TORQUE", "N m", -2, 2),)

    def start(self, rng: np.random.Generator, case: int) -> State:
        angle = rng.uniform(-math.pi, math.pi)
        return State(angle, rng.uniform(-1, 1), math.sin(angle))

    def sense(self, state: State) -> tuple[float, float, float]:
        return math.cos(state.angle), state.sine, state.spin

    def step(self, state: State, torque: float) -> None:
        state.reward -= state.angle**2 + 0.1 * state.spin**2 + 0.001 * torque**2
        acceleration = 1.5 * GRAVITY / LENGTH * state.sine + 3 / (MASS * LENGTH**2) * torque
        state.spin = clip(state.spin + PERIOD * acceleration, MAX_SPIN)
        state.angle = math.remainder(state.angle + PERIOD * state.spin, math.tau)
        state.sine = math.sin(state.angle)

    def hits(self, state: State) -> int:
        return abs(state.angle) < UPRIGHT
