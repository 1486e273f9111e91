"""What the host knows of the slider: a carriage on a rail that follows a position command."""

from dataclasses import dataclass

import numpy as np

from evoboard_sim.machines import Actuator, Disturbance, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    x: float
    v: float = 0.0
    target: float = 0.0
    load: float = 0.0


@dataclass
class Slider(Machine[State]):
    mass: float = 1.0
    friction: float = 2.0
    delay: float = 0.0

    rig = "rig.py"
    period = 0.02
    steps = 150
    sensors = (Sensor("X", "m", -1, 1), Sensor("V", "m/s", -5, 5), Sensor("TARGET", "m", -1, 1))
    actuators = (Actuator("FORCE", "N", -10, 10),)
    setpoints = (Setpoint("TARGET", -0.2, 0.2, hold=1.5, followed_by="X"),)
    robustness = (
        Vary("mass", 0.5),
        Vary("friction", 0.6),
        Vary("delay", by=0.04),
        Reading("X", noise=0.001),
        Reading("V", noise=0.01),
        Drive("FORCE", chatter=0.1),
        Disturbance("load", 0.3, hold=1.0),
    )

    def initial(self, rng: np.random.Generator) -> State:
        return State(rng.uniform(-0.2, 0.2))

    def derivatives(self, state: State, force: float) -> tuple[float, float]:
        return state.v, (force - self.friction * state.v + state.load) / self.mass

    def penalty(self, state: State, force: float) -> float:
        return abs(state.target - state.x)
