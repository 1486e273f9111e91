"""What compiled programs compute."""

import math

import numpy as np
import pytest

import evoboard
from evoboard.trees.language import Language
from evoboard.trees.notation import parse, to_text
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.evaluator import Images
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op
from tree_runs import EVERYTHING, Calculator, breeder_for, outputs, random_programs, readings_for

LANGUAGE = Language.of(Calculator())


def values(text, *ticks):
    readings = [[fixed.from_float(x), fixed.from_float(v)] for x, v in ticks]
    return [row[0] / fixed.ONE for row in outputs(LANGUAGE, parse(LANGUAGE, text), readings)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(% X 0)", 1), ("(% 0 0)", 1), ("(% V X)", -1.5), ("(GT X X)", -1), ("(SIG 0)", -1), ("(SRT -4)", 2),
        ("(RLOG 0)", 0), ("(ATG 0 0)", 0), ("(CUB V)", -27), ("(FLOOR -0.5)", -1), ("(* 200 200)", 16384),
        ("(IFLTZ 0 1 2)", 2), ("(IFLTZ V 1 2)", 1), ("(IFLTE X X 1 2)", 1), ("(IFLTE X V 1 2)", 2),
        ("(IF (AND (LT V X) (NOT (EQ X V))) 5 6)", 5), ("(PROGN 1 2 3 4 X)", 2), ("(AQ 5 0.75)", 4),
        ("(CLIP X V 1)", 1), ("(CLIP V -1 X)", -1), ("(CLIP 0.5 V X)", 0.5), ("(WRAP V)", -3),
        ("(WRAP (* X V))", 2 * math.pi - 6), ("(WRAP (+ X 2))", 4 - 2 * math.pi),
        ("(SREXPT 0 2)", 0), ("(SREXPT 0 0)", 1),
        ("(+ (IFLTZ X (SET-M0 7) 0) M0)", 0), ("(+ (IFLTZ V (SET-M0 7) 0) M0)", 14),
        ("(SIGMA INDEX)", 28), ("(SIGMA (+ (SIGMA 0) INDEX))", 28), ("(SIGMA (SIGMA (SIGMA 1)))", 87),
        ("(+ (DU (SET-M0 (+ M0 1)) (EQ M0 3)) M0)", 4), ("(+ (DU (SET-M0 (+ M0 1)) 0) M0)", 25),
        ("(PROGN (DU (DU (SET-M0 (+ M0 1)) 0) 0) M0)", 96),
        ("(DEFUN F (A B) (- A B)) (DEFUN G (A) (F (F A 1) (* A A))) (G (F X V))", -21),
        ("(DEFUN F (N) (IFLTE N 1 1 (* N (F (- N 1))))) (F 5)", 120),
        ("(DEFUN F (N) (+ 1 (F N))) (F X)", 9),
    ],
)  # fmt: skip
def test_value_at_x_2_and_v_minus_3(text, expected):
    assert values(text, (2, -3), (2, -3))[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "exact", "reach", "error"),
    [
        ("(SIN X)", lambda x, v: math.sin(x), 20, 2.5e-4),
        ("(COS X)", lambda x, v: math.cos(x), 20, 2.5e-4),
        ("(TANH X)", lambda x, v: math.tanh(x), 7, 2.5e-4),
        ("(EXP X)", lambda x, v: math.exp(x), 9, 2.5e-4),
        ("(RLOG X)", lambda x, v: math.log(abs(x)), 5000, 2.5e-4),
        ("(ATG X V)", math.atan2, 50, 2.5e-4),
        ("(ACOS X)", lambda x, v: math.acos(max(-1, min(1, x))), 1.2, 1e-3),
        ("(SREXPT X V)", lambda x, v: abs(x) ** v, 2, 1e-3),
    ],
)
def test_library_accuracy(text, exact, reach, error):
    points = (np.random.default_rng(0).uniform(-reach, reach, (300, 2)) * fixed.ONE).round() / fixed.ONE
    expected = [min(exact(x, v), 16384) for x, v in points]
    assert values(text, *points.tolist()) == pytest.approx(expected, abs=error, rel=error)


@pytest.mark.parametrize("otherwise", ["0", "(SET-M0 0)"])
def test_filters_update_whichever_branch_is_taken(otherwise):
    ticks = [(1, -1), (2, 1), (3, 1), (5, -1)]
    assert values(f"(IFLTZ V (DELAY (DELAY X)) {otherwise})", *ticks) == [0, 0, 0, 2]
    assert values(f"(IFLTZ V (DERIVATIVE X) {otherwise})", *ticks) == [0, 0, 0, 100]


def test_an_action_gives_the_reading_after_it():
    image = evoboard.compile("wall", "(IFLTE (MF) EDG (TL) (TR))").image
    memory, ahead, actions = interpreter.new_memory(image), op.FIRST_SENSOR + 13, []
    for feet in (9, 1, 1, 9):
        memory[ahead] = feet * fixed.ONE
        interpreter.tick(image, memory)
        actions.append(memory[ahead + 1])
    assert actions == [1, 3, 1, 4]


@pytest.mark.parametrize(
    "settings", [{}, {"adfs": (1, 3), "variables": 2}, {"adfs": (2,), "recursion": True}]
)
def test_any_program_verifies_and_stays_within_its_fuel_and_stack(settings):
    breeder = breeder_for(
        Calculator(), functions=f"{EVERYTHING} DU SIGMA INTEGRAL", initial_depth=3, **settings
    )
    readings = readings_for(breeder.language, 2)
    for program in random_programs(breeder, 150):
        image = evoboard.compile(Calculator(), to_text(breeder.language, program)).image
        memory = interpreter.new_memory(image)
        for memory[op.FIRST_SENSOR], memory[op.FIRST_SENSOR + 1] in readings:
            assert interpreter.tick(image, memory)


def test_structured_programs_score_the_same_on_micropython():
    program = """(DEFUN POWER (A N) (IFLTE N 0 1 (* A (POWER A (- N 1))))) (DEFUN BOTH (A) (+ (POWER A 3) A))
        (PROGN (DU (SET-M0 (+ M0 0.1)) (LT (ABS V) M0))
          (- (SIGMA (* -0.02 (* INDEX (BOTH X)))) (+ (* M0 (SIN V)) (INTEGRAL (LOWPASS X 0.1)))))"""
    problem = evoboard.load_problem("cart", steps=60, cases=4, radius=0.4)
    simulated = evoboard.score(problem, program, seed=1)
    assert simulated == evoboard.score(problem, program, seed=1, port="virtual") and 0 < simulated.steps < 240


def test_typed_programs_keep_tests_and_numbers_apart():
    typed = Calculator(typed=True)
    with pytest.raises(evoboard.EvoboardError, match="X gives a number, not a truth value"):
        evoboard.compile(typed, "(IF X 1 0)")
    result = evoboard.evolve(
        typed, functions="+ * LT AND NOT IF", evaluations=1500, cases=4, seed=0, permutation=0.2, hoist=0.2
    )
    images = Images.of([evoboard.compile(typed, each.controller.program).image for each in result.front])
    plant = Plant(typed)
    assert np.isfinite(Simulator(plant).evaluate(images, plant.cases(0)).cost).all()
