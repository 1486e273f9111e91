"""A single-track car with magic-formula tyres, in the object style of public robotics code."""
import math
import numpy as np
from dataclasses import dataclass
from evoboard import Actuator, Problem, Sensor

dt = 0.02  # [s]
Lf, Lr, m, Iz = 1.2, 1.6, 1500.0, 2250.0

def normalize_angle(angle):
    while angle > np.pi:
        angle -= 2.0 * np.pi
    while angle < -np.pi:
        angle += 2.0 * np.pi
    return angle

class Vehicle(object):
    def __init__(self, y=0.0, yaw=0.0, vx=15.0):
        self.position = np.array([0.0, y])
        self.yaw, self.vx, self.vy, self.omega = yaw, vx, 0.0, 0.0

    def update(self, delta):
        def pacejka(alpha, B=10, C=1.9, D=7000, E=0.97):
            return D * math.sin(C * math.atan(B * alpha - E * (B * alpha - math.atan(B * alpha))))

        Ffy = pacejka(delta - math.atan2(self.vy + Lf * self.omega, self.vx))
        Fry = pacejka(-math.atan2(self.vy - Lr * self.omega, self.vx))
        c, s = np.cos(self.yaw), np.sin(self.yaw)
        self.position += np.dot(np.array([[c, -s], [s, c]]), [self.vx, self.vy]) * dt
        self.yaw = normalize_angle(self.yaw + self.omega * dt)
        self.vy += ((Fry + Ffy * math.cos(delta)) / m - self.vx * self.omega) * dt
        self.omega += (Ffy * Lf * math.cos(delta) - Fry * Lr) / Iz * dt

cx = np.arange(0, 80, 2.0)
cy = [math.sin(ix / 15.0) * 2.0 for ix in cx]

@dataclass
class State:
    car: Vehicle
    total: float = 0.0

class LaneKeeping(Problem):
    period, steps, cases = dt, 200, 8
    sensors = (Sensor("OFFSET", "m", -60, 60), Sensor("YAW", "rad", -3.2, 3.2))
    actuators = (Actuator("STEER", "rad", -0.3, 0.3),)

    def start(self, rng, case):
        return State(Vehicle(y=rng.uniform(-1, 1)))

    def sense(self, state):
        x, y = state.car.position
        d = np.hypot([x - icx for icx in cx], [y - icy for icy in cy])
        return y - cy[int(np.argmin(d))], state.car.yaw

    def step(self, state, delta):
        state.car.update(delta)
        state.total += self.sense(state)[0] ** 2 * dt

    def cost(self, state):
        return state.total
