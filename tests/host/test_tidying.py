"""Tidying: what it removes, and what it must keep."""

import numpy as np
import pytest

import evoboard
from evoboard import Actuator, Sensor
from evoboard.tidying import GROWTH, tidy
from evoboard.tidying.algebra import Algebra
from evoboard.trees.floats import run_in_floats
from evoboard.trees.notation import to_text
from evoboard.trees.syntax import Outline
from evoboard_sim.interface import Interface
from tree_runs import EVERYTHING, Calculator, breeder_for, random_programs

ROOMY = Interface((Sensor("X"), Sensor("V")), (Actuator("OUT", "", -20, 20),), period=0.02)


def tidied(text, interface=ROOMY):
    line = evoboard.formula(tidy(text, interface), interface)
    return line.replace("OUT = clip(", "").removesuffix(", -20, 20)")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("X + (V - X) + V + (V - 0.5) + 2", "3 * V + 1.5"),
        ("V - X - X", "V - 2 * X"),
        ("2 * (3 * X + V) - 4 * X", "2 * (X + V)"),
        ("4 * (X - V) + 0.5 * X", "4 * (X - V) + 0.5 * X"),
        ("X * 1.5 * V + V * (X * 3)", "4.5 * X * V"),
        ("X + derivative(0.03) * V + lowpass(0, V)", "X"),
        ("derivative(X + 3) - derivative(X) * 0.5", "0.5 * derivative(X)"),
        ("lowpass(X, -0.25) + lowpass(V, X - X)", "lowpass(X, 0.25) + V"),
        ("aq(aq(X, 1.16147), 1.25598)", "0.4064 * X"),
        ("if abs(X) + 1 < 0 then sin(V) else max(V, V - 2)", "V"),
        ("if X < V then X + V else V + X", "X + V"),
        ("min(sin(X), 3) / 3", "sin(X) / 3"),
        ("4.09116 * X + 0.99997 * V", "4.091 * X + V"),
        ("lowpass(2, 0.5) + integral(1)", "lowpass(2, 0.5) + integral(1)"),
    ],
)
def test_what_tidying_gives(text, expected):
    assert tidied(text) == expected


def test_digits_stay_where_they_matter():
    interface = Interface((Sensor("T", "K", 299, 301),), (Actuator("OUT", "", -20, 20),))
    assert tidied("10.00012 * (300.25 - T)", interface) == "10 * (300.25 - T)"
    assert tidied("integral(300.25 - T) / 100", interface) == "integral(300.25 - T) / 100"


@pytest.mark.parametrize(
    ("typed", "settings"),
    [
        (False, {"functions": "+ - * NEG"}),
        (False, {"functions": "+ - * % AQ ABS SQ CUB COS DELAY INTEGRAL DERIVATIVE LOWPASS"}),
        (False, {"functions": f"{EVERYTHING} CLIP"}),
        (False, {"functions": "+ - * IFLTZ MAX PROGN2 SIGMA DELAY", "variables": 1, "adfs": (1,)}),
        (True, {"functions": "+ - * ABS LT EQ AND NOT IF"}),
    ],
)
def test_random_programs_keep_their_meaning_and_do_not_grow(typed, settings):
    problem = Calculator(typed=typed)
    breeder = breeder_for(problem, initial_depth=4, **settings)
    interface = problem.interface
    readings = np.random.default_rng(1).uniform(-1, 1, (40, 8, 2))
    for at, program in enumerate(random_programs(breeder, 150)):
        text = to_text(breeder.language, program)
        exact = str(Algebra(breeder.language, Outline.read(text, 1)).tidied())
        wanted, found = (run_in_floats(each, interface, readings, limited=False) for each in (text, exact))
        assert np.isclose(found, wanted, rtol=1e-6, atol=1e-6).mean() > 0.99, (text, exact)
        if at % 10 == 0:
            before, after = (
                evoboard.compile(problem, each) for each in (text, tidy(text, interface, typed=typed))
            )
            assert len(after.image) <= GROWTH * len(before.image)
            moved = [abs(before(row) - after(row)) for row in readings.reshape(-1, 2)]
            assert np.quantile(moved, 0.95) < 0.01, text


def test_scale_factors_are_merged_into_the_gains():
    vessel = Interface((Sensor("P", "Pa", 0, 1e6),), (Actuator("FEED", "kg/s", 0, 0.01),), period=2.0)
    assert tidy("FEED = 0.0078125 * (P / 524288 + derivative(2.5))", vessel) == "(* 1.49e-08 P)"
