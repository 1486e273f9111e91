"""A formula is in the signals' own units, and its bytecode computes it or says where it cannot."""

import ast
import hashlib
import json
import math
import random
import subprocess
import warnings
from dataclasses import dataclass

import numpy as np
import pytest

import evoboard
from evoboard.board.virtual.unix_port import micropython_path
from evoboard.compiling import compile_formula, formula_of, hazards, machine_program
from evoboard.controller import Controller
from evoboard.export import export_controller
from evoboard.trees.compiler import compile_programs
from evoboard.trees.floats import run_in_floats
from evoboard.trees.language import Language
from evoboard.trees.notation import parse
from evoboard.trees.programs import Programs
from evoboard_sim import Actuator, Sensor
from evoboard_sim.errors import EvoboardWarning
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem
from evoboard_vm import fixed
from random_images import reference_outputs
from tree_runs import breeder_for, random_programs


@dataclass
class Level:
    x: float
    y: float = 0.0


@dataclass
class Held(Problem[Level]):
    """The reading stays at `x`, and the cost is the last output."""

    x: float = 1.0
    period: float = 1.0
    steps: int = 1
    random_constants = (-2.0, 2.0)
    sensors = (Sensor("X", "", -4000, 4000),)
    actuators = (Actuator("Y", "", -100, 100),)

    def start(self, rng, case):
        return Level(self.x)

    def sense(self, state):
        return (state.x,)

    def step(self, state, y):
        state.y = y

    def cost(self, state):
        return state.y


# The formula, the period, the reading, the ticks and the last output.
KNOWN = [
    ("(LOWPASS X 30)", 0.001, 1, 10_000, 1 - math.exp(-1 / 3)),
    ("(* 0.001 (INTEGRAL X))", 1, 100, 600, 60),
    ("(AQ X X)", 1, 500, 1, 1),
    ("(* 0.0001 X)", 1, 4000, 1, 0.4),
    ("(* 0.00001 X)", 1, 4000, 1, 0.04),
    ("(LOWPASS X 600)", 0.0001, 50, 5000, 50 * (1 - math.exp(-0.5 / 600))),
    ("(LOWPASS X 86400)", 60, 50, 1440, 50 * (1 - math.exp(-1))),
    ("(* 1e-6 (INTEGRAL X))", 60, 300, 1000, 18),
    ("(* 0.5 (BOUNDED-INTEGRAL X -1e6 70))", 0.0001, 4000, 1000, 35),
    ("(* 1e-9 (CUB X))", 1, 3000, 1, 27),
    ("(* 60 (DERIVATIVE (* 0.001 (INTEGRAL X))))", 60, 10, 5, 0.6),
]
pytestmark = pytest.mark.filterwarnings("ignore::evoboard_sim.errors.EvoboardWarning")


def in_bytecode(controller, readings):
    sensors, (actuator,) = controller.interface.sensors, controller.interface.actuators
    words = [[each.encode(value) for each, value in zip(sensors, row, strict=True)] for row in readings]
    return np.array([actuator.decode(row[0]) for row in reference_outputs(controller.image, words)])


@pytest.mark.parametrize(("text", "period", "x", "ticks", "expected"), KNOWN)
def test_known_values_on_every_back_end(text, period, x, ticks, expected, tmp_path):
    problem = Held(x, period, ticks)
    controller = evoboard.compile(problem, text)
    last = in_bytecode(controller, [[x]] * ticks)[-1]
    assert last == pytest.approx(expected, rel=0.01)
    assert evoboard.score(problem, controller, cases=1, workers=1).cost == last

    export_controller(controller, tmp_path / "law.h")
    (tmp_path / "main.c").write_text(
        f"""#include <stdio.h>
        #include "law.h"
        law_state state;
        int main(void) {{
            int32_t in[1] = {{{x * fixed.ONE}}}, out[1];
            for (int tick = 0; tick < {ticks}; tick++) law_tick(&state, in, out);
            printf("%d", out[0]);
        }}"""
    )
    subprocess.run(["gcc", "main.c", "-o", "main"], cwd=tmp_path, check=True)
    assert int(subprocess.check_output([tmp_path / "main"])) == last * fixed.ONE

    export_controller(controller, tmp_path / "law.py")
    script = f"import law\nout = [0]\nfor _ in range({ticks}): law.tick([{x * fixed.ONE}], out)\nprint(out)"
    printed = subprocess.check_output([micropython_path(), "-c", script], cwd=tmp_path, text=True)
    assert ast.literal_eval(printed) == [last * fixed.ONE]


