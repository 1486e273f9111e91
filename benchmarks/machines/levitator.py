"""A magnet holds a ball in the air: unstable, with a one-sided drive and the sign reversed."""

from dataclasses import dataclass

from evoboard import Actuator, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    gap: float
    speed: float = 0.0
    current: float = 0.8
    target: float = 0.01


@dataclass
class Levitator(Machine[State]):
    pull: float = 1.53e-3  # m^3/s^2 per A^2
    delay: float = 0.0005
    steps: int = 800

    period = 0.001
    sensors = (Sensor("GAP", "m", 0, 0.04), Sensor("TARGET", "m", 0, 0.04))
    actuators = (Actuator("VOLTS", "V", 0, 24),)
    setpoints = (Setpoint("TARGET", 0.009, 0.011, hold=0.4, followed_by="GAP"),)
    robustness = (Vary("pull", 0.1), Reading("GAP", noise=5e-6))

    def initial(self, rng):
        return State(rng.uniform(0.0095, 0.0105))

    def derivatives(self, s, volts):
        return s.speed, 9.81 - self.pull * (s.current / s.gap) ** 2, (volts - 12 * s.current) / 0.04

    def penalty(self, s, volts):
        return abs(s.gap - s.target) / 0.001

    def failed(self, s):
        return not 0.004 < s.gap < 0.02
