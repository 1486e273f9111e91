"""A heat pump with modes and a long pipe, as a software engineer writes it."""
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto
from evoboard import Actuator, Machine, Sensor

class Mode(Enum):
    IDLE = auto()
    HEATING = auto()
    DEFROST = auto()

@dataclass
class State:
    room: float
    frost: float = 0.0
    mode: Mode = Mode.IDLE
    pipe: deque = field(default_factory=lambda: deque([0.0] * 6, maxlen=6))

@dataclass
class HeatPump(Machine[State]):
    outside: float = 2.0
    period, steps = 60.0, 200
    sensors = (Sensor("ROOM", "C", -10, 50),)
    actuators = (Actuator("DEMAND", "", 0, 1),)

    def initial(self, rng):
        return State(room=rng.uniform(14, 20))

    def advance(self, state, demand):
        match state.mode, demand > 0.1:
            case Mode.DEFROST, _ if state.frost > 0:
                state.frost -= 0.25
            case _, True if state.frost >= 1:
                state.mode = Mode.DEFROST
            case _, True:
                state.mode = Mode.HEATING
                state.frost += 0.03 * demand
            case _:
                state.mode = Mode.IDLE
        watts = {Mode.IDLE: 0, Mode.HEATING: 6000 * demand, Mode.DEFROST: -800}[state.mode]
        arriving = state.pipe[0]
        state.pipe.append(watts)
        state.room += self.period * (arriving - 180 * (state.room - self.outside)) / 2e6

    def penalty(self, state, demand):
        return abs(state.room - 21) / 5
