"""Formulas: how they are printed, and that they read back."""

import re

import numpy as np
import pytest

import evoboard
from commands import facts
from evoboard import EvoboardError
from evoboard.trees.floats import run_in_floats
from evoboard.trees.meanings import NUMERIC
from evoboard.trees.notation import parse, to_text
from evoboard.trees.views import explanations
from tree_runs import Calculator, TwoOutputs, breeder_for, outputs, random_programs, readings_for

ALL_FUNCTIONS = " ".join(name for name in NUMERIC if not re.match(r"M\d|SET-|INDEX|CAPSULE|PROGN[4-8]", name))


def printed(problem, text):
    controller = evoboard.compile(problem, text)
    return evoboard.formula(controller.program, controller.interface)


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("(- (* (+ X V) 2) (- X (IFLTZ V 1 (% X V))))", "(X + V) * 2 - (X - (if V < 0 then 1 else X / V))"),
        ("(+ (+ (* -1 X) (* V -3)) -0.5)", "-X - 3 * V - 0.5"),
        ("(- X (NEG (* (SIN X) V)))", "X + sin(X) * V"),
        ("(+ X (% (NEG X) V))", "X + (-X / V)"),
        ("(* (% X V) (% V (* X 3)))", "(X / V) * (V / (3 * X))"),
        ("(- (NEG (SQ X)) (SQ (NEG V)))", "-(X^2) - (-V)^2"),
        ("(+ (+ X X) (* V V))", "2 * X + V^2"),
        ("(IF (OR (AND (GT X V) V) (NOT X)) 1 2)", "if (X > V and V > 0) or (not (X > 0)) then 1 else 2"),
        ("(IFLTZ X (IFLTZ V 1 2) (IFLTE X V 3 4))",
         "if X < 0 then (if V < 0 then 1 else 2) else if X <= V then 3 else 4"),
        ("(* (SRT X) (RLOG (ATG X V)))", "sqrt(abs(X)) * log(abs(atan2(X, V)))"),
    ],
)  # fmt: skip
def test_an_expression_has_one_reading(program, expected):
    assert printed(Calculator(), program) == f"OUT = clip({expected}, -1, 1)"


def test_a_bang_bang_output_of_a_choice_has_one_reading():
    assert printed("mountain-car", "(IFLTZ V -0.5 2)") == "PUSH = if V < 0 then -1 else 1"
    assert printed("mountain-car", "(IFLTZ V X 2)") == "PUSH = if (if V < 0 then X else 2) > 0 then 1 else -1"


def test_repeated_terms_are_named_and_outputs_show_offset_and_limits():
    error, smooth = "(- TARGET TILT)", "(LOWPASS TILT-RATE 0.5)"
    program = f"(LIST2 (- (+ (* 3 {error}) (* {smooth} (INTEGRAL {error}))) 5) (GT {smooth} TERM1))"
    assert printed(TwoOutputs(), program).splitlines() == [
        "error = TARGET - TILT",
        "term2 = lowpass(TILT-RATE, 0.5)",
        "HEAT = clip(3 * error + term2 * integral(error) + 15, 0, 100)",
        "TILT = if term2 > TERM1 then 5 else 2",
    ]
    assert evoboard.compile(TwoOutputs(), printed(TwoOutputs(), program)).program == program


def test_a_term_that_changes_within_a_tick_is_not_named():
    term = "(* 0.125 (+ M0 X))"
    assert printed(Calculator(), f"(PROGN (SET-M0 {term}) {term})").splitlines() == [
        "set_m0(0.125 * (M0 + X))",
        "OUT = clip(0.125 * (M0 + X), -1, 1)",
    ]


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (Calculator(), {"functions": ALL_FUNCTIONS}),
        (Calculator(), {"functions": "+ - * % NEG SQ GT DELAY", "initial_depth": 6}),
        (Calculator(), {"functions": ALL_FUNCTIONS, "variables": 2, "adfs": (0, 2), "recursion": True}),
        (Calculator(typed=True), {"functions": "+ * GT MIN LT EQ AND OR NOT IF DU"}),
        (TwoOutputs(), {"functions": "+ - * GT MAX SIG IF IF-LID-OPEN INTEGRAL PROGN2", "variables": 1}),
        (TwoOutputs(typed=True), {"functions": "+ - MIN LT AND NOT IF IF-LID-OPEN"}),
        *((name, {}) for name in ("ant", "wall", "blocks", "collect", "maze", "mux", "parity", "cart")),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_printed_formula_reads_back_with_the_same_behaviour(problem, settings):
    problem = evoboard.load_problem(problem) if isinstance(problem, str) else problem
    breeder = breeder_for(problem, **{"initial_depth": 4, **settings})
    language, interface = breeder.language, problem.interface
    readings = readings_for(language, 12)
    for program in random_programs(breeder, 120):
        text = to_text(language, program)
        formula = evoboard.formula(text, interface)
        again = parse(language, formula)
        assert "+ -" not in formula and "- -" not in formula
        if interface.actions or problem.name in ("mux", "parity"):
            assert outputs(language, again, readings) == outputs(language, program, readings), formula
        else:
            values = np.random.default_rng(0).integers(-8, 9, (16, 3, len(interface.sensors))) / 4
            wanted, found = (
                run_in_floats(each, interface, values) for each in (text, to_text(language, again))
            )
            assert found == pytest.approx(wanted, abs=1e-9, nan_ok=True), formula


