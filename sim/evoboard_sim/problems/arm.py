import itertools
import math
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problem import Problem

TARGETS = tuple(itertools.product((0.2, 0.45, 0.7, 0.95, 1.2), repeat=2))
TOLERANCE = 0.05
EXACT_ELBOW = "(ACOS (- (* 0.5 (+ (* X X) (* Y Y))) 1))"


@dataclass
class State:
    x: float
    y: float
    miss: float = 0.0


@dataclass
class Arm(Problem[State]):
    """Find the two joint angles that put the tip of a two-link arm on a target.

    Source: Koza 1992, chapter 19, has inverse kinematics; every setting here is our own.
    Sensors: the target's X and Y, in link lengths.
    Actions: the angles of SHOULDER and ELBOW.
    Score: total distance from tip to target; a hit is a distance below 0.05.
    Start: 25 targets on a grid from 0.2 to 1.2.
    End: after one evaluation.
    """

    cases = len(TARGETS)
    varied = False
    perfect_hits = 1
    sensors = (Sensor("X", "", -2, 2), Sensor("Y", "", -2, 2))
    actuators = (Actuator("SHOULDER", "rad", -7, 7), Actuator("ELBOW", "rad", -7, 7))
    score_unit = "link lengths"
    functions = "+ - * % ATG SRT ACOS"
    random_constants = (-1.0, 1.0)
    reference = f"(LIST2 (- (ATG Y X) (* 0.5 {EXACT_ELBOW})) {EXACT_ELBOW})"
    koza_settings = MappingProxyType({"population": 2000})

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(*TARGETS[case % len(TARGETS)])

    def sense(self, state: State) -> tuple[float, float]:
        return state.x, state.y

    def step(self, state: State, shoulder: float, elbow: float) -> None:
        x = math.cos(shoulder) + math.cos(shoulder + elbow)
        y = math.sin(shoulder) + math.sin(shoulder + elbow)
        state.miss = math.hypot(x - state.x, y - state.y)

    def cost(self, state: State) -> float:
        return state.miss

    def hits(self, state: State) -> int:
        return state.miss < TOLERANCE
