import itertools
import math
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problem import Problem

CAB, TRAILER = 6.0, 14.0
METRES_PER_STEP = 0.2
RIGHT_ANGLE = math.pi / 2
STARTS = tuple(itertools.product((20.0, 40.0), (-50.0, 50.0), (-RIGHT_ANGLE, RIGHT_ANGLE)))


@dataclass
class State:
    x: float
    y: float
    tang: float
    diff: float = 0.0


@dataclass
class Truck(Problem[State]):
    """Back a tractor and trailer up to a loading dock at the origin.

    Source: Koza 1992, section 11.2. The kinematics, the sign of DIFF and scaling the errors before
    squaring them are reconstructions.
    Sensors: X and Y of the trailer's rear, the trailer's angle TANG, and DIFF, that less the cab's angle.
    Actions: the steering angle, within 1 rad.
    Score: the sum of x^2 + (2y)^2 + (40 TANG / pi)^2 at the end; a hit is a docked trailer.
    Start: eight cases, with x 20 or 40 m, y -50 or 50 m and the whole truck facing north or south.
    End: docked (x < 0.1 m, y within 0.42 m, TANG within 0.12 rad), x <= 0, or 3,000 steps.
    """

    steps: int = 3000

    period = 0.02
    cases = len(STARTS)
    varied = False
    perfect_hits = 1
    sensors = (
        Sensor("X", "m", -1, 650),
        Sensor("Y", "m", -650, 650),
        Sensor("TANG", "rad", -3.2, 3.2),
        Sensor("DIFF", "rad", -1.6, 1.6),
    )
    actuators = (Actuator("STEER", "rad", -1, 1),)
    score_unit = "squared miss"
    functions = "+ - * % ATG IFLTZ"
    random_constants = (-1.0, 1.0)
    reference = "(- (* 6 (- (ATG Y 5) TANG)) (* 2 DIFF))"
    koza_settings = MappingProxyType({"population": 1000})

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(*STARTS[case % len(STARTS)])

    def sense(self, state: State) -> tuple[float, float, float, float]:
        return state.x, state.y, state.tang, state.diff

    def step(self, state: State, steer: float) -> None:
        hitch = METRES_PER_STEP * math.cos(steer)
        backwards = hitch * math.cos(state.diff)
        cab_turn = -math.atan(METRES_PER_STEP / CAB * math.sin(steer))
        trailer_turn = math.atan(hitch * math.sin(state.diff) / TRAILER)
        state.x -= backwards * math.cos(state.tang)
        state.y -= backwards * math.sin(state.tang)
        state.tang = math.remainder(state.tang + trailer_turn, math.tau)
        # At a right angle it is the cab that gives way.
        state.diff = min(max(state.diff + trailer_turn - cab_turn, -RIGHT_ANGLE), RIGHT_ANGLE)

    def done(self, state: State) -> bool:
        return state.x <= 0 or self.hits(state) > 0

    def cost(self, state: State) -> float:
        return state.x**2 + (2 * state.y) ** 2 + (40 / math.pi * state.tang) ** 2

    def hits(self, state: State) -> int:
        return state.x < 0.1 and abs(state.y) < 0.42 and abs(state.tang) < 0.12
