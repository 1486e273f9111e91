"""A two-wheeled balancer that follows speed and turn commands. docs/balancer.md is its tutorial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoboard_sim.machines import Actuator, Disturbance, Drive, Machine, Reading, Sensor, Setpoint, Vary
from evoboard_vm.drivers.attitude import ACCEL_COUNT, GYRO_COUNT, RATE_UNIT, TILT_UNIT, TiltFilter

GRAVITY = 9.81
# As in the rig.
METRES_PER_EDGE = 2 * math.pi * 0.034 / 660
SPEED_SAMPLES = 4
# The most that the chip's noise adds to a sample, in rad/s and m/s^2, with the motors' vibration.
GYRO_NOISE, ACCEL_NOISE = 0.005, 0.3


@dataclass
class Filter(TiltFilter):
    """The rig's own filter. These fields are what it keeps between samples."""

    pitch_bias: int = 0
    yaw_bias: int = 0
    tilt: int = 0
    tilt_rate: int = 0
    turn_rate: int = 0


@dataclass
class State:
    tilt: float
    tilt_rate: float
    speed: float
    turn: float
    rolled: float
    """How far the wheels have turned against the body, which is what encoders count."""
    filter: Filter
    edges: list[float]
    """The mean count of the two encoders at the latest samples, the newest first."""
    want_speed: float = 0.0
    want_turn: float = 0.0
    push: float = 0.0
    pitch_noise: float = 0.0
    yaw_noise: float = 0.0
    accel_noise: float = 0.0


