"""Small runs and comparisons, for the tests of reports."""

import evoboard
from evoboard.reports.comparison import Comparison, replays
from evoboard.reports.measure import Measure
from evoboard.reports.rival import Rival
from evoboard_sim.simulation import simulation_of

SMALL = {"seed": 1, "workers": 1, "population": 20, "generations": 3}
MARKUP = "</script></svg><img src=x onerror=\"document.title='ran'\">'$\\bad$"
TANK = f"""
from dataclasses import dataclass
from evoboard.reports.drawing import Chart, moving, xy
from evoboard_sim import Actuator, Problem, Sensor

@dataclass
class State:
    level: float
    step: int = 0

@dataclass
class Tank(Problem[State]):
    {MARKUP!r}
    steps: int = 50
    name = score_unit = {MARKUP!r}
    sensors = (Sensor("LEVEL", {MARKUP!r}, -99, 99),)
    actuators = (Actuator("FLOW", {MARKUP!r}),)
    def start(self, rng, case):
        return State(rng.uniform(1, 2))
    def sense(self, state):
        return (77.0 if state.step == 30_001 else state.level,)
    def step(self, state, flow):
        state.level = 0.9 * state.level + 0.1 * flow
        state.step += 1
    def cost(self, state):
        return abs(state.level)
    def scene(self, states):
        return [Chart({MARKUP!r}, [moving(xy(0, states["level"]), "blue", "dots")])]
"""


def section(report, title):
    return next(each for each in report.content.sections if each.title == title)


def compared(problem, program, rival=None, cases=1):
    simulation = simulation_of(problem, 1)
    rival = rival and Rival("baseline", evoboard.compile(problem, rival))
    return Comparison.run(
        simulation, simulation.cases(0, cases), "some", evoboard.compile(problem, program), rival
    )


def first_replay(problem, program, rival=None):
    return replays(compared(problem, program, rival), Measure())[0]
