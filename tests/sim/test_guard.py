"""A compiled plant is held to its plain Python before it is used, and so is the final controller."""

import itertools
import math
import random
from dataclasses import dataclass

import numpy as np
import pytest

import evoboard
from commands import facts
from evoboard_sim import Action, Actuator, EvoboardError, Problem, Sensor
from evoboard_sim.engine import guard
from evoboard_sim.engine.plant import Plant
from evoboard_sim.errors import EvoboardWarning
from evoboard_sim.translator import calls
from evoboard_sim.translator.llvm import emitter


@dataclass
class State:
    level: float
    error: float = 0.0
    ticks: int = 0


@dataclass
class Tank(Problem[State]):
    leak: float = 0.3
    period, steps, cases = 0.1, 100, 20
    sensors = (Sensor("LEVEL", "m", 0, 12),)
    actuators = (Actuator("INFLOW", "m/s", 0, 1),)
    functions = "+ - *"
    random_constants = (-2.0, 2.0)

    def start(self, rng, case):
        return State(rng.uniform(0, 2))

    def sense(self, state):
        return (state.level,)

    def step(self, state, inflow):
        state.level += self.period * (inflow - self.leak * state.level)
        state.error += abs(state.level - 1)
        state.ticks += 1

    def cost(self, state):
        return state.error


@pytest.fixture(autouse=True)
def no_earlier_verdicts(tmp_path, monkeypatch):
    monkeypatch.setattr("evoboard_sim.engine.plant.cache_folder", lambda name: tmp_path)


def plant_a_fault(monkeypatch, factor=1.0):
    """The translator takes the sine for a multiple of its angle."""
    monkeypatch.setitem(calls.LIBRARY, math.sin, lambda context, x: context.emit.apply("*", x, factor))


@pytest.mark.parametrize("is_reactive", [True, False])
def test_a_fault_in_the_translator_is_named_by_method_and_field(is_reactive, monkeypatch):
    tank = Tank()
    if not is_reactive:
        tank.actuators, tank.actions = (), (Action("FILL"),)
    monkeypatch.setitem(emitter.INT_INSTRUCTIONS, "+", "or_")
    with pytest.raises(
        EvoboardError, match=r"test_guard.py, line \d+: step\(\) gives ticks = 1 when compiled, but 2 in"
    ):
        Plant(tank)


@pytest.mark.parametrize(
    ("method", "body", "named"),
    [
        ("sense", lambda self, s: (math.sin(s.level),), "LEVEL"),
        ("done", lambda self, s: math.sin(s.level) > 1, "its result"),
        ("cost", lambda self, s: math.sin(s.error), "its result"),
        ("hits", lambda self, s: math.sin(s.error) > 1, "its result"),
    ],
)
def test_each_method_is_checked(method, body, named, monkeypatch):
    plant_a_fault(monkeypatch)
    with pytest.raises(EvoboardError, match=rf"line {body.__code__.co_firstlineno}: .*gives {named}"):
        Plant(type("Faulty", (Tank,), {method: body})())


def test_a_machine_is_blamed_by_its_own_methods(tmp_path, monkeypatch):
    arm = evoboard.load_problem(evoboard.new(tmp_path / "arm")[0])
    plant_a_fault(monkeypatch)
    with pytest.raises(EvoboardError, match=r"arm.py, line \d+: derivatives\(\) gives state.angle"):
        Plant(arm)


def test_a_property_that_is_not_constant_is_caught():
    class Gusty(Tank):
        gusts = itertools.count()

        @property
        def wind(self):
            return next(self.gusts)

        def step(self, state, inflow):
            state.level += self.wind

    with pytest.raises(EvoboardError, match=r"step\(\) gives level"):
        Plant(Gusty())


def test_the_final_controller_is_checked_where_random_outputs_never_go(monkeypatch):
    class Late(Tank):
        steps = 400

        def step(self, state, inflow):
            super().step(state, inflow)
            if state.ticks > 300:
                state.error += math.sin(state.level)

    plant_a_fault(monkeypatch)
    Plant(Late())
    with pytest.raises(EvoboardError, match=r"step\(\) gives error = .* at step 300"):
        evoboard.evolve(Late(), seed=1, evaluations=100, population=20)


