"""The minimal model of blood glucose, stepped by odeint, with a noisy meal and a log, as in a course notebook."""
from dataclasses import dataclass, field
import numpy as np
from scipy.integrate import odeint
from evoboard import Actuator, Problem, Sensor

def bergman(y, t, insulin, meal):
    G, X, I = y
    return [-0.028 * (G - 4.5) - X * G + meal, -0.025 * X + 1.3e-5 * (I - 15), -0.093 * I + insulin / 12]

@dataclass
class State:
    y: list
    history: list = field(default_factory=list)

class Patient(Problem):
    period, steps, cases = 300, 30, 4
    sensors = (Sensor("GLUCOSE", "mmol/L", 0, 30),)
    actuators = (Actuator("INSULIN", "mU/min", 0, 100, safe=16.7),)

    def start(self, rng, case):
        return State([rng.uniform(4, 9), 0, 15])

    def sense(self, s):
        return [s.y[0]]

    def step(self, s, insulin):
        meal = 0.3 * np.exp(-0.25 * len(s.history)) * np.random.uniform(0.8, 1.2)
        try:
            s.y = odeint(bergman, s.y, [0, 5], args=(insulin, meal))[-1]
        except ValueError:
            print(f"the solver failed at {s.y}")
        s.history.append(s.y[0])

    def cost(self, s):
        return np.sqrt(np.mean((np.array(s.history) - 5) ** 2))
