"""A Controller as a function, in SymPy and in LaTeX."""

import copy
import math
import re

import numpy as np
import pytest
import sympy

import evoboard
from commands import facts
from evoboard import EvoboardError
from evoboard.trees.floats import run_in_floats
from evoboard.trees.meanings import NUMERIC
from tree_runs import Calculator, TwoOutputs

LAW = "HEAT = 30 * (TARGET - TILT) + 10 * integral(TILT-RATE)\nTILT = if LID-OPEN then 2 else 5"


def test_a_call_is_one_tick_in_the_signals_units():
    controller = evoboard.compile(TwoOutputs(), LAW)
    step = 10 * controller.interface.period
    assert controller(1.5, 0.5, 0, 1, 0, False) == (pytest.approx(30 + step, abs=1e-3), 5)
    assert controller(np.array([1.5, 0.5, 0, 1, 0, 1])) == (pytest.approx(30 + 2 * step, abs=1e-3), 2)
    fresh = copy.deepcopy(controller)
    controller.reset()
    named = {"target": 1.5, "tilt": 0.5, "rate": 0, "tilt_rate": 1, "TERM1": 0, "LID-OPEN": False}
    assert controller(**named) == fresh(named) == (pytest.approx(30 + step, abs=1e-3), 5)
    assert controller(2, -2, 0, 0, 0, 0)[0] == 100
    assert controller(math.nan, -2, 0, 0, 0, 0) == (20, 2)


def test_an_acting_controller_names_its_actions():
    ant = evoboard.compile("ant", "if FOOD-AHEAD then move() else (left(); right())")
    assert [ant(food) for food in (True, False, True, True)] == ["MOVE", "LEFT", "RIGHT", "MOVE"]


@pytest.mark.parametrize(
    ("in_order", "named"), [((1,), {}), ((1, 2, 3), {}), ((1,), {"x": 2}), (("a", 1), {})]
)
def test_wrong_readings_are_refused(in_order, named):
    with pytest.raises(EvoboardError, match="one number for each of X, V"):
        evoboard.compile("cart", "X")(*in_order, **named)


@pytest.mark.parametrize("name", [name for name, meaning in NUMERIC.items() if meaning.symbolic])
def test_each_primitive_means_in_sympy_what_it_does_in_floats(name):
    arity = sum(letter in "abcdefgh" for letter in re.findall(r"\w+", NUMERIC[name].written))
    arguments = " ".join((["X", "V", "0.5", "(* 3 X)"] * 2)[:arity])
    controller = evoboard.compile(Calculator(), f"(* 0.125 ({name} {arguments}))")
    expression = controller.to_sympy()["OUT"]
    symbols = sympy.symbols("X V", real=True)
    for point in [(0, 0), (0.75, 0), (0, -0.5), (-0.25, 1), (4, 4), (0.5, -2)]:
        wanted = run_in_floats(controller.program, controller.interface, [[point]]).item()
        value = expression.subs(dict(zip(symbols, point, strict=True)), simultaneous=True)
        assert float(value) == pytest.approx(wanted)


def test_functions_offsets_and_filters_in_sympy():
    text = "f(a, b) = a - 2 * b\nHEAT = f(RATE, integral(TILT))\nTILT = if RATE > 0 then 5 else 2"
    rate, tilt = sympy.symbols("RATE TILT", real=True)
    value = rate - 2 * sympy.Function("integral", real=True)(tilt)
    assert evoboard.compile(TwoOutputs(), text).to_sympy() == {
        "HEAT": sympy.Min(sympy.Max(value, 0), 100),
        "TILT": sympy.Piecewise((5, rate > 0), (2, True)),
    }


def test_show_prints_latex(capsys):
    latex = facts(capsys, "show", "-X / V", "--problem", "cart", "--latex")["latex"]
    assert latex.startswith(r"\mathrm{FORCE} = \begin{cases} 1 &")
    assert r"- \frac{\mathrm{X}}{\mathrm{V}} > 0" in latex
    assert r"\mathrm{TILT\text{-}RATE}" in evoboard.compile(TwoOutputs(), LAW).to_latex()


@pytest.mark.parametrize(("problem", "text"), [("ant", "move()"), ("cart", "set_m0(M0 + X)")])
def test_a_program_without_an_equation_says_so(problem, text):
    with pytest.raises(EvoboardError, match="has no equation"):
        evoboard.compile(problem, text).to_sympy()
