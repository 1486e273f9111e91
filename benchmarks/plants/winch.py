"""A machine for the speed sweep: a winch lifts an unknown load on a rope that stretches."""

from dataclasses import dataclass

from evoboard import Actuator, Disturbance, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    height: float
    wound: float
    speed: float = 0.0
    drum: float = 0.0
    target: float = 0.0
    snag: float = 0.0


@dataclass
class Winch(Machine[State]):
    load: float = 2.0  # kg
    stiffness: float = 150.0  # N/m
    delay: float = 0.02
    steps: int = 150

    period = 0.02
    sensors = (
        Sensor("HEIGHT", "m", -2, 2),
        Sensor("SPEED", "m/s", -5, 5),
        Sensor("DRUM", "m/s", -5, 5),
        Sensor("TARGET", "m", -2, 2),
    )
    actuators = (Actuator("PULL", "N", -30, 30),)
    setpoints = (Setpoint("TARGET", -0.5, 0.5, hold=1.5, followed_by="HEIGHT"),)
    robustness = (
        Vary("load", 0.3),
        Vary("stiffness", 0.2),
        Reading("HEIGHT", noise=0.001),
        Reading("DRUM", noise=0.01),
        Disturbance("snag", 2.0, hold=1.0),
        Drive("PULL", dead_band=0.3, chatter=0.1),
    )

    def initial(self, rng):
        height = rng.uniform(-0.5, 0.5)
        return State(height, height)

    def derivatives(self, state, pull):
        tension = self.stiffness * (state.wound - state.height) + 1.5 * (state.drum - state.speed)
        # A counterweight takes the usual load.
        lifting = (tension + state.snag - 2 * (self.load - 2)) / self.load
        return state.speed, state.drum, lifting, (pull - tension - 6 * state.drum) / 1.5

    def penalty(self, state, pull):
        return abs(state.target - state.height)
