"""An exothermic stirred tank, with its right-hand side written for odeint and a Runge-Kutta step by hand."""
from dataclasses import dataclass
import numpy as np
from evoboard import Actuator, Machine, Sensor

p = {'q': 100, 'V': 100, 'rho': 1000, 'Cp': 0.239, 'dH': 5e4, 'EoverR': 8750, 'k0': 7.2e10, 'UA': 5e4}

def cstr(x, t, Tc, Tf=350, Caf=1):
    Ca, T = x
    rA = p['k0'] * np.exp(-p['EoverR'] / T) * Ca
    xdot = np.zeros(len(x))
    xdot[0] = p['q'] / p['V'] * (Caf - Ca) - rA
    xdot[1] = p['q'] / p['V'] * (Tf - T) + (p['dH'] * rA + p['UA'] / p['V'] * (Tc - T)) / (p['rho'] * p['Cp'])
    return xdot

def rk4(f, x, h, *args):
    k1 = f(x, 0, *args)
    k2 = f(x + h/2*k1, 0, *args)
    k3 = f(x + h/2*k2, 0, *args)
    k4 = f(x + h*k3, 0, *args)
    return x + h/6*(k1 + 2*k2 + 2*k3 + k4)

@dataclass
class State:
    ca: float
    temp: float

@dataclass
class Reactor(Machine[State]):
    period, steps = 1.2, 150
    sensors = (Sensor("CA", "mol/L", 0, 1), Sensor("TEMP", "K", 250, 500))
    actuators = (Actuator("JACKET", "K", 270, 303, safe=290),)

    def initial(self, rng):
        return State(0.88, rng.uniform(318, 326))

    def advance(self, s, Tc):
        x = np.array([s.ca, s.temp])
        for i in range(2):
            x = rk4(cstr, x, self.period / 60 / 2, Tc)
        s.ca, s.temp = x

    def penalty(self, s, Tc):
        return abs(s.temp - 322) / 10
