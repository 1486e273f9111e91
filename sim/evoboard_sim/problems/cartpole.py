import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problems.common.classic_control import Twin
from evoboard_sim.problems.common.pole import PoleOnCart

PERIOD = 0.02
POLE = PoleOnCart(cart_mass=1.0, pole_mass=0.1, half_length=0.5, gravity=9.8)
TRACK_END = 2.4
FALLEN = math.radians(12)


@dataclass
class State:
    x: float
    v: float
    angle: float
    spin: float
    reward: float = 0.0


@dataclass
class Cartpole(Twin[State]):
    """Keep a pole upright on a cart, as in Gymnasium's CartPole-v1.

    Source: the equations of Gymnasium's CartPole-v1.
    Sensors: the cart's position X and velocity V, the pole's ANGLE and its rate SPIN.
    Actions: a force of 10 N, to the right if the output is positive, else to the left.
    Score: 1 for each step; a hit is an episode that lasts all 500.
    Start: all four readings uniform within 0.05.
    End: the pole leans over 12 degrees, the cart is 2.4 m out, or 500 steps.
    """

    period = PERIOD
    steps = 500
    best_return = 500.0
    sensors = (
        Sensor("X", "m", -4.8, 4.8),
        Sensor("V", "m/s", -10, 10),
        Sensor("ANGLE", "rad", -0.42, 0.42),
        Sensor("SPIN", "rad/s", -10, 10),
    )
    actuators = (Actuator("FORCE", "N", -10, 10, wrapper="bang-bang"),)

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(*rng.uniform(-0.05, 0.05, 4))

    def sense(self, state: State) -> tuple[float, float, float, float]:
        return state.x, state.v, state.angle, state.spin

    def step(self, state: State, force: float) -> None:
        cart, pole = POLE.accelerations(force, state.angle, state.spin)
        state.x += PERIOD * state.v
        state.v += PERIOD * cart
        state.angle += PERIOD * state.spin
        state.spin += PERIOD * pole
        state.reward += 1

    def done(self, state: State) -> bool:
        return abs(state.x) > TRACK_END or abs(state.angle) > FALLEN

    def hits(self, state: State) -> int:
        return state.reward >= self.steps
