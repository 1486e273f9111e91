"""A reactive plant for the speed sweep, with a list for its state, a table, exponentials and noise."""

import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim import Actuator, Noise, Problem, Sensor

ZONES = 8
RECIPE = (0.3, 0.5, 0.8, 1.0, 1.0, 0.9, 0.6, 0.4)


@dataclass
class State:
    heat: list[float]
    noise: Noise
    fired: float = 0.0
    stress: float = 0.0
    step: int = 0


@dataclass
class Kiln(Problem[State]):
    """Make the middle of a kiln follow a recipe, with a burner at each end and a vent."""

    conduction: float = 0.3
    radiation: float = 0.01

    steps, cases = 240, 16
    sensors = tuple(Sensor(name, "", 0, 4) for name in ("FRONT", "MIDDLE", "BACK", "WANTED", "FIRED"))
    actuators = (Actuator("FORE", "", 0, 1), Actuator("AFT", "", 0, 1), Actuator("VENT", "", 0, 1))
    functions = "+ - * AQ MIN MAX INTEGRAL"
    random_constants = (-2.0, 2.0)

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(rng.uniform(0.1, 0.3, ZONES).tolist(), Noise.seeded(rng))

    def wanted(self, state: State) -> float:
        return RECIPE[min(state.step * len(RECIPE) // self.steps, len(RECIPE) - 1)]

    def sense(self, state: State) -> tuple[float, ...]:
        return state.heat[0], state.heat[ZONES // 2], state.heat[-1], self.wanted(state), state.fired

    def step(self, state: State, fore: float, aft: float, vent: float) -> None:
        draught = 0.02 * vent * state.noise.uniform(0.5, 1.5)
        heat = [state.heat[0] + fore, *state.heat, state.heat[-1] + aft]
        state.heat = [
            heat[at]
            + self.conduction * (heat[at - 1] + heat[at + 1] - 2 * heat[at])
            - self.radiation * heat[at] ** 4
            - draught * heat[at]
            for at in range(1, ZONES + 1)
        ]
        middle = state.heat[ZONES // 2]
        state.fired += 0.1 * (1 - state.fired) * math.exp(-2 / middle)
        state.stress += abs(middle - self.wanted(state)) + 0.2 * (max(state.heat) - min(state.heat))
        state.step += 1

    def cost(self, state: State) -> float:
        return state.stress / self.steps + 1 - state.fired
