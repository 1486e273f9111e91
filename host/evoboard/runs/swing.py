"""The demo's last machine: a bare cart and pole, quicker to simulate than the one that `new` writes."""

import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.machines import Machine


@dataclass
class State:
    x: float
    v: float
    angle: float  # 0 is upright
    spin: float = 0.0


@dataclass
class Swing(Machine[State]):
    """A cart on a short rail swings its pole up from hanging, and holds it in the middle."""

    steps: int = 600
    period = 0.01
    method = "euler"
    sensors = (
        Sensor("X", "m", -1, 1),
        Sensor("V", "m/s", -5, 5),
        Sensor("SINE", "", -1, 1),
        Sensor("COSINE", "", -1, 1),
        Sensor("SPIN", "rad/s", -30, 30),
    )
    actuators = (Actuator("FORCE", "N", -6, 6),)

    def initial(self, rng: np.random.Generator) -> State:
        return State(rng.uniform(-0.1, 0.1), 0.0, math.pi + rng.uniform(-0.2, 0.2))

    def measure(self, state: State) -> tuple[float, ...]:
        return state.x, state.v, math.sin(state.angle), math.cos(state.angle), state.spin

    def derivatives(self, state: State, force: float) -> tuple[float, ...]:
        sine, cosine = math.sin(state.angle), math.cos(state.angle)
        pull = 0.2 * sine * (0.4 * state.spin * state.spin - 9.81 * cosine)
        push = (force - 1.5 * state.v + pull) / (0.6 + 0.2 * sine * sine)
        return state.v, push, state.spin, (9.81 * sine - push * cosine) / 0.4 - 0.03 * state.spin

    def penalty(self, state: State, force: float) -> float:
        return 0.5 * (1 - math.cos(state.angle)) + 0.2 * abs(state.x)

    def failed(self, state: State) -> bool:
        return abs(state.x) > 0.6
