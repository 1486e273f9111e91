"""The meaning of programs in floats, held to the bytecode."""

import numpy as np
import pytest

import evoboard
from evoboard.trees import language as lang
from evoboard.trees.floats import FloatProgram, run_in_floats
from evoboard.trees.language import Language
from evoboard.trees.meanings import NUMERIC, meanings_for
from evoboard.trees.notation import parse, to_text
from evoboard.trees.primitives import MACHINE_ONLY
from evoboard_sim import Actuator, Sensor
from evoboard_sim.interface import Interface
from evoboard_vm import fixed
from tree_runs import Calculator, breeder_for, outputs, random_programs

LANGUAGE = Language.of(Calculator())
READINGS = np.random.default_rng(0).integers(-16, 17, (6, 5, 2)) / 16


def both_ways(text):
    program = parse(LANGUAGE, text)
    words = (READINGS * fixed.ONE).astype(int).tolist()
    in_bytecode = np.array([outputs(LANGUAGE, program, run) for run in words]) / fixed.ONE
    return run_in_floats(text, LANGUAGE.interface, READINGS, limited=False), in_bytecode


@pytest.mark.parametrize("name", ["cart", "parity"])
def test_every_primitive_has_a_meaning(name):
    language = Language.of(evoboard.load_problem(name))
    catalogue = language.primitives[lang.FIRST_NAMED : language.first_own]
    assert {each.name for each in catalogue} - MACHINE_ONLY == set(meanings_for(language.interface))


@pytest.mark.parametrize("name", NUMERIC)
def test_each_primitive_means_what_its_bytecode_does(name):
    arity = len(LANGUAGE.primitives[LANGUAGE.numbers[name]].arguments)
    in_floats, in_bytecode = both_ways(f"({name} {' '.join((['X', 'V', '0.5', '(* 3 X)'] * 2)[:arity])})")
    assert in_floats == pytest.approx(in_bytecode, rel=2e-3, abs=2e-3)


@pytest.mark.parametrize("settings", [{}, {"adfs": (1, 2), "recursion": True}])
def test_effects_loops_and_calls_happen_as_in_the_bytecode(settings):
    exact = "- MIN MAX NEG NOT LT IF IFLTE PROGN2 DU SIGMA DELAY"
    breeder = breeder_for(
        Calculator(), functions=exact, variables=2, initial_depth=3, random_constants=None, **settings
    )
    compared = 0
    for program in random_programs(breeder, 40):
        in_floats, in_bytecode = both_ways(to_text(breeder.language, program))
        if np.abs(in_bytecode).max() < 100:
            compared += 1
            assert in_floats == pytest.approx(in_bytecode, rel=1e-3, abs=0.05)
    assert compared > 30


def test_values_are_in_the_signals_units_and_only_the_actuators_limit_them():
    sensors = (Sensor("P", "Pa", 0, 2e5), Sensor("SHUT", type="flag"))
    actuators = (Actuator("VALVE", "%", 0, 100, safe=20), Actuator("PUMP", "", 2, 5, 2, "bang-bang"))
    interface = Interface(sensors, actuators)
    text = "(LIST2 (/ (* P P) 1e9) (IF-SHUT -1 GAIN))"
    running = FloatProgram(text, interface, 2, {"GAIN": 7})
    readings = [[1e5, 0], [4e5, 1]]
    assert running.tick(readings).tolist() == [[30, 5], [100, 2]]
    assert running.tick(readings, limited=False).tolist() == [[30, 9], [180, 1]]


def test_the_deepest_program_runs():
    in_floats, in_bytecode = both_ways("(NEG " * 499 + "X" + ")" * 499)
    assert in_floats.tolist() == in_bytecode.tolist()
