"""A problem is translated once over many calls, and again after any change that could matter."""

import collections
import enum
import importlib
import subprocess
import sys

import numpy as np
import pytest

import evoboard
from evoboard_sim.engine import plant
from evoboard_sim.engine.fingerprint import fingerprint
from evoboard_sim.engine.snapshot import snapshot_of
from evoboard_sim.simulation import simulation_of

HELPER = "OFFSET = 1.0\n"
MODEL = """
import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import recent_helper
from evoboard import Actuator, Problem

GLOBAL, TABLE, NESTED = 1.0, np.ones(3), {"row": [1.0]}

def closure(value):
    return lambda: value

def with_default(value=1.0):
    return value

def importing():
    from recent_helper import OFFSET
    return OFFSET

class Part:
    __slots__ = ("size",)
    shared = 1.0

@dataclass
class State:
    total: float = 0.0

@dataclass
class Sum(Problem[State]):
    gain: float = 1.0
    sensors = ()
    actuators = (Actuator("U"),)

    def __post_init__(self):
        self.part, self.captured = Part(), closure(1.0)
        self.part.size = 1.0

    def start(self, rng, case):
        return State()

    def sense(self, state):
        return ()

    def extra(self):
        return 1.0

    def step(self, state, u):
        state.total = self.gain + GLOBAL + TABLE[1] + NESTED["row"][0] + self.part.size + self.part.shared
        state.total += self.captured() + with_default() + importing() + self.extra()

    def cost(self, state):
        return state.total

class FromFile(Sum):
    @property
    def stored(self):
        return float(Path("number.txt").read_text())

    def extra(self):
        return self.stored

def other_extra(self):
    return 2.0
"""
CHANGES = """
problem.gain = 2.0
model.GLOBAL = 2.0
model.TABLE[1] = 2.0
model.NESTED["row"][0] = 2.0
problem.part.size = 2.0
model.Part.shared = 2.0
problem.captured.__closure__[0].cell_contents = 2.0
model.with_default.__defaults__ = (2.0,)
model.recent_helper.OFFSET = 2.0
model.Sum.extra = model.other_extra
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    (tmp_path / "recent_helper.py").write_text(HELPER)
    (tmp_path / "recent_model.py").write_text(MODEL)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield importlib.import_module("recent_model")
    del sys.modules["recent_model"], sys.modules["recent_helper"]


def is_reused(problem):
    return simulation_of(problem).plant.findings is simulation_of(problem).plant.findings


def test_every_kind_of_change_reaches_the_next_call(model):
    problem = model.Sum()
    for expected, change in enumerate(CHANGES.splitlines(), 10):
        exec(change, {"model": model, "problem": problem})
        assert evoboard.score(problem, "0").cost == expected, change
        assert is_reused(problem)


def test_a_property_may_read_anything_so_its_problem_is_always_translated(model, tmp_path):
    problem = model.FromFile()
    for number in (1, 2):
        (tmp_path / "number.txt").write_text(str(number))
        assert evoboard.score(problem, "0").cost == 9 + number


@pytest.mark.parametrize("hidden", [np.random.default_rng(0), bytearray(1), np.array([[]], object), iter(())])
def test_what_cannot_be_looked_into_has_no_snapshot(model, hidden):
    problem = model.Sum()
    assert snapshot_of(problem)
    problem.hidden = hidden
    assert snapshot_of(problem) is None


def test_a_machine_is_reused_until_a_parameter_is_set(tmp_path):
    problem = evoboard.load_problem(evoboard.new(tmp_path / "arm")[0])
    before = evoboard.score(problem, "0.1", cases=4)
    assert is_reused(problem) and evoboard.score(problem, "0.1", cases=4) == before
    problem.spread = 0.0
    assert evoboard.score(problem, "0.1", cases=4) != before


FILE = """
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import stored_helper
from evoboard import Actuator, Problem

HERE, GLOBAL = Path(__file__).parent, [1.0]
TABLE = np.loadtxt(HERE / "table.txt")

@dataclass
class State:
    first: float
    total: float = 0.0

