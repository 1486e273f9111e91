"""A misspelt attribute of a problem is refused, and a name of the user's own is not."""

import re
from dataclasses import dataclass

import pytest

import evoboard
from evoboard import EvoboardError
from small_machines import Slider
from tanks import write_tank


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ('primitive = ("error = 1 - LEVEL",)', "primitives"),
        ("refrence: str = '0.3'", "reference"),
        ("random_constant = (-1.0, 1.0)", "random_constants"),
        ("higherIsBetter = True", "higher_is_better"),
        ("def is_done(self, state): return True", "done"),
        ("def hit(self, state): return 1", "hits"),
        ("def __post_init__(self): self.function = '+ *'", "functions"),
    ],
)
def test_a_near_miss_is_refused(line, meant, tmp_path):
    with pytest.raises(EvoboardError, match=f"which nothing reads; did you mean {meant}\\?"):
        evoboard.load_problem(write_tank(tmp_path, fields=line))


@pytest.mark.parametrize(
    "parts",
    [
        {"fields": "constant: float = 0.3", "leak": "self.constant"},
        {"fields": "constant = 0.3; twice = 2 * constant"},
        {"fields": "constant: float = 0.3", "start": "vars(self)"},
        {"fields": "constant = 0.3", "imports": "import helper", "leak": "helper.leak(self)"},
        {"fields": "constraints, names, case_notes, _primitive = 1, 2, 3, 4"},
        {"fields": "periods = 3"},
        {"fields": "def draw(self, state): pass"},
    ],
    ids=lambda parts: re.sub(r"\W+", " ", parts["fields"]),
)
def test_a_name_that_is_read_or_is_another_word_is_kept(parts, tmp_path):
    (tmp_path / "helper.py").write_text("def leak(tank): return tank.constant")
    assert evoboard.load_problem(write_tank(tmp_path, **parts)).name == "tank"


def test_a_machine_from_python_is_checked_too():
    @dataclass
    class Mine(Slider):
        decay: float = 0.1

    assert evoboard.compile(Mine(), "0")
    problem = Mine()
    problem.substep = 4
    with pytest.raises(EvoboardError, match="did you mean substeps"):
        evoboard.compile(problem, "0")
