from dataclasses import dataclass

from evoboard_sim.interface import Actuator
from evoboard_sim.problems.mountain_car import MountainCar, State

PRIZE = 100.0


@dataclass
class MountainCarContinuous(MountainCar):
    """Rock a car out of a valley with the least effort, as in Gymnasium's MountainCarContinuous-v0.

    Source: the equations of Gymnasium's MountainCarContinuous-v0.
    Sensors: position X and velocity V, per step.
    Actions: a throttle from -1 to 1.
    Score: 100 at the flag, less 0.1 throttle^2 for each step; a hit is a car at the flag.
    Start: at rest, with X uniform from -0.6 to -0.4.
    End: X reaches 0.45, or 999 steps.
    """

    flag = 0.45
    steps = 999
    best_return = PRIZE
    actuators = (Actuator("THROTTLE"),)

    def step(self, state: State, throttle: float) -> None:
        state.roll(0.0015 * throttle)
        state.reward += PRIZE * self.done(state) - 0.1 * throttle**2
