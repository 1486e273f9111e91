"""A Furuta pendulum written with NumPy and a mass matrix, beside the same plant solved by hand. CPU time."""

import math
import statistics
import time
from dataclasses import dataclass

import numpy as np

import evoboard
from evoboard import Actuator, Machine, Sensor, Vary
from evoboard_sim.evaluator import Images
from evoboard_sim.simulation import simulation_of

LAW = "2 * ARM + 30 * PEND + ARM-RATE + 3 * PEND-RATE"
ROUNDS, CASES = 15, 512
RESISTANCE, ARM_INERTIA, RADIUS, HALF_LENGTH = 8.4, 2.3e-4, 0.085, 0.0645
ARM_FRICTION, PEND_FRICTION = 3e-4, 2e-5


@dataclass
class State:
    arm: float = 0.0
    pend: float = 0.0
    arm_rate: float = 0.0
    pend_rate: float = 0.0


@dataclass
class ByHand(Machine[State]):
    motor_constant: float = 0.042
    mass: float = 0.024
    period, steps = 0.005, 1200
    sensors = (
        Sensor("ARM", "rad", -30, 30),
        Sensor("PEND", "rad", -30, 30),
        Sensor("ARM-RATE", "rad/s", -90, 90),
        Sensor("PEND-RATE", "rad/s", -90, 90),
    )
    actuators = (Actuator("VOLTS", "V", -5, 5),)
    robustness = (Vary("motor_constant", 0.1), Vary("mass", 0.1))

    def initial(self, rng: np.random.Generator) -> State:
        return State(pend=rng.uniform(-0.05, 0.05))

    def penalty(self, state: State, volts: float) -> float:
        return abs(state.pend)

    def terms(self, s: State, volts: float, sine: float, cosine: float) -> tuple[float, ...]:
        """The three entries of the mass matrix, and the two torques."""
        inertia = self.mass * (2 * HALF_LENGTH) ** 2 / 3
        coupling = self.mass * RADIUS * HALF_LENGTH
        motor = self.motor_constant * (volts - self.motor_constant * s.arm_rate) / RESISTANCE
        swirl = inertia * sine * cosine * s.arm_rate
        return (
            ARM_INERTIA + self.mass * RADIUS**2 + inertia * sine**2,
            coupling * cosine,
            inertia,
            motor - ARM_FRICTION * s.arm_rate - 2 * swirl * s.pend_rate + coupling * sine * s.pend_rate**2,
            -PEND_FRICTION * s.pend_rate + swirl * s.arm_rate + self.mass * 9.81 * HALF_LENGTH * sine,
        )

    def derivatives(self, s: State, volts: float) -> tuple[float, ...]:
        a, b, d, first, second = self.terms(s, volts, math.sin(s.pend), math.cos(s.pend))
        determinant = a * d - b * b
        return (
            s.arm_rate,
            s.pend_rate,
            (d * first - b * second) / determinant,
            (a * second - b * first) / determinant,
        )


@dataclass
class WithNumPy(ByHand):
    def derivatives(self, s: State, volts: float) -> np.ndarray:
        a, b, d, *torques = self.terms(s, np.clip(volts, -5, 5), np.sin(s.pend), np.cos(s.pend))
        accelerations = np.linalg.solve(np.array([[a, b], [b, d]]), np.array(torques))
        return np.concatenate([[s.arm_rate, s.pend_rate], accelerations])


def time_ratio(problem: evoboard.Problem, reference: evoboard.Problem) -> float:
    """Per step. The two take turns, so that both meet the same load."""
    runs = []
    for each in (problem, reference):
        simulation = simulation_of(each, 1)
        assert simulation.plant
        runs.append((simulation, Images.of([evoboard.compile(each, LAW).image]), simulation.cases(0, CASES)))

    def seconds_per_step(simulation, images, cases) -> float:
        began = time.process_time()
        steps = simulation.evaluate(images, cases).steps[0]
        return (time.process_time() - began) / steps

    return statistics.median(seconds_per_step(*runs[0]) / seconds_per_step(*runs[1]) for _ in range(ROUNDS))


if __name__ == "__main__":
    print(f"With NumPy a step takes {time_ratio(WithNumPy(), ByHand()):.2f} times as long.")