@pytest.mark.parametrize(("text", "period", "x", "ticks", "expected"), KNOWN[:5])
def test_known_values_on_a_board(text, period, x, ticks, expected):
    score = evoboard.score(Held(x, period, ticks), text, cases=1, port="virtual")
    assert score.cost == pytest.approx(expected, rel=0.01)


def test_a_tables_columns_keep_their_units(tmp_path):
    (tmp_path / "sum.csv").write_text("left,right,both\n35,2,37\n110,9,119\n260,14,274\n900,3,903\n")
    table = evoboard.load_problem("table", file=str(tmp_path / "sum.csv"))
    assert evoboard.score(table, "(+ LEFT RIGHT)").cost == 0


def language_for(x=(-100, 100), v=(-10, 10), reach=10.0, period=0.01):
    sensors = (Sensor("X", "", *x), Sensor("V", "", *v))
    return Language(Interface(sensors, (Actuator("Y", "", -reach, reach),), period=period))


def bare_image(language, text):
    return compile_programs(language.tables, Programs.of([parse(language, text)])).image(0)


@pytest.mark.parametrize(
    "text", ["(- (* -2.5 X) (* 0.25 (LOWPASS (DERIVATIVE X) 0.05)))", "(+ (% X V) (BOUNDED-INTEGRAL V -1 1))"]
)
def test_a_formula_that_suits_the_machine_is_compiled_word_for_word(text):
    language = language_for(x=(-3, 3))
    assert compile_formula(language, text, "").image == bare_image(language, text)
    assert not hazards(language, text)


@pytest.mark.parametrize(
    ("text", "kind", "term"),
    [
        ("(* X (% X V))", "saturation", "(% X V)"),
        ("(* V (SET-M0 (+ M0 X)))", "saturation", "M0"),
        ("(SIN (SQ (* 10 X)))", "saturation", "(SQ (* 10 X))"),
        ("(INTEGRAL (* 1000 X))", "wind-up", "(INTEGRAL (* 1000 X))"),
        ("(* 1000 (SIN V))", "underflow", "(SIN V)"),
        ("(+ V (CLIP X 1 -1))", "crossed bounds", "(CLIP X 1 -1)"),
        ("(BOUNDED-INTEGRAL X 2 0)", "crossed bounds", "(BOUNDED-INTEGRAL X 2 0)"),
    ],
)
def test_what_no_scaling_cures_is_named(text, kind, term):
    assert (kind, term) in [(each.kind, each.term) for each in hazards(language_for(), text)]


def test_compiling_warns_until_the_limit_is_written():
    with pytest.warns(EvoboardWarning, match=r"\(% X V\) can grow without bound as its divisor nears 0"):
        evoboard.compile("cart", "(+ (* X (% X V)) 1)")
    with warnings.catch_warnings(action="error"):
        evoboard.compile("cart", "(+ (* X (CLIP (% X V) -50 50)) 1)")


ARITIES = {
    **dict.fromkeys(
        ["NEG", "ABS", "SIG", "SQ", "CUB", "SRT", "SIN", "COS", "TANH", "EXP", "RLOG", "WRAP"], 1
    ),
    **dict.fromkeys(["FLOOR", "DELAY", "INTEGRAL", "DERIVATIVE", "SET-M0"], 1),
    **dict.fromkeys(["+", "-", "*", "%", "AQ", "MIN", "MAX", "GT", "ATG", "SREXPT", "LOWPASS"], 2),
    "CLIP": 3,
    "IFLTZ": 3,
    "BOUNDED-INTEGRAL": 3,
    "IFLTE": 4,
}


def random_size(rng, decades):
    return float(f"{10 ** rng.uniform(*rng.choice([(-1, 1), (-decades, decades)])):.4g}")


def random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([*"XVXVXV", "M0", random_size(rng, 6), -random_size(rng, 6)])
    name = rng.choice([*ARITIES, *"+-*+-*+-*"])
    if name == "LOWPASS":
        return f"(LOWPASS {random_formula(rng, depth - 1)} {random_size(rng, 4)})"
    return f"({name} {' '.join(str(random_formula(rng, depth - 1)) for _ in range(ARITIES[name]))})"


def random_range(rng):
    end = random_size(rng, 7)
    return rng.choice([(-end, end), (0, end), (end / 2, end)])


