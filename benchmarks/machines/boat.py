"""A heading in degrees, which wraps though nothing says so."""

from dataclasses import dataclass

from evoboard_sim.machines import Actuator, Machine, Sensor, Setpoint


@dataclass
class State:
    angle: float
    rate: float = 0.0
    target: float = 0.0


@dataclass
class Boat(Machine[State]):
    """Steer to a compass heading."""

    gain: float = 200.0
    period = 0.05
    steps: int = 400
    sensors = (
        Sensor("HEADING", "deg", 0, 360),
        Sensor("RATE", "deg/s", -200, 200),
        Sensor("TARGET", "deg", 0, 360),
    )
    actuators = (Actuator("RUDDER", "", -1, 1),)
    setpoints = (Setpoint("TARGET", 0, 360, hold=5, followed_by="HEADING"),)

    def initial(self, rng):
        return State(rng.uniform(0, 360))

    def measure(self, s):
        return s.angle % 360, s.rate, s.target

    def derivatives(self, s, u):
        return s.rate, self.gain * u - 2 * s.rate

    def penalty(self, s, u):
        return abs((s.target - s.angle + 180) % 360 - 180) / 90
