"""A cart and pendulum whose equations SymPy derives from the Lagrangian."""
from dataclasses import dataclass
import numpy as np
import sympy as sp
from evoboard import Actuator, Machine, Sensor

x, th, v, w, F = sp.symbols('x theta v omega F')
M, m, l, g = 1.0, 0.2, 0.5, 9.81
q, qd = sp.Matrix([x, th]), sp.Matrix([v, w])
L = sp.Matrix([(M + m)*v**2/2 + m*l*v*w*sp.cos(th) + m*l**2*w**2/2 - m*g*l*sp.cos(th)])
momenta = L.jacobian(qd).T
mass_matrix = sp.lambdify((th,), momenta.jacobian(qd), 'numpy')
forcing = sp.lambdify((th, v, w, F), sp.Matrix([F, 0]) + L.jacobian(q).T - momenta.jacobian(q)*qd, 'numpy')

@dataclass
class State:
    x: float = 0.0
    theta: float = 0.0
    v: float = 0.0
    omega: float = 0.0

@dataclass
class CartPendulum(Machine[State]):
    period, steps = 0.02, 150
    sensors = (Sensor("X", "m", -50, 50), Sensor("THETA", "rad", -30, 30), Sensor("V", "m/s", -40, 40), Sensor("OMEGA", "rad/s", -40, 40))
    actuators = (Actuator("FORCE", "N", -10, 10),)

    def initial(self, rng):
        return State(theta=rng.uniform(-0.1, 0.1))

    def derivatives(self, s, force):
        acc = np.linalg.solve(mass_matrix(s.theta), forcing(s.theta, s.v, s.omega, force))
        return np.vstack([[[s.v], [s.omega]], acc])

    def penalty(self, s, force):
        return s.theta**2 + 0.1 * s.x**2