@pytest.mark.parametrize(
    ("formula", "program"),
    [
        ("-X", "(NEG X)"), ("x-v", "(- X V)"), ("X/V", "(% X V)"), ("1/2", "(% 1 2)"), ("(X-V)", "(- X V)"),
        ("(X -1)", "(- X 1)"), ("(- X -1)", "(- X -1)"), ("(- X + V)", "(+ (NEG X) V)"), ("X ; V", "X"),
        ("(abs(X) + 1) * V", "(* (+ (ABS X) 1) V)"), ("((X))", "X"), ("1 - X - V", "(- (- 1 X) V)"),
        ("-X**2", "(NEG (SQ X))"), ("X^5", "(* X (SQ (SQ X)))"), ("X^-2", "(% 1 (SQ X))"),
        ("2.5e-1 \u00d7 X \u2212 V", "(- (* 0.25 X) V)"), ("max(X, V, 0)", "(MAX (MAX X V) 0)"),
        ("1 if X >= V else 2", "(IFLTE V X 1 2)"), ("(not X) and V", "(AND (NOT X) V)"),
        ("(if X then V else 2)", "(IF X V 2)"), ("bounded_integral(X, -1, 1)", "(BOUNDED-INTEGRAL X -1 1)"),
        ("e = X - V; out = e * e", "(* (- X V) (- X V))"),
        ("; a law\r\nsoft(x) = x * V  # why\r\nOUT = soft(X)\r\n  + 2\r\n",
         "(DEFUN F (A) (* A V)) (+ (F X) 2)"),
        ("e = X\nf(X) = e + X\nf(V)", "(DEFUN F (A) (+ X A)) (F V)"),
    ],
)  # fmt: skip
def test_what_a_formula_means(formula, program):
    assert evoboard.load_controller(formula, Calculator()) == evoboard.compile(Calculator(), program)


def test_a_hyphen_is_part_of_a_name_only_where_there_is_such_a_name():
    controller = evoboard.compile(TwoOutputs(), "TILT = TILT-RATE-RATE\nHEAT = TILT - RATE + TARGET-TILT")
    heat = "(- (- (+ (- TILT RATE) TARGET) TILT) 20)"
    assert controller.program == f"(LIST2 {heat} (- (- TILT-RATE RATE) 3.5))"


DOUBLING = "a0 = X\n" + "".join(f"a{n + 1} = a{n} + a{n}\n" for n in range(80)) + "a80"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2X", "column 2: expected an operator, but found 'X'; write a product with \\*"),
        ("X(V + 1)", "X is not a function"),
        ("X +", "column 4: expected a number, a name or \\(, but the formula ends"),
        ("3 * (X + V", "column 5: this \\( is never closed"),
        ("X + V)", "column 6: this \\) closes nothing"),
        ("0,5 * X", "decimals with a point"),
        ("X % 2", "divide with /"),
        ("0 < X < 1", "do not chain"),
        ("if X > 0 then 1", "expected else"),
        ("e = X\nOUT = 2 * abss(e)", "line 2, column 11: unknown primitive 'ABSS'; did you mean ABS"),
        ("abs(X, V)", "ABS takes 1 argument, not 2"),
        ("f(a) = a\nf(X, V)", "f takes 1 argument, not 2"),
        ("OTU = X", "does not give OUT; did you mean OUT where it says OTU"),
        ("gain = 2", "does not give OUT; add a line"),
        ("OUT = X\n+ V", "line 2, column 3: nothing uses this expression"),
        ("OUT = X\nOUT = V", "defined twice"),
        ("X = 2\nOUT = X", "already has a X"),
        ("old = M0\nset_m0(X)\nOUT = X - old", "cannot hold M0"),
        ("1e999 * X", "outside the range"),
        ("__import__('os')", "expected a number"),
        ("2 * " + "(" * 100_000, "nested deeper than the limit of 500"),
        ("X" + " + X" * 501, "nested deeper than the limit of 500"),
        (DOUBLING, "larger than the limit of 20,000 nodes"),
        ("X +" + " " * 1_000_000, "longer than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_in_a_formula_is_named(text, message):
    with pytest.raises(EvoboardError, match=message):
        evoboard.compile(Calculator(), text)


def test_the_deepest_program_reads_back():
    program = "(SRT " * 500 + "X" + ")" * 500
    assert evoboard.compile(Calculator(), printed(Calculator(), program)).program == program


def test_a_missing_folder_is_not_taken_for_a_quotient():
    with pytest.raises(EvoboardError, match="runs/cart"):
        evoboard.load_controller("runs/cart", "cart")


def test_a_formula_on_the_command_line_may_start_with_a_minus(tmp_path, capsys):
    result = facts(capsys, "compile", "cart", "-X-V", "-o", tmp_path / "law.evb")
    assert result["program"] == "(- (NEG X) V)"


def test_seeds_and_baseline_terms_may_be_formulas(tmp_path):
    seeded = breeder_for(Calculator(), seeds=("X - 2*V",))
    assert to_text(seeded.language, seeded.seeds.program(0)) == "(- X (* 2 V))"
    evoboard.new(tmp_path / "arm")
    arm = evoboard.load_problem(tmp_path / "arm.py")
    type(arm).baseline_terms = (("TARGET - ANGLE", "derivative(ANGLE)"),)
    program = evoboard.load_controller("baseline", arm).program
    assert "(- TARGET ANGLE)" in program and "(DERIVATIVE ANGLE)" in program


def test_the_functions_of_a_formula_are_explained():
    explained = explanations("X + lowpass(min(X, V), 2)", Calculator().interface)
    assert set(explained) == {"clip(a, b, c)", "lowpass(a, b)", "min(a, b)"}
    assert "time constant" in explained["lowpass(a, b)"]
