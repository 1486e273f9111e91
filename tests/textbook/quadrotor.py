"""Attitude of a quadrotor, with a quaternion and a mixer matrix, as in a flight dynamics course."""
from dataclasses import dataclass
import numpy as np
from evoboard import Actuator, Machine, Sensor

params = dict(L=0.2, kf=3.0, km=0.05, J=np.diag([8e-3, 8e-3, 14e-3]))

def hat(w):
    return np.array([[0, -w[2], w[1]], [w[2], 0, -w[0]], [-w[1], w[0], 0]])

def Omega(w):
    return np.block([[0, -w[None, :]], [w[:, None], -hat(w)]])

def dynamics(x, u, L, kf, km, J):
    q, w = np.split(x, [4])
    q = q / np.linalg.norm(q)
    mixer = np.array([[0, L, 0, -L], [-L, 0, L, 0], [km, -km, km, -km]])
    tau = mixer @ (kf * np.clip(0.5 + u, 0, 1) ** 2)
    return np.hstack([0.5 * Omega(w) @ q, np.linalg.inv(J) @ (tau - np.cross(w, J @ w))])

@dataclass
class State:
    x: np.ndarray

@dataclass
class Quadrotor(Machine[State]):
    period, steps = 0.005, 200
    sensors = [Sensor(n, "", -1.1, 1.1) for n in ("QX", "QY", "QZ")] + [Sensor(n, "rad/s", -60, 60) for n in "PQR"]
    actuators = [Actuator(f"M{i}", "", -0.5, 0.5) for i in range(1, 5)]

    def initial(self, rng):
        return State(np.array([1, 0, 0, 0, *rng.normal(0, 1, 3)]))

    def derivatives(self, s, *u):
        return dynamics(s.x, np.array(u), **params)

    def measure(self, s):
        return s.x[1:]

    def penalty(self, s, *u):
        return 1 - s.x[0] ** 2 + 0.01 * np.sum(s.x[4:] ** 2)