def sample_readings(interface, seed):
    """As the controller gets them. Half the runs jump about, and the others wander."""
    rng = np.random.default_rng(seed)
    low, high, step = np.array(
        [(each.low, each.high, each.scale / fixed.ONE) for each in interface.sensors]
    ).T
    jumps = rng.uniform(low, high, (4, 12, len(low)))
    jumps[::2] = jumps[::2, :1] + 0.02 * (jumps[::2] - jumps[::2, :1])
    return (jumps / step).round() * step


def share_that_differs(language, text, readings):
    """The share of ticks at which the bytecode is off by 1% of the output's range."""
    controller, (actuator,) = compile_formula(language, text, ""), language.interface.actuators
    meant = run_in_floats(controller.program, language.interface, readings)[..., 0]
    computed = np.array([in_bytecode(controller, run) for run in readings])
    return (~(abs(computed - meant) <= 0.01 * (actuator.high - actuator.low))).mean()


def test_random_formulas_without_a_hazard_agree_with_their_bytecode():
    shares = {}
    for seed in range(400):
        rng = random.Random(seed)
        text = str(random_formula(rng, rng.choice([1, 2, 3, 4])))
        ranges, period = (random_range(rng), random_range(rng)), rng.choice([1e-4, 1e-3, 0.033, 1, 60])
        interface = language_for(*ranges, period=period).interface
        readings = sample_readings(interface, seed)
        largest = np.nan_to_num(abs(run_in_floats(text, interface, readings, limited=False))).max()
        language = language_for(*ranges, np.clip(largest, 1e-9, 1e20) * 10 ** rng.uniform(-1, 1), period)
        if not hazards(language, text):
            shares[text] = share_that_differs(language, text, readings)
    assert len(shares) > 200
    # Beside a jump or a pole the last bit decides, and a few formulas stay there.
    assert np.mean(list(shares.values())) < 0.002, {text: share for text, share in shares.items() if share}


def test_a_bred_tree_lifts_to_a_formula_that_hides_no_saturation_and_does_the_same():
    @dataclass
    class Wide(Held):
        sensors = (Sensor("X", "", -300, 300), Sensor("P", "Pa", 0, 2e5))
        actuators = (Actuator("Y", "", -1e4, 1e4),)

    breeder = breeder_for(
        Wide(), functions="+ - * % AQ SQ MIN INTEGRAL LOWPASS", variables=1, initial_depth=4
    )
    language, readings = breeder.language, sample_readings(breeder.language.interface, 0)[1]
    limited, differing = 0, []
    for tree in random_programs(breeder, 120):
        formula = formula_of(language, tree)
        limited += "16384" in formula
        assert all(each.kind == "underflow" for each in hazards(language, formula)), formula
        image = compile_programs(language.tables, Programs.of([tree])).image(0)
        bred = in_bytecode(Controller(image, language.interface, "", ""), readings)
        differing.append(
            (abs(in_bytecode(compile_formula(language, formula, ""), readings) - bred) > 200).mean()
        )
    assert limited > 10
    assert np.mean(differing) < 0.03


@pytest.mark.parametrize("text", [each[0] for each in KNOWN])
def test_a_seed_comes_back_from_the_search_as_it_went_in(text):
    language = language_for(x=(-4000, 4000), reach=100, period=0.001)
    readings = sample_readings(language.interface, 1)
    again = formula_of(language, machine_program(language, text))
    before, after = (run_in_floats(each, language.interface, readings) for each in (text, again))
    assert after == pytest.approx(before, rel=0.002, abs=1e-6)


def test_a_file_in_the_machines_units_keeps_its_image_and_gets_a_true_formula():
    language = language_for(x=(0, 2e5), v=(0, 100), reach=1e4)
    old = "(+ (* V -16384) (+ X 16383.5))"
    image = bare_image(language, old)
    trailer = {"problem": "old", "program": old, "interface": language.interface.to_dict()}
    body = image + json.dumps(trailer).encode()
    controller = Controller.from_bytes(body + hashlib.sha256(body).digest()[:8])
    assert controller.image == image
    assert Controller.from_bytes(controller.to_bytes()) == controller
    readings = sample_readings(language.interface, 0)
    stored = in_bytecode(controller, readings[1])
    assert run_in_floats(controller.program, language.interface, readings)[1, :, 0] == pytest.approx(
        stored, abs=1
    )
    assert in_bytecode(compile_formula(language, controller.program, ""), readings[1]) == pytest.approx(
        stored, abs=1
    )