@dataclass
class Sum(Problem[State]):
    gain: float = 1.0
    drifts: bool = False
    sensors = ()
    actuators = (Actuator("U"),)

    def start(self, rng, case):
        GLOBAL[0] += self.drifts and case == 19
        return State(float((HERE / "first.txt").read_text()))

    def sense(self, state):
        return ()

    def step(self, state, u):
        state.total = self.gain + GLOBAL[0] + TABLE[int(u)] + stored_helper.part() + state.first + 1.0

    def cost(self, state):
        return state.total
"""
FILES = {
    "model.py": FILE,
    "stored_helper.py": "OFFSET = 1.0\ndef part():\n    return OFFSET * 1",
    "table.txt": "1 5",
    "first.txt": "1",
}
EDITS = [
    ("model.py", "first + 1.0", "first + 2.0"),
    ("model.py", "[1.0]", "[2.0]"),
    ("model.py", "gain: float = 1.0", "gain: float = 2.0"),
    ("stored_helper.py", "* 1", "+ 1"),
    ("stored_helper.py", "1.0", "2.0"),
    ("table.txt", "1", "2"),
    ("first.txt", "1", "2"),
]


@pytest.fixture
def file(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "model.py"


@pytest.fixture
def translated(monkeypatch):
    problems, translate = [], plant.translate
    monkeypatch.setattr(plant, "translate", lambda *given: problems.append(given[0]) or translate(*given))
    return problems


def test_a_file_is_translated_once_after_each_edit_of_anything_that_it_reads(file, translated):
    assert evoboard.score(file, "0").cost == 6
    for edits, (name, old, new) in enumerate(EDITS, 1):
        path = file.with_name(name)
        path.write_text(path.read_text().replace(old, new))
        assert [evoboard.score(file, "0").cost for _ in range(2)] == [6 + edits] * 2, (name, new)
        assert len(translated) == 1 + edits
    assert evoboard.score(evoboard.load_problem(file, gain=0), "0").cost == 4 + len(EDITS)


def test_a_warm_command_neither_translates_nor_imports_numba(file):
    evoboard.score(file, "0")
    script = "import sys, evoboard; from evoboard_sim.engine import plant; del plant.translate\n"
    script += "print(evoboard.score(sys.argv[1], '0').cost, {'numba', 'scipy', 'bs4'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script, file], text=True) == "6.0 set()\n"


def test_a_stored_translation_watches_the_constants_of_the_problem_that_loaded_it(file, translated):
    for _ in range(2):
        with pytest.raises(evoboard.EvoboardError, match="GLOBAL is compiled as a constant"):
            simulation_of(evoboard.load_problem(file, drifts=True)).cases(0, 20)
    assert len(translated) == 1


def test_a_module_that_only_a_step_imports_is_read_anew(model, tmp_path):
    def extra(self):
        from late_helper import EXTRA

        return EXTRA

    model.Sum.extra = extra
    for text in ("1.0", "2.00"):
        (tmp_path / "late_helper.py").write_text(f"EXTRA = {text}")
        importlib.invalidate_caches()
        assert evoboard.score(model.Sum(), "0").cost == 9 + float(text)
        del sys.modules["late_helper"]


def test_fingerprints_tell_apart_what_compiles_differently():
    shared = [1]
    things = [
        *(0, 0.0, -0.0, False, "0", None, np.float32(0), np.float64(0), np.zeros(1), np.zeros((1, 1))),
        *([shared, shared], [[1], [1]], [[1, 1]], ([1], [1]), {"a": 1, "b": 1}, {"b": 1, "a": 1}),
        *(collections.deque([1], 1), collections.deque([1], 2), np.sin, np.cos, np.trace, np.linalg.trace),
        *(min, max, range(2), range(3), lambda x: x + 1, lambda x: x + 2),
        *(enum.IntEnum("Gear", {"LOW": value}).LOW for value in (1, 2)),
    ]
    snapshots = [snapshot_of([thing]) for thing in things]
    assert all(snapshots)
    assert len(set(map(fingerprint, snapshots))) == len(things)
