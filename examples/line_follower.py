"""Two motors and two reflectance sensors follow a dark line. docs/line-follower.md is its tutorial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoboard_sim.machines import Actuator, Disturbance, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    offset: float  # m from the sensors to the line, positive if it lies to their left
    heading: float  # rad from the robot's direction to the line's, positive to the left
    left_speed: float = 0.0
    right_speed: float = 0.0
    pace: float = 0.0
    curvature: float = 0.0  # 1/m, positive where the line bends left


@dataclass
class LineFollower(Machine[State]):
    left_top_speed: float = 0.8  # m/s at full drive
    right_top_speed: float = 0.8
    motor_lag: float = 0.08  # s
    track: float = 0.12  # m between the wheels
    reach: float = 0.07  # m from the axle forward to the sensors
    spacing: float = 0.02  # m between the sensors
    blur: float = 0.014  # m from the middle of the line to where a sensor reads 37%
    contrast: float = 0.9  # what a sensor reads on the line; the floor reads 0
    delay: float = 0.005  # s
    steps: int = 400

    rig = "line_follower_rig.py"
    period = 0.01
    sensors = (Sensor("SIDE", "", -1.2, 1.2), Sensor("LINE", "", -0.1, 1), Sensor("PACE", "m/s", 0, 0.6))
    actuators = (Actuator("LEFT", "", -1, 1), Actuator("RIGHT", "", -1, 1))
    setpoints = (Setpoint("PACE", 0.1, 0.5, hold=2.0),)
    robustness = (
        Vary("left_top_speed", 0.15),
        Vary("right_top_speed", 0.15),
        Vary("motor_lag", 0.3),
        Vary("blur", 0.15),
        Vary("contrast", 0.1),
        Vary("delay", by=0.005),
        Reading("SIDE", noise=0.01, bias=0.05),
        Reading("LINE", noise=0.005, bias=0.03),
        Drive("LEFT", dead_band=0.08, chatter=2.0),
        Drive("RIGHT", dead_band=0.08, chatter=2.0),
        Disturbance("curvature", 6.0, hold=0.6),
    )
    functions = "+ - * AQ DERIVATIVE LOWPASS"  # No steady error is measured, so no INTEGRAL.
    baseline_terms = (("1", "PACE", "SIDE", "(DERIVATIVE SIDE)"),) * 2

    def initial(self, rng: np.random.Generator) -> State:
        return State(offset=rng.uniform(-0.005, 0.005), heading=rng.uniform(-0.2, 0.2))

    def derivatives(self, state: State, left: float, right: float) -> tuple[float, ...]:
        speed = (state.left_speed + state.right_speed) / 2
        turn = (state.right_speed - state.left_speed) / self.track
        # Where the line crosses the row of sensors, which swings sideways as the robot turns.
        along = (speed - turn * state.offset) / math.cos(state.heading)
        return (
            along * math.sin(state.heading) - turn * self.reach,
            along * state.curvature - turn,
            (self.left_top_speed * left - state.left_speed) / self.motor_lag,
            (self.right_top_speed * right - state.right_speed) / self.motor_lag,
        )

    def measure(self, state: State) -> tuple[float, float, float]:
        left = self.contrast * math.exp(-(((state.offset - self.spacing / 2) / self.blur) ** 2))
        right = self.contrast * math.exp(-(((state.offset + self.spacing / 2) / self.blur) ** 2))
        return left - right, (left + right) / 2, state.pace

    def infer(self, state: State, readings: Sequence[float]) -> None:
        """The two sensors' ratio gives the offset. Nothing measures speed, so that stays the model's."""
        side, line, state.pace = readings
        left, right = max(line + side / 2, 0.005), max(line - side / 2, 0.005)
        state.offset = math.log(left / right) * self.blur**2 / (2 * self.spacing)
        state.heading = state.curvature = 0.0

    def penalty(self, state: State, left: float, right: float) -> float:
        speed = (state.left_speed + state.right_speed) / 2
        return abs(state.offset) / 0.02 + abs(speed - state.pace) / 0.2

    def failed(self, state: State) -> bool:
        return abs(state.offset) > 0.03 or abs(state.heading) > 1.2
