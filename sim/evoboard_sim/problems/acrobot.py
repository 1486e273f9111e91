import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problems.common.classic_control import Twin, clip

PERIOD = 0.2
GRAVITY = 9.8
MAX_SPIN1, MAX_SPIN2 = 4 * math.pi, 9 * math.pi


def rates(torque: float, angle1: float, angle2: float, spin1: float, spin2: float) -> tuple[float, ...]:
    """For links of mass 1, length 1 and inertia 1, each with its centre of mass in the middle."""
    sin1, cos1, sin2, cos2 = math.sin(angle1), math.cos(angle1), math.sin(angle2), math.cos(angle2)
    inertia1, coupling, inertia2 = 3.5 + cos2, 1.25 + 0.5 * cos2, 1.25
    lower_weight = 0.5 * GRAVITY * (sin1 * cos2 + cos1 * sin2)
    moment1 = sin2 * spin2 * (0.5 * spin2 + spin1) - 1.5 * GRAVITY * sin1 - lower_weight
    moment2 = torque - 0.5 * spin1**2 * sin2 - lower_weight
    inverse = 1 / (inertia1 * inertia2 - coupling**2)
    return (
        spin1,
        spin2,
        (inertia2 * moment1 - coupling * moment2) * inverse,
        (inertia1 * moment2 - coupling * moment1) * inverse,
    )


@dataclass
class State:
    angle1: float
    angle2: float
    spin1: float
    spin2: float
    reward: float = 0.0


@dataclass
class Acrobot(Twin[State]):
    """Swing the tip of a two-link chain above a bar in the fewest steps, as in Gymnasium's Acrobot-v1.

    Source: the equations of Gymnasium's Acrobot-v1, stepped by fourth-order Runge-Kutta.
    Sensors: cosine and sine of the upper link's angle from hanging and of the knee's, then both rates.
    Actions: a knee torque of 1 N m, with the output's sign. Gymnasium's third action, none, is not used.
    Score: -1 for each step but the one that succeeds; a hit is a tip above the bar.
    Start: both angles and both rates uniform within 0.1.
    End: the tip is one link's length above the pivot, or 500 steps.
    """

    period = PERIOD
    steps = 500
    sensors = (
        *map(Sensor, ("COS1", "SIN1", "COS2", "SIN2")),
        Sensor("SPIN1", "rad/s", -MAX_SPIN1, MAX_SPIN1),
        Sensor("SPIN2", "rad/s", -MAX_SPIN2, MAX_SPIN2),
    )
    actuators = (Actuator("TORQUE", "N m", wrapper="bang-bang"),)

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(*rng.uniform(-0.1, 0.1, 4))

    def sense(self, state: State) -> tuple[float, ...]:
        upper, knee = state.angle1, state.angle2
        return math.cos(upper), math.sin(upper), math.cos(knee), math.sin(knee), state.spin1, state.spin2

    def step(self, state: State, torque: float) -> None:
        now = (state.angle1, state.angle2, state.spin1, state.spin2)
        k1 = rates(torque, *now)
        k2 = rates(torque, *[now[i] + PERIOD / 2 * k1[i] for i in range(4)])
        k3 = rates(torque, *[now[i] + PERIOD / 2 * k2[i] for i in range(4)])
        k4 = rates(torque, *[now[i] + PERIOD * k3[i] for i in range(4)])
        then = [now[i] + PERIOD / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]) for i in range(4)]
        state.angle1, state.angle2 = math.remainder(then[0], math.tau), math.remainder(then[1], math.tau)
        state.spin1, state.spin2 = clip(then[2], MAX_SPIN1), clip(then[3], MAX_SPIN2)
        state.reward -= not self.done(state)

    def done(self, state: State) -> bool:
        cos1, sin1, cos2, sin2, _, _ = self.sense(state)
        return sin1 * sin2 - cos1 * cos2 - cos1 > 1

    def hits(self, state: State) -> int:
        return self.done(state)
