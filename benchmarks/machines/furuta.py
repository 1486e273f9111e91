"""A Furuta pendulum with the figures of Quanser's QUBE-Servo 2: swing up, then balance."""

import math
from dataclasses import dataclass

from evoboard import Actuator, Drive, Machine, Reading, Sensor, Vary

Q = 2 * math.pi / 2048


@dataclass
class State:
    arm: float = 0.0
    pend: float = math.pi  # 0 is upright
    arm_rate: float = 0.0
    pend_rate: float = 0.0


@dataclass
class Furuta(Machine[State]):
    Rm: float = 8.4
    km: float = 0.042
    Jr: float = 2.3e-4
    r: float = 0.085
    mp: float = 0.024
    length: float = 0.0645
    br: float = 3e-4
    bp: float = 2e-5
    delay: float = 0.004
    steps: int = 600
    period = 0.01
    sensors = (
        Sensor("ARM", "rad", -3, 3),
        Sensor("PEND", "rad", -3.2, 3.2),
        Sensor("ARM-RATE", "rad/s", -40, 40),
        Sensor("PEND-RATE", "rad/s", -50, 50),
    )
    actuators = (Actuator("VOLTS", "V", -10, 10),)
    functions = "+ - * AQ SIN COS ABS SIG IFLTE MIN MAX"
    robustness = (
        Vary("km", 0.1),
        Vary("mp", 0.1),
        Vary("length", 0.03),
        Vary("Jr", 0.15),
        Vary("br", 0.5),
        Vary("bp", 0.5),
        Vary("delay", by=0.003),
        Reading("ARM", quantum=Q),
        Reading("PEND", quantum=Q, bias=Q),
        Reading("ARM-RATE", noise=0.06, quantum=Q / 0.02),
        Reading("PEND-RATE", noise=0.06, quantum=Q / 0.02),
        Drive("VOLTS", dead_band=0.1, chatter=0.3),
    )

    def initial(self, rng):
        return State(pend=math.pi + rng.uniform(-0.05, 0.05))

    def derivatives(self, s, volts):
        Jp = self.mp * (2 * self.length) ** 2 / 3
        sn, c = math.sin(s.pend), math.cos(s.pend)
        tau = self.km * (volts - self.km * s.arm_rate) / self.Rm
        h = self.mp * self.r * self.length
        a, b, d = self.Jr + self.mp * self.r**2 + Jp * sn**2, h * c, Jp
        f1 = tau - self.br * s.arm_rate - 2 * Jp * sn * c * s.arm_rate * s.pend_rate + h * sn * s.pend_rate**2
        f2 = -self.bp * s.pend_rate + Jp * sn * c * s.arm_rate**2 + self.mp * 9.81 * self.length * sn
        det = a * d - b * b
        return s.arm_rate, s.pend_rate, (d * f1 - b * f2) / det, (a * f2 - b * f1) / det

    def measure(self, s):
        return s.arm, (s.pend + math.pi) % (2 * math.pi) - math.pi, s.arm_rate, s.pend_rate

    def penalty(self, s, volts):
        return 0.5 * (1 - math.cos(s.pend)) + 0.05 * s.arm**2

    def failed(self, s):
        return abs(s.arm) > 2.3  # the end stops
