"""The heat equation by finite differences, as in a numerical methods course."""
from dataclasses import dataclass
import numpy as np
from evoboard import Actuator, Machine, Sensor

N = 20
z = np.linspace(0, 0.2, N)
dz = z[1] - z[0]

@dataclass
class State:
    T: np.ndarray

@dataclass
class Rod(Machine[State]):
    alpha: float = 1e-4
    period, steps, substeps, method = 1.0, 200, 4, "euler"
    sensors = (Sensor("MIDDLE", "C", 0, 400), Sensor("TIP", "C", 0, 400))
    actuators = (Actuator("FLUX", "K/m", 0, 900),)

    def initial(self, rng):
        return State(np.full(N, rng.uniform(18, 24)))

    def derivatives(self, s, flux):
        dTdt = np.zeros_like(s.T)
        dTdt[1:-1] = self.alpha * np.diff(s.T, 2) / dz**2
        dTdt[0] = 2 * self.alpha * (s.T[1] - s.T[0] + flux * dz) / dz**2
        dTdt[-1] = 2 * self.alpha * (s.T[-2] - s.T[-1]) / dz**2
        return dTdt - np.where(s.T > 20, 2e-3, 1e-3) * (s.T - 20)

    def measure(self, s):
        return np.interp(0.1, z, s.T), s.T[-1]

    def penalty(self, s, flux):
        return np.abs(s.T[N // 2:] - 35).mean() / 15
