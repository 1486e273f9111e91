"""A load runs the user's files as they are now."""

import importlib
import inspect
import os
import py_compile
import sys

import pytest

import evoboard
from evoboard.board.firmware import SHIPPED
from evoboard.board.rigs import load_rig
from tanks import write_tank

LEAK = "def leak(level):\n    return {} * level\n"


@pytest.fixture(autouse=True)
def _forget_helpers():
    yield
    for name in [each for each in sys.modules if each.partition(".")[0] in ("physics", "parts")]:
        del sys.modules[name]


def edit(path, text):
    """Keeping the time stamp, as an edit within one second does."""
    stamp = path.stat().st_mtime_ns if path.exists() else None
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    if stamp:
        os.utime(path, ns=(stamp, stamp))


def cost(problem):
    return evoboard.score(problem, "0.5").cost


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return {rate: cost(write_tank(folder, leak=f"{rate} * state.level")) for rate in (0.3, 0.9)}


@pytest.mark.parametrize("layout", ["module", "package", "namespace", "indirect"])
def test_an_edited_helper_is_fresh_and_an_earlier_problem_keeps_its_own(layout, tmp_path, right):
    helper = tmp_path / ("parts/physics.py" if layout in ("package", "namespace") else "physics.py")
    edit(helper, LEAK.format(0.3))
    py_compile.compile(helper)
    imports = "import physics" if layout == "module" else "from parts import physics"
    if layout == "package":
        edit(tmp_path / "parts/__init__.py", "")
    if layout == "indirect":
        edit(tmp_path / "parts.py", "import physics")
    tank = write_tank(tmp_path, imports, leak="physics.leak(state.level)")
    before = evoboard.load_problem(tank)
    edit(helper, LEAK.format(0.9))
    assert (cost(tank), cost(before)) == (right[0.9], right[0.3])


def test_the_text_is_that_which_ran_whatever_happens_to_the_file(tmp_path, right):
    before = evoboard.load_problem(write_tank(tmp_path, "# A form feed: \f"))
    after = evoboard.load_problem(write_tank(tmp_path, "\n\n", leak="0.9 * state.level"))
    (tmp_path / "tank.py").unlink()
    assert "0.3 *" in inspect.getsource(before.step) and "0.9 *" in inspect.getsource(after.step)
    assert (cost(before), cost(after)) == (right[0.3], right[0.9])


@pytest.mark.parametrize("is_imported", [False, True])
def test_each_problem_gets_the_helper_beside_it(is_imported, tmp_path, right, monkeypatch):
    problems = {}
    for rate in right:
        edit(tmp_path / str(rate) / "physics.py", LEAK.format(rate))
        if is_imported and not problems:
            monkeypatch.syspath_prepend(tmp_path / str(rate))
            importlib.import_module("physics")
        tank = write_tank(tmp_path / str(rate), "from physics import leak", leak="leak(state.level)")
        problems[rate] = evoboard.load_problem(tank)
    assert {rate: cost(problem) for rate, problem in problems.items()} == right


def test_a_helper_that_the_user_imported_or_reloaded_is_fresh_too(tmp_path, right, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    edit(tmp_path / "physics.py", LEAK.format(0.3))
    importlib.import_module("physics")
    edit(tmp_path / "physics.py", LEAK.format(0.9))
    assert cost(write_tank(tmp_path, "from physics import leak", leak="leak(state.level)")) == right[0.9]
    edit(tmp_path / "physics.py", LEAK.format(0.5))
    assert "0.5 *" in inspect.getsource(importlib.reload(sys.modules["physics"]).leak)


def test_a_rigs_helper_is_fresh(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = (SHIPPED / "sim-cart.py").read_text().replace("PERIOD = 0.02", "from physics import PERIOD")
    (tmp_path / "rig.py").write_text(source)
    for period in (0.02, 0.05):
        edit(tmp_path / "physics.py", f"PERIOD = {period}")
        assert load_rig(tmp_path / "rig.py").rig.period == period
