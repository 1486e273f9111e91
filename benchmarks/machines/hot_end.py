"""A 3D printer's hot end: quick, radiating, and cooled by a fan whose speed the controller can read."""

from dataclasses import dataclass

from evoboard import Actuator, Disturbance, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    block: float
    nozzle: float
    wanted: float = 200.0
    fan: float = 0.0
    filament: float = 0.0  # W


@dataclass
class HotEnd(Machine[State]):
    watts: float = 50.0
    capacity: float = 14.0  # J/K
    lag: float = 3.0  # s
    delay: float = 0.5
    steps: int = 1200

    period = 0.25
    sensors = (Sensor("NOZZLE", "C", 0, 320), Sensor("WANTED", "C", 0, 320), Sensor("FAN", "", 0, 1))
    actuators = (Actuator("DUTY", "", 0, 255),)
    setpoints = (Setpoint("WANTED", 180, 250, hold=200, followed_by="NOZZLE"), Setpoint("FAN", 0, 1, hold=60))
    robustness = (
        Vary("watts", 0.1),
        Vary("capacity", 0.2),
        Vary("lag", 0.4),
        Reading("NOZZLE", noise=0.15, quantum=0.25),
        Drive("DUTY", chatter=1.0),
        Disturbance("filament", 2.0, hold=20),
    )

    def initial(self, rng):
        start = rng.uniform(20, 150)
        return State(start, start)

    def derivatives(self, s, duty):
        lost = (0.06 + 0.05 * s.fan) * (s.block - 22) + 6e-11 * ((s.block + 273) ** 4 - 295.0**4)
        return (self.watts * duty / 255 - lost - s.filament) / self.capacity, (s.block - s.nozzle) / self.lag

    def penalty(self, s, duty):
        return abs(s.block - s.wanted) / 20

    def failed(self, s):
        return s.block > 285