@dataclass
class Balancer(Machine[State]):
    mass: float = 0.8  # kg, without the wheels
    height: float = 0.07  # m, from the axle to the centre of mass
    inertia: float = 0.003  # kg m^2, pitching about the centre of mass
    yaw_inertia: float = 0.003  # kg m^2
    wheel_mass: float = 0.15  # kg for both, counting their inertia
    radius: float = 0.034  # m
    track: float = 0.16  # m between the wheels
    stall_force: float = 6.0  # N at each tyre, at full drive
    free_speed: float = 1.0  # m/s at full drive
    dead_band: float = 0.04  # of full drive
    mounting: float = 0.0  # rad that the chip reads when the robot is in balance
    pitch_bias: float = 0.0  # rad/s
    yaw_bias: float = 0.0  # rad/s
    delay: float = 0.008  # s, mostly the chip's own filter
    steps: int = 500

    rig = "balancer_rig.py"
    period = 0.01
    sensors = (
        Sensor("TILT", "rad", -0.7, 0.7),
        Sensor("TILT-RATE", "rad/s", -9, 9),
        Sensor("SPEED", "m/s", -1.5, 1.5),
        Sensor("TURN", "rad/s", -9, 9),
        Sensor("WANT-SPEED", "m/s", -0.5, 0.5),
        Sensor("WANT-TURN", "rad/s", -3, 3),
    )
    actuators = (Actuator("DRIVE", "", -1, 1), Actuator("STEER", "", -0.5, 0.5))
    setpoints = (
        Setpoint("WANT-SPEED", -0.3, 0.3, hold=2.5, followed_by="SPEED"),
        Setpoint("WANT-TURN", -2, 2, hold=2.0, followed_by="TURN"),
    )
    robustness = (
        *(Vary(name, 0.2) for name in ("mass", "height", "inertia", "yaw_inertia", "stall_force")),
        Vary("free_speed", 0.15),
        Vary("dead_band", 0.5),
        Vary("mounting", by=0.03),
        Vary("pitch_bias", by=0.1),
        Vary("yaw_bias", by=0.1),
        Vary("delay", by=0.004),
        Reading("WANT-SPEED", noise=0.001),
        Reading("WANT-TURN", noise=0.005),
        Drive("DRIVE", chatter=5.0),
        Drive("STEER", chatter=5.0),
        Disturbance("push", 0.2, hold=1.0),
        Disturbance("pitch_noise", GYRO_NOISE),
        Disturbance("yaw_noise", GYRO_NOISE),
        Disturbance("accel_noise", ACCEL_NOISE),
    )
    baseline_terms = (
        ("TILT", "TILT-RATE", "SPEED", "WANT-SPEED", "(INTEGRAL (- WANT-SPEED SPEED))"),
        ("WANT-TURN", "(- WANT-TURN TURN)"),
    )

    def initial(self, rng: np.random.Generator) -> State:
        """A hand holds it still, nearly upright, while the gyro is calibrated."""
        edges = [0.0] * (SPEED_SAMPLES + 1)
        state = State(rng.uniform(-0.1, 0.1), 0.0, 0.0, 0.0, 0.0, Filter(), edges)
        noises = rng.uniform(-1, 1, (64, 3)) * (GYRO_NOISE, GYRO_NOISE, ACCEL_NOISE) * self.robust
        for state.pitch_noise, state.yaw_noise, state.accel_noise in noises.tolist():
            state.filter.calibrate(*self.chip_counts(state, 0.0))
        state.pitch_noise = state.yaw_noise = state.accel_noise = 0.0
        return state

    def tyre_force(self, level: float, speed: float) -> float:
        level = min(max(level, -1.0), 1.0)
        level -= min(max(level, -self.dead_band), self.dead_band)
        return self.stall_force * (level - speed * (1 / self.free_speed))

    def derivatives(self, state: State, drive: float, steer: float) -> tuple[float, ...]:
        rolling, aside = state.speed - self.radius * state.tilt_rate, state.turn * self.track / 2
        left, right = (
            self.tyre_force(drive - steer, rolling - aside),
            self.tyre_force(drive + steer, rolling + aside),
        )
        lever, sine = self.mass * self.height, math.sin(state.tilt)
        force = left + right + state.push + lever * sine * state.tilt_rate**2
        torque = lever * GRAVITY * sine - (left + right) * self.radius
        mass, inertia = self.mass + self.wheel_mass, self.inertia + lever * self.height
        coupling = lever * math.cos(state.tilt)
        inverse = 1 / (mass * inertia - coupling**2)
        return (
            state.tilt_rate,
            (mass * torque - coupling * force) * inverse,
            (inertia * force - coupling * torque) * inverse,
            (right - left) * (self.track / 2 / self.yaw_inertia),
            rolling,
        )

    def chip_counts(self, state: State, acceleration: float) -> tuple[int, int, int]:
        """The MPU-6050 sits at the axle, where it feels the robot's acceleration as well as gravity."""
        lean = state.tilt + self.mounting
        forward = acceleration * math.cos(lean) - GRAVITY * math.sin(lean)
        return (
            round((state.tilt_rate + self.pitch_bias + state.pitch_noise) * (1 / GYRO_COUNT)),
            round((state.turn * math.cos(lean) + self.yaw_bias + state.yaw_noise) * (1 / GYRO_COUNT)),
            round((forward + state.accel_noise) * (1 / ACCEL_COUNT)),
        )

    def advance(self, state: State, drive: float, steer: float) -> None:
        before = state.speed
        self.integrate(state, drive, steer)
        counts = self.chip_counts(state, (state.speed - before) * (1 / self.period))
        state.filter.update(*counts, round(self.period * 1e6))
        state.edges = [math.floor(state.rolled * (1 / METRES_PER_EDGE)), *state.edges[:-1]]

    def measure(self, state: State) -> tuple[float, ...]:
        return (
            state.filter.tilt * TILT_UNIT,
            state.filter.tilt_rate * RATE_UNIT,
            (state.edges[0] - state.edges[-1]) * (METRES_PER_EDGE / (SPEED_SAMPLES * self.period)),
            state.filter.turn_rate * RATE_UNIT,
            state.want_speed,
            state.want_turn,
        )

    def infer(self, state: State, readings: Sequence[float]) -> None:
        """Starts the filter and the encoders where the log says they were, too."""
        super().infer(state, readings)
        state.filter.tilt = round(state.tilt / TILT_UNIT)
        state.filter.tilt_rate = round(state.tilt_rate / RATE_UNIT)
        state.filter.turn_rate = round(state.turn / RATE_UNIT)
        state.rolled = 0.0
        state.edges = [-age * state.speed * self.period / METRES_PER_EDGE for age in range(SPEED_SAMPLES + 1)]

    def penalty(self, state: State, drive: float, steer: float) -> float:
        astray = abs(state.want_speed - state.speed) / 0.3 + abs(state.want_turn - state.turn) / 2
        return astray + 0.1 * abs(state.tilt_rate)

    def failed(self, state: State) -> bool:
        return abs(state.tilt) > 0.6
