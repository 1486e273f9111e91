"""A planar elbow manipulator in the robotics textbook form M(q) q'' + C(q, q') q' + g(q) = tau."""
from dataclasses import dataclass, field
import numpy as np
from numpy import sin, cos
from numpy.linalg import solve
from evoboard import Actuator, Machine, Sensor, Vary

@dataclass
class State:
    q: np.ndarray
    qd: np.ndarray = field(default_factory=lambda: np.zeros(2))

@dataclass
class Arm(Machine[State]):
    m1: float = 1.0
    m2: float = 0.8
    period, steps = 0.01, 200
    sensors = tuple(Sensor(n, u, -r, r) for n, u, r in [("Q1", "rad", 7), ("Q2", "rad", 7), ("W1", "rad/s", 30), ("W2", "rad/s", 30)])
    actuators = (Actuator("TAU1", "Nm", -20, 20), Actuator("TAU2", "Nm", -10, 10))
    robustness = (Vary("m2", 0.2),)

    def initial(self, rng):
        return State(rng.uniform(-0.5, 0.5, 2))

    def manipulator_terms(self, q, qd):
        l1, lc1, lc2, I1, I2, g = 0.5, 0.25, 0.2, 0.02, 0.01, 9.81
        M = np.empty((2, 2))
        M[0, 0] = self.m1*lc1**2 + self.m2*(l1**2 + lc2**2 + 2*l1*lc2*cos(q[1])) + I1 + I2
        M[0, 1] = M[1, 0] = self.m2*(lc2**2 + l1*lc2*cos(q[1])) + I2
        M[1, 1] = self.m2*lc2**2 + I2
        h = -self.m2*l1*lc2*sin(q[1])
        C = h * np.array([[qd[1], qd.sum()], [-qd[0], 0]])
        G = g * np.array([(self.m1*lc1 + self.m2*l1)*cos(q[0]), 0]) + self.m2*lc2*g*cos(np.sum(q))
        return M, C, G

    def derivatives(self, s, *tau):
        M, C, G = self.manipulator_terms(s.q, s.qd)
        return np.concatenate((s.qd, solve(M, np.asarray(tau) - C.dot(s.qd) - G - 0.1*s.qd)))

    def measure(self, s):
        return np.r_[s.q, s.qd]

    def penalty(self, s, *tau):
        return s.q @ s.q
