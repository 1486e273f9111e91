"""A water bath: an element heats the water, which a slow probe reads after a delay."""

from dataclasses import dataclass

from evoboard_sim.machines import Actuator, Disturbance, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    element: float
    water: float
    temp: float  # the probe
    target: float = 55.0
    load: float = 0.0  # W: lid off, food in


@dataclass
class Bath(Machine[State]):
    power: float = 800.0  # W
    c_water: float = 8400.0  # J/K, 2 litres
    c_element: float = 600.0
    h_element: float = 20.0  # W/K
    loss: float = 5.0  # W/K
    probe: float = 10.0  # s
    ambient: float = 20.0
    delay: float = 20.0  # s
    steps: int = 2400
    period = 1.0
    sensors = (Sensor("TEMP", "C", 0, 100), Sensor("TARGET", "C", 0, 100))
    actuators = (Actuator("HEAT", "%", 0, 100),)
    setpoints = (Setpoint("TARGET", 50, 70, hold=2400, followed_by="TEMP"),)
    robustness = (
        Vary("power", 0.1),
        Vary("c_water", 0.3),
        Vary("loss", 0.4),
        Vary("ambient", by=5),
        Vary("delay", by=5),
        Reading("TEMP", noise=0.02, quantum=0.0625),
        Drive("HEAT", chatter=0.5),
        Disturbance("load", 30.0, hold=600),
    )

    def initial(self, rng):
        t = rng.uniform(15, 45)
        return State(t, t, t)

    def derivatives(self, s, heat):
        q = self.h_element * (s.element - s.water)
        return (
            (self.power * heat / 100 - q) / self.c_element,
            (q - self.loss * (s.water - self.ambient) - s.load) / self.c_water,
            (s.water - s.temp) / self.probe,
        )

    def penalty(self, s, heat):
        e = s.water - s.target  # overshoot ruins the food; being cold only costs time
        return 0.5 * e if e > 0 else -0.1 * e

    def failed(self, s):
        return s.water > 95
