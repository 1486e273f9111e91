import numpy as np
import pytest

import evoboard
from evoboard import Controller, EvoboardError
from evoboard.search.breeder import Breeder
from evoboard.trees.notation import parse, to_text

OPTIMAL = "(GT (* -1 X) (* V (ABS V)))"


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (
            "cart",
            {"random_constants": (-900, 900), "functions": "+ % IFLTE SIN LOWPASS DU SIGMA", "variables": 2},
        ),
        ("ant", {"adfs": (0, 2), "recursion": True}),
        ("wall", {}),
        ("arm", {"adfs": (1,)}),
        ("parity", {"adfs": (2, 3)}),
    ],
)
def test_printing_and_parsing_gives_the_same_program(name, settings):
    breeder = Breeder(evoboard.load_problem(name), evoboard.Settings(initial_depth=4, **settings))
    programs = breeder.initial_programs(100, np.random.default_rng(0), False)
    for program in map(programs.program, range(programs.total)):
        assert parse(breeder.language, to_text(breeder.language, program)).tolist() == program.tolist()


@pytest.mark.parametrize(
    "text",
    [
        OPTIMAL.lower(),
        f"\ufeff; the optimal rule\r\n{OPTIMAL}\r\n\r\n",
        OPTIMAL.replace("-1", "\u22121.0").replace(" ", "\t\r\n"),
    ],
)
def test_a_program_file_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "rule.lisp").write_bytes(text.encode())
    assert evoboard.load_controller(tmp_path / "rule.lisp", "cart") == evoboard.compile("cart", OPTIMAL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("(+ X V", "line 1, column 1: this \\( is never closed"),
        ("(+ X V))", "column 8: this \\) closes nothing"),
        ("((+ X V))", "column 2: expected a name"),
        ("(+ X V) X", "give one program"),
        ("(+ X\n  (ABSS V))", "line 2, column 3: unknown primitive 'ABSS'; did you mean ABS"),
        ("(+ X MOVE)", "column 6: unknown primitive 'MOVE'; this problem has X, V"),
        ("(+ X (ABS V V))", "column 6: ABS takes 1 argument, not 2"),
        ("(+ X 1e200)", "outside the range"),
        ("(+ X nan)", "unknown primitive"),
        ("(ABS " * 100_000, "nested deeper than the limit of 500"),
        ("(+ X " * 300 + "X" + ")" * 300, "does not fit the machine"),
        ("X" + " " * 1_000_000, "longer than the limit"),
        ("(DEFUN F (A) (DELAY A)) (F X)", "cannot be inside a DEFUN"),
        ("(DEFUN F (A) A) (+ A X)", "unknown primitive 'A'"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_with_its_position(text, message):
    with pytest.raises(EvoboardError, match=message):
        evoboard.compile("cart", text)


def test_every_cut_and_every_altered_byte_of_an_evb_is_refused():
    data = evoboard.compile("cart", OPTIMAL).to_bytes()
    assert Controller.from_bytes(data).program == OPTIMAL
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]):
            with pytest.raises(EvoboardError):
                Controller.from_bytes(damaged)


def test_a_controller_for_another_problem_is_refused():
    with pytest.raises(EvoboardError, match="built for cart"):
        evoboard.score("ant", evoboard.compile("cart", OPTIMAL))


def test_disassembly_names_sensors_and_outputs():
    controller = evoboard.compile("cart", "(* X 0.25)")
    meanings = [line[23:] for line in evoboard.disassemble(controller.image, controller.interface)]
    assert meanings == [
        "LOAD X",
        "FRACTION 0.25",
        "MUL",
        "PLUS_ONE",
        "MINUS_ONE",
        "SELECT",
        "STORE FORCE",
        "END",
    ]
