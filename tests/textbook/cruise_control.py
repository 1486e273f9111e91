"""A car with a gearbox, an engine map and a hill, in the style of a feedback textbook's example."""
from dataclasses import dataclass
from math import copysign, sin
import numpy as np
from scipy.interpolate import interp1d
from evoboard import Actuator, Disturbance, Machine, Sensor, Setpoint

torque_map = interp1d([0, 100, 250, 420, 600], [110, 145, 178, 190, 170], fill_value='extrapolate')

def vehicle_update(t, x, u, params={}):
    m = params.get('m', 1600.)
    alpha = params.get('alpha', [40, 25, 16, 12, 10])
    v, (throttle, gear, theta) = x[0], u
    sign = lambda y: copysign(1, y)
    ratio = alpha[int(gear) - 1]
    F = ratio * torque_map(ratio * v) * np.clip(throttle, 0, 1)
    Fd = m * 9.8 * (sin(theta) + 0.01 * sign(v)) + np.polyval([0.5, 0, 0], abs(v)) * sign(v)
    return (F - Fd) / m

@dataclass
class State:
    speed: float
    wanted: float = 20
    slope: float = 0

@dataclass
class Car(Machine[State]):
    mass: float = 1400
    period, steps = 0.2, 150
    sensors = (Sensor("SPEED", "m/s", -20, 60), Sensor("WANTED", "m/s", 0, 60))
    actuators = (Actuator("THROTTLE", "", 0, 1),)
    setpoints = (Setpoint("WANTED", 15, 25, hold=15, followed_by="SPEED"),)
    robustness = (Disturbance("slope", 0.03, hold=10),)

    def initial(self, rng):
        return State(20)

    def derivatives(self, s, throttle):
        gear = 1 + np.searchsorted([5, 10, 16, 28], s.speed)
        return [vehicle_update(0, [s.speed], [throttle, gear, s.slope], {'m': self.mass})]

    def penalty(self, s, throttle):
        return abs(s.wanted - s.speed) / 5
