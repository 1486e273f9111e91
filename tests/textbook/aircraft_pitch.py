"""A linear pitch model with column vectors and an LQR cost, carried over from a MATLAB tutorial."""
from dataclasses import dataclass
import numpy as np
from scipy import signal
from evoboard import Actuator, Problem, Sensor

A = np.array([[-0.3, 55.0, 0], [-0.014, -0.43, 0], [0, 55.0, 0]])
B = np.array([[0.23], [0.02], [0]])
C = np.eye(3)
D = np.zeros((3, 1))
Ad, Bd, Cd, Dd, Ts = signal.cont2discrete((A, B, C, D), 0.05)
Q, R = np.diag([0, 0, 50]), np.array([[1]])

@dataclass
class State:
    x: np.ndarray
    J: float = 0

class Pitch(Problem):
    period, steps, cases = Ts, 100, 10
    sensors = (Sensor("ALPHA", "rad", -5, 5), Sensor("Q", "rad/s"), Sensor("THETA", "rad", -9, 9))
    actuators = (Actuator("ELEVATOR", "rad", -0.5, 0.5),)

    def start(self, rng, case):
        return State(np.array([[0.0], [0.0], [rng.uniform(-0.2, 0.2)]]))

    def sense(self, s):
        return (Cd @ s.x).flatten()

    def step(self, s, delta):
        u = np.array([[delta]])
        s.J += (s.x.T @ Q @ s.x + u.T @ R @ u).item() * Ts
        s.x = Ad @ s.x + Bd @ u

    def cost(self, s):
        return s.J
