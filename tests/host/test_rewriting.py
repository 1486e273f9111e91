"""The simplifier and the architecture-altering operations keep behaviour, bit for bit."""

import numpy as np
import pytest

import evoboard
from evoboard.search.architecture import OPERATIONS, alter
from evoboard.trees.notation import to_text
from tree_runs import EVERYTHING, Calculator, breeder_for, outputs, random_programs, readings_for

FAMILIES = [
    (Calculator(), {"functions": "+ - * % GT ABS NEG SIG SQ"}),
    (Calculator(), {"functions": f"{EVERYTHING} DELAY", "variables": 1}),
    (Calculator(typed=True), {"functions": EVERYTHING}),
    (Calculator(), {"functions": "+ - * IFLTZ", "adfs": (1, 2)}),
    (evoboard.load_problem("ant"), {"adfs": (1,)}),
    (evoboard.load_problem("wall"), {}),
    (evoboard.load_problem("mux", inputs=6), {}),
]


@pytest.mark.parametrize(("problem", "settings"), FAMILIES)
def test_simplifying_keeps_every_output(problem, settings):
    breeder = breeder_for(problem, initial_depth=4, **settings)
    readings, saved = readings_for(breeder.language, 20), 0
    for program in random_programs(breeder, 250):
        simpler = breeder.simplify(program)
        saved += len(program) - len(simpler)
        before, after = (outputs(breeder.language, each, readings) for each in (program, simpler))
        assert before == after, to_text(breeder.language, program)
    assert saved > 20


@pytest.mark.parametrize(
    ("text", "simplest"),
    [
        ("(+ (* X (% V V)) (- (ABS V) (ABS V)))", "X"),
        ("(IFLTE 1 (+ 1 1) (* X (SQ 3)) V)", "(* X 9)"),
        ("(+ X (EXP 20))", "(+ X 16384)"),
        ("(- (+ X V) V)", "(- (+ X V) V)"),
        ("(* 0 (SET-M0 X))", "(* 0 (SET-M0 X))"),
        ("(DEFUN F (A) A) X", "X"),
    ],
)
def test_simplest_forms(text, simplest):
    assert evoboard.compile("cart", text, simplify=True).program == simplest


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.__name__)
@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (Calculator(), {"functions": "+ - * IFLTZ"}),
        (evoboard.load_problem("parity", inputs=4), {}),
        (evoboard.load_problem("wall"), {}),
    ],
)
def test_architecture_operations(operation, problem, settings):
    breeder = breeder_for(problem, adfs=(2, 2), **settings)
    language, rng, changed = breeder.language, np.random.default_rng(0), 0
    readings = readings_for(language, 12)
    for program in random_programs(breeder, 40):
        child = alter(language, breeder.genes, program, rng, [operation])
        changed += child is not program
        results = outputs(language, child, readings)
        if not operation.__name__.startswith("delete"):
            assert results == outputs(language, program, readings), to_text(language, program)
    moves_effects = problem.actions and operation.__name__ in ("duplicate_parameter", "create_parameter")
    assert changed == 0 if moves_effects else changed > 10