def test_the_verdict_is_kept_until_the_plant_changes(monkeypatch):
    checked = []
    monkeypatch.setattr(guard, "check_plant", lambda plant: checked.append(plant.problem.leak))
    for leak in (0.3, 0.3, 0.4, 0.3):
        Plant(Tank(leak))
    assert checked == [0.3, 0.4]


def test_rounding_at_a_threshold_is_no_difference(monkeypatch):
    class Stepped(Tank):
        def step(self, state, inflow):
            state.ticks = math.floor(math.sin(state.level) / state.level * state.error + 3)

        def start(self, rng, case):
            return State(1e-9, 1.0)

    plant_a_fault(monkeypatch, 1 - 4e-16)
    assert Plant(Stepped()).cases(0).shape[0] == 20


def test_a_limit_that_a_sound_plant_meets_is_refused():
    class Hashing(Tank):
        def step(self, state, inflow):
            state.ticks = ((state.ticks + 2**31) * 6364136223846793005 + 1) % 1000003

    with pytest.raises(EvoboardError, match=r"line \d+: an int needs more than 64 bits"):
        Plant(Hashing())


def test_an_endless_loop_is_an_error_and_no_hang():
    class Stuck(Tank):
        def step(self, state, inflow):
            while inflow > 0.5:
                state.error += 1

    assert evoboard.score(Stuck(), "0").cost == 0
    with pytest.raises(EvoboardError, match="the loop did not end"):
        evoboard.score(Stuck(), "1")


class Draining(Tank):
    def step(self, state, inflow):
        state.level += inflow - max(0.0, math.sqrt(state.level))
        state.error += abs(state.level - 1)


def test_an_arithmetic_error_fails_the_case_and_is_reported():
    with pytest.warns(EvoboardWarning, match=r"test_guard.py, line \d+: ValueError.*gave 20 cases the worst"):
        assert evoboard.score(Draining(), "0").cost == math.inf
    with pytest.warns(EvoboardWarning, match="math domain error"):
        assert evoboard.evolve(Draining(), seed=1, evaluations=500).test.cost < math.inf


def test_the_command_line_reports_it_in_json(tmp_path, capsys):
    arm = evoboard.new(tmp_path / "arm")[0]
    arm.write_text(arm.read_text().replace("math.sin(state.angle)", "math.sqrt(state.angle)"))
    result = facts(capsys, "score", arm, "(- 0 6)")
    assert result["cost"] is None
    assert "ValueError: math domain error" in result["warnings"][0]


SHARED = {"leak": 0.3}


@pytest.mark.parametrize(
    ("draw", "name"),
    [
        (lambda self, value: setattr(self, "leak", value), "leak"),
        (lambda self, value: self.gains.fill(value), "gains"),
        (lambda self, value: SHARED.update(leak=value), "SHARED"),
        (lambda self, value: setattr(self, "leak", 0.9 if value > 0.99 else 0.3), "leak"),
    ],
)
def test_a_value_drawn_onto_a_constant_is_not_compiled(draw, name):
    class Drawing(Tank):
        gains = np.ones(2)

        def start(self, rng, case):
            draw(self, rng.uniform())
            return State(1.0)

        def cost(self, state):
            return self.leak + self.gains[0] + SHARED["leak"]

    with pytest.raises(EvoboardError, match=rf"line \d+: {name} is compiled as a constant"):
        Plant(Drawing()).cases(0, 1000)


@pytest.mark.parametrize(
    "returned", [lambda state, u: State(state.level + u), lambda state, u: state.level + u]
)
def test_a_step_that_returns_the_new_state_is_refused(returned):
    class Functional(Tank):
        def step(self, state, inflow):
            return returned(state, inflow)

    with pytest.raises(EvoboardError, match=r"test_guard.py, line \d+: .*in place"):
        Plant(Functional())


def test_a_seed_repeats_a_start_that_uses_the_global_generators():
    class Careless(Tank):
        def start(self, rng, case):
            return State(random.uniform(0, 1) + np.random.uniform())

    plant, before = Plant(Careless()), random.getstate()
    assert plant.cases(1).tolist() == plant.cases(1).tolist() != plant.cases(2).tolist()
    assert random.getstate() == before
