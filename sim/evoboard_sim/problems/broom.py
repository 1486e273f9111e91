from dataclasses import dataclass
from typing import Literal

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problem import Problem
from evoboard_sim.problems.common.pole import PoleOnCart

PERIOD = 0.02
BROOM = PoleOnCart(cart_mass=0.9, pole_mass=0.1, half_length=0.8106, gravity=1.0)
RADIUS = 0.07
BEST_OF_EXAMPLE_1 = "(+ (+ (+ (CUB (+ AVL AVL)) (+ VEL AVL)) ANG) (+ (* (+ VEL AVL) (+ (SRT ANG) AVL)) ANG))"
BEST_OF_EXAMPLE_2 = "(+ (* 3 (+ VEL (+ ANG AVL))) (* VEL (- (SQ ANG) (SQ AVL))))"


@dataclass
class State:
    vel: float
    ang: float
    avl: float
    steps: int = 0


@dataclass
class Broom(Problem[State]):
    """Bring a cart to rest with its broom upright in the least time, pushing left or right.

    Source: Koza 1992, section 11.1. The cart-pole equations and their Euler step are reconstructions.
    Sensors: the cart's velocity VEL, the broom's angle ANG and its angular velocity AVL.
    Actions: a force of 1 N (example 2: 4 N), to the right if the output is positive, else to the left.
    Score: total seconds over all cases; a hit is a broom balanced before the time-out.
    Start: all three readings uniform within 0.2 (example 2: 0.5).
    End: the norm of the readings is below 0.07, or 6 s (example 2: 8 s) have passed.
    """

    example: Literal[1, 2] = 1
    cases: int = 10

    period = PERIOD
    sensors = (Sensor("VEL", "m/s", -40, 40), Sensor("ANG", "rad", -80, 80), Sensor("AVL", "rad/s", -40, 40))
    score_unit = "s"
    functions = "+ - * % GT SIG ABS SRT SQ CUB"
    random_constants = (-1.0, 1.0)

    def __post_init__(self) -> None:
        self.start_range, force, self.steps = (0.2, 1, 300) if self.example == 1 else (0.5, 4, 400)
        self.actuators = (Actuator("FORCE", "N", -force, force, wrapper="bang-bang"),)
        self.reference = BEST_OF_EXAMPLE_1 if self.example == 1 else BEST_OF_EXAMPLE_2

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(*rng.uniform(-self.start_range, self.start_range, 3))

    def sense(self, state: State) -> tuple[float, float, float]:
        return state.vel, state.ang, state.avl

    def step(self, state: State, force: float) -> None:
        cart, broom = BROOM.accelerations(force, state.ang, state.avl)
        state.ang += PERIOD * state.avl
        state.avl += PERIOD * broom
        state.vel += PERIOD * cart
        state.steps += 1

    def done(self, state: State) -> bool:
        return state.vel**2 + state.ang**2 + state.avl**2 < RADIUS**2

    def cost(self, state: State) -> float:
        return state.steps * PERIOD

    def hits(self, state: State) -> int:
        return self.done(state)
