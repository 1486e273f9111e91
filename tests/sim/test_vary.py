"""All that a machine works out from a varied parameter follows it, case by case."""

import functools
import math
import types
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import evoboard
from evoboard.reality.identify.ranges import with_values
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.errors import EvoboardError, EvoboardWarning
from evoboard_sim.evaluator import Images
from evoboard_sim.machines import Actuator, Disturbance, Machine, Sensor, Vary
from evoboard_sim.machines.machine import nominal
from evoboard_sim.problems import parameters_of, parameters_to_store


@dataclass
class State:
    x: float = 0.0
    wind: float = 0.0


@dataclass
class Scale(Machine[State]):
    """A case costs the mass that it sees."""

    mass: float = 2
    period, steps = 0.01, 4
    sensors = (Sensor("X"),)
    actuators = (Actuator("U"),)
    robustness = (Vary("mass", 0.5),)

    def initial(self, rng):
        return State()

    def derivatives(self, state, u):
        return (u,)

    def penalty(self, state, u):
        return self.mass


def costs(machine, cases=200):
    plant = Plant(machine)
    images = Images.of([evoboard.compile(machine, "0").image])
    return Simulator(plant, 1).evaluate(images, plant.cases(0, cases)).case_costs[0]


class Load:
    def __init__(self, mass):
        self.name, self.count, self.mass = "load", 2, mass

    def weigh(self):
        return sum([self.mass / 2 for _ in range(self.count)])


class Watcher:
    def __init__(self, machine):
        self.machine = machine


class Pair(NamedTuple):
    count: int
    mass: float


def closure_of(mass):
    return lambda: mass


@pytest.mark.parametrize(
    ("derive", "use"),
    [
        (lambda self: self.mass * 1, lambda thing: thing),
        (lambda self: np.array([[0, 1], [self.mass, 3]]), lambda thing: (thing @ np.eye(2))[1, 0]),
        (lambda self: (1, self.mass), lambda thing: sum([thing[1] for _ in range(thing[0])])),
        (lambda self: [{"mass": self.mass}], lambda thing: thing[0]["mass"]),
        (lambda self: Pair(1, self.mass), lambda thing: thing.mass),
        (lambda self: types.SimpleNamespace(mass=self.mass), lambda thing: thing.mass),
        (lambda self: Load(self.mass), lambda thing: thing.weigh()),
        (lambda self: Load(self.mass).weigh, lambda thing: thing()),
        (lambda self: Watcher(self), lambda thing: thing.machine.mass),
        (lambda self: closure_of(self.mass), lambda thing: thing()),
        (lambda self: lambda: self.mass, lambda thing: thing()),
    ],
)
def test_what_post_init_works_out_follows(derive, use):
    @dataclass
    class Derived(Scale):
        def __post_init__(self):
            self.thing = derive(self)

        def penalty(self, state, u):
            return use(self.thing)

    expected = costs(Scale())
    assert 1 <= expected.min() < 1.05 < 2.95 < expected.max() <= 3
    assert costs(Derived()) == pytest.approx(expected)
    assert costs(Derived(robust=False)) == pytest.approx(2)


def test_cached_properties_flags_and_converted_units_follow():
    @dataclass
    class Converted(Scale):
        def __post_init__(self):
            self.is_heavy = self.mass > 2.97
            self.mass *= 1000

        @functools.cached_property
        def root(self):
            return math.erf(self.mass / 1000)

        def penalty(self, state, u):
            return self.root + self.is_heavy

    machine = Converted()
    assert machine.root == math.erf(2)
    assert costs(machine) == pytest.approx([math.erf(mass) + (mass > 2.97) for mass in costs(Scale())])


def test_a_converted_parameter_is_stored_and_changed_in_the_units_that_it_was_given_in():
    @dataclass
    class InGrams(Scale):
        def __post_init__(self):
            self.mass /= 1000

    assert parameters_of(InGrams(500.0))["mass"] == 500
    assert nominal(InGrams(500.0)).mass == with_values(InGrams(500.0), {"delay": 0.1}).mass == 0.5


def test_a_value_drawn_onto_self_is_per_case():
    class Drawn(Scale):
        robustness = ()

        def initial(self, rng):
            self.mass = rng.uniform(1, 3)
            return State()

    machine = Drawn()
    assert len(set(costs(machine))) == 200
    assert machine.mass == 2


def test_a_parameter_that_is_set_between_runs_counts():
    machine = Scale()
    before = costs(machine)
    machine.mass = 20.0
    assert costs(machine) == pytest.approx(10 * before)


def test_two_plants_may_share_a_machine():
    machine = Scale()
    first, second = Plant(machine), Plant(machine)
    assert first.cases(0).tolist() == second.cases(0).tolist()


def test_a_parameter_that_post_init_overwrites_is_refused():
    @dataclass
    class Overwritten(Scale):
        def __post_init__(self):
            self.mass = 5.0

    with pytest.raises(EvoboardError, match="sets mass itself"):
        Plant(Overwritten())


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"penalty": lambda self, state, u: Scale.mass}, r"Vary\('mass'\) changes nothing.*use self.mass"),
        ({"robustness": (Vary("delay", 0.5),)}, r"Vary\('delay'\) changes nothing.*give `by`"),
        ({"robustness": (Disturbance("wind", 1.0),)}, r"Disturbance\('wind'\) changes nothing"),
    ],
)
def test_a_variation_that_changes_nothing_is_reported(changes, named):
    with pytest.warns(EvoboardWarning, match=named):
        Plant(type("Idle", (Scale,), changes)())


@pytest.mark.filterwarnings("error")
def test_a_variation_that_only_moves_the_start_is_not_reported():
    class Placed(Scale):
        def initial(self, rng):
            return State(self.mass / 4)

        def penalty(self, state, u):
            return 4 * state.x

    assert costs(Placed()) == pytest.approx(costs(Scale()))


def test_a_parameter_that_is_worked_out_is_not_stored():
    @dataclass
    class Filled(Scale):
        weight: float = None

        def __post_init__(self):
            self.weight = 9.8 * self.mass if self.weight is None else self.weight

    assert "weight" not in parameters_to_store(Filled())
    assert parameters_to_store(Filled(weight=3.0))["weight"] == 3
