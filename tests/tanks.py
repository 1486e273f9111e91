"""A small problem file, in parts that tests can edit."""

TANK = """
from dataclasses import dataclass
from evoboard_sim import Actuator, Problem, Sensor
{imports}

@dataclass
class State:
    level: float
    error: float = 0.0

@dataclass
class Tank(Problem[State]):
    {fields}
    period, steps, cases = 0.1, 20, 4
    sensors = (Sensor("LEVEL", "m", 0, 4),)
    actuators = (Actuator("INFLOW", "m/s", 0, 1),)

    def start(self, rng, case):
        {start}
        return State(rng.uniform(0, 2))

    def sense(self, state):
        return (state.level,)

    def step(self, state, inflow):
        state.level += self.period * (inflow - {leak})
        state.error += abs(state.level - 1)

    def cost(self, state):
        return state.error
"""
BRIEF = {"generations": 2, "population": 6, "cases": 4, "validation_cases": 4, "test_cases": 4}


def write_tank(folder, imports="", fields="", start="", leak="0.3 * state.level"):
    folder.mkdir(exist_ok=True)
    (folder / "tank.py").write_text(TANK.format(imports=imports, fields=fields, start=start, leak=leak))
    return folder / "tank.py"


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
