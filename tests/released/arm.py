"""The model that controllers are bred on. Change it to describe your machine."""

import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.machines import Actuator, Disturbance, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    angle: float  # 0 is hanging down. A sensor reads the field of its name.
    speed: float = 0.0
    target: float = 0.0
    load: float = 0.0


@dataclass
class Arm(Machine[State]):
    """A geared motor swings an arm to the angle that a knob asks for."""

    gain: float = 12.0  # rad/s^2 per volt
    friction: float = 6.0  # rad/s^2 per rad/s
    gravity: float = 25.0  # rad/s^2 with the arm level
    delay: float = 0.015  # s
    steps: int = 300

    rig = "arm_rig.py"  # Its limits, slew rates and trips are simulated too.
    period = 0.01
    sensors = (
        Sensor("ANGLE", "rad", -3, 3),
        Sensor("SPEED", "rad/s", -20, 20),
        Sensor("TARGET", "rad", -2, 2),
    )
    actuators = (Actuator("VOLTS", "V", -6, 6),)
    setpoints = (Setpoint("TARGET", -1, 1, hold=1.5, followed_by="ANGLE"),)
    robustness = (
        Vary("gain", 0.2),
        Vary("friction", 0.3),
        Vary("gravity", 0.2),
        Vary("delay", by=0.01),
        Reading("ANGLE", bias=0.01, quantum=0.005),
        Reading("SPEED", noise=0.1),
        Reading("TARGET", noise=0.002),
        Drive("VOLTS", dead_band=0.3, chatter=0.5),
        Disturbance("load", 4.0, hold=1.0),
    )

    def initial(self, rng: np.random.Generator) -> State:
        return State(angle=rng.uniform(-0.2, 0.2))

    def derivatives(self, state: State, volts: float) -> tuple[float, float]:
        """The rates of the state's first fields: angle and speed."""
        pull = self.gravity * math.sin(state.angle)
        return state.speed, self.gain * volts - self.friction * state.speed - pull + state.load

    def penalty(self, state: State, volts: float) -> float:
        return abs(state.target - state.angle)

    def failed(self, state: State) -> bool:
        return abs(state.speed) > 15
