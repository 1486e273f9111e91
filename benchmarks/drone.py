"""A user's own file, for user_plant.py: a drone in a plane holds its place with two rotors."""

import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.machines import Actuator, Machine, Sensor


@dataclass
class State:
    x: float
    y: float
    roll: float
    vx: float = 0.0
    vy: float = 0.0
    spin: float = 0.0


@dataclass
class Drone(Machine[State]):
    mass: float = 0.5
    arm: float = 0.1
    inertia: float = 0.02
    drag: float = 0.5

    period = 0.02
    steps = 200
    sensors = tuple(Sensor(name, "", -100, 100) for name in ("X", "Y", "ROLL", "VX", "VY", "SPIN"))
    actuators = (Actuator("LEFT", "N", -2, 2), Actuator("RIGHT", "N", -2, 2))
    functions = "+ - * AQ MIN MAX"

    def initial(self, rng: np.random.Generator) -> State:
        return State(*rng.uniform(-0.5, 0.5, 3).tolist())

    def derivatives(self, state: State, left: float, right: float) -> tuple[float, ...]:
        lift = 9.81 + (left + right) / self.mass
        return (
            state.vx,
            state.vy,
            state.spin,
            -lift * math.sin(state.roll) - self.drag * state.vx,
            lift * math.cos(state.roll) - 9.81 - self.drag * state.vy,
            (right - left) * self.arm / self.inertia - self.drag * state.spin,
        )

    def penalty(self, state: State, left: float, right: float) -> float:
        return abs(state.x) + abs(state.y)

    def failed(self, state: State) -> bool:
        return abs(state.x) + abs(state.y) > 10
