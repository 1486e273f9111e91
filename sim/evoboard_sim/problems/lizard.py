import itertools
import math
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.noise import Noise
from evoboard_sim.problem import Problem

SECONDS = 300.0
REACH = 10.0
AREA = 2 * REACH * REACH
HABITATS = tuple(itertools.product(np.linspace(0.003, 0.005, 6), np.linspace(0.5, 1.5, 6)))
ABUNDANCE = Sensor("AB", "1/(m2 s)", 0, 0.006)
CHANCE_BY_BEARING = "(IFLTE (ATG Y X) -1.0472 0 (MIN 1 (- 1 (* 0.31831 (ATG Y X)))))"


@dataclass
class Hunter:
    back_at: float = 0.0
    eaten: int = 0

    def chase(self, now: float, seconds: float, caught: bool) -> None:
        if now >= self.back_at:
            self.back_at = now + seconds
            self.eaten += caught


@dataclass
class State:
    ab: float
    vel: float
    best_radius: float
    noise: Noise
    lizard: Hunter
    optimal: Hunter
    """Meets the same insects with the optimal rule, to decide the hit."""
    x: float = 0.0
    y: float = 0.0
    now: float = 0.0
    insects: int = 0

    def await_insect(self) -> None:
        self.now -= math.log(self.noise.uniform()) / (AREA * self.ab)
        self.x, self.y = self.noise.uniform(0, REACH), self.noise.uniform(-REACH, REACH)


@dataclass
class Lizard(Problem[State]):
    """Decide which insects are worth a chase, when those that land meanwhile are lost.

    Source: Koza 1992, section 11.3. Poisson arrivals and the optimal rule are reconstructions. Koza's
    lizard also chases on an output of exactly 0.
    Sensors: the insect's X and Y, the abundance AB of insects and the lizard's speed VEL.
    Actions: chase if the output is positive. In example 2 the insect may be gone, by its bearing.
    Score: insects eaten; a hit is at most one fewer than the optimal rule eats in that case.
    Start: each of 36 pairs of AB and VEL in turn. A step is one insect.
    End: after 300 s.
    """

    example: Literal[1, 2] = 1
    cases: int = 72

    steps = 600
    sensors = (
        Sensor("X", "m", 0, REACH),
        Sensor("Y", "m", -REACH, REACH),
        ABUNDANCE,
        Sensor("VEL", "m/s", 0, 2),
    )
    actuators = (Actuator("CHASE", "", 0, 1, wrapper="bang-bang"),)
    score_unit = "insects"
    higher_is_better = True
    functions = "+ - * % SREXPT IFLTE"
    random_constants = (-1.0, 1.0)
    koza_settings = MappingProxyType({"population": 1000, "selection": "tournament", "generations": 61})

    def __post_init__(self) -> None:
        # The optimal rule chases within chance * cbrt(3 VEL / (AB * the integral of chance^3 over bearings)).
        self.radius_factor = 3 / (math.pi if self.example == 1 else math.pi * (1 / 3 + 15 / 64))
        radius = f"(SREXPT (% (* {self.radius_factor:.5f} VEL) AB) 0.33333)"
        radius = radius if self.example == 1 else f"(* {CHANCE_BY_BEARING} {radius})"
        self.reference = f"(- {radius} (SRT (+ (* X X) (* Y Y))))"

    def start(self, rng: np.random.Generator, case: int) -> State:
        ab, vel = HABITATS[case % len(HABITATS)]
        state = State(
            ab, vel, math.cbrt(self.radius_factor * vel / ab), Noise.seeded(rng), Hunter(), Hunter()
        )
        state.await_insect()
        return state

    def sense(self, state: State) -> tuple[float, float, float, float]:
        return state.x, state.y, state.ab, state.vel

    def step(self, state: State, chase: float) -> None:
        distance, chance, caught = math.hypot(state.x, state.y), 1.0, True
        if self.example == 2:
            bearing = math.atan2(state.y, state.x)
            chance = 0.0 if bearing < -math.pi / 3 else min(1.0, 1 - bearing / math.pi)
            caught = state.noise.uniform() < chance
        seconds = 2 * distance / state.vel
        if chase > 0:
            state.lizard.chase(state.now, seconds, caught)
        if distance <= chance * state.best_radius:
            state.optimal.chase(state.now, seconds, caught)
        state.insects += 1
        state.await_insect()

    def done(self, state: State) -> bool:
        return state.now >= SECONDS

    def cost(self, state: State) -> float:
        return state.insects - state.lizard.eaten

    def raw(self, state: State) -> float:
        return state.lizard.eaten

    def hits(self, state: State) -> int:
        return state.lizard.eaten >= state.optimal.eaten - 1
