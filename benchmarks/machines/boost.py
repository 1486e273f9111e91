"""A boost converter, averaged over its switching. More duty first lowers the voltage, and the load jumps."""

from dataclasses import dataclass

from evoboard import Actuator, Disturbance, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    current: float
    volts: float
    target: float = 24.0
    extra_load: float = 0.0  # S


@dataclass
class Boost(Machine[State]):
    supply: float = 12.0
    coil: float = 4.7e-3
    capacitor: float = 1e-3
    delay: float = 0.0002
    steps: int = 600

    period = 0.0002
    method = "euler"
    substeps = 2
    sensors = (Sensor("CURRENT", "A", 0, 12), Sensor("VOLTS", "V", 0, 50), Sensor("TARGET", "V", 0, 50))
    actuators = (Actuator("DUTY", "", 0, 0.9),)
    setpoints = (Setpoint("TARGET", 18, 30, hold=0.06, followed_by="VOLTS"),)
    robustness = (
        Vary("supply", 0.15),
        Vary("coil", 0.2),
        Vary("capacitor", 0.2),
        Disturbance("extra_load", 0.02, hold=0.025),
        Reading("CURRENT", noise=0.02),
        Reading("VOLTS", noise=0.03),
    )

    def initial(self, rng):
        return State(0.6, self.supply)

    def derivatives(self, s, duty):
        current = max(s.current, 0.0)
        rise = (self.supply - 0.1 * current - (1 - duty) * s.volts) / self.coil
        charge = (1 - duty) * current - (0.05 + s.extra_load) * s.volts
        return rise if s.current > 0 else max(rise, 0.0), charge / self.capacitor

    def penalty(self, s, duty):
        return abs(s.volts - s.target)

    def failed(self, s):
        return s.current > 10 or s.volts > 45
