"""A resumed run has the problem that it began with, and today's scores."""

import json
import shutil
from pathlib import Path

import pytest

import evoboard
from evoboard import EvoboardError
from evoboard.runs.store import provenance
from tanks import BRIEF, files, write_tank

RELEASED = Path(__file__).parents[1] / "released"
PHYSICS = """from pathlib import Path
RATE = float(Path(__file__).with_name("rate.txt").read_text())
def leak(level):
    return RATE * level if level < 1000 else 0.0
"""


@pytest.fixture
def tank(tmp_path):
    (tmp_path / "physics.py").write_text(PHYSICS)
    (tmp_path / "rate.txt").write_text("0.3")
    return write_tank(tmp_path, "from physics import leak", leak="leak(state.level)")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("physics.py", "else 0.0", "else 1.0", "physics"),
        ("tank.py", "level - 1", "level - 2", "the problem file"),
        ("rate.txt", "0.3", "0.4", "score differently"),
    ],
)
def test_edited_code_or_data_is_refused(file, old, new, named, tank, tmp_path):
    evoboard.evolve(tank, out=tmp_path / "run", **BRIEF)
    before = files(tmp_path / "run")
    edit(tmp_path / file, old, new)
    with pytest.raises(EvoboardError, match=f"code or data changed.*{named}"):
        evoboard.evolve(tank, out=tmp_path / "run", resume=True, generations=3)
    assert files(tmp_path / "run") == before


def test_comments_prints_a_scene_and_an_upgrade_change_nothing(tank, tmp_path, monkeypatch):
    evoboard.evolve(tank, seed=1, out=tmp_path / "run", **BRIEF)
    edit(tank, "    def cost(", '    def scene(self, states):\n        """Doc."""\n\n    def cost(  # Why\n')
    edit(tmp_path / "physics.py", "def leak", "print(RATE)\ndef leak")
    monkeypatch.setattr(provenance, "_engine", lambda: "a later one")
    resumed = evoboard.evolve(tank, out=tmp_path / "run", resume=True, generations=4)
    assert resumed.front == evoboard.evolve(tank, seed=1, **BRIEF | {"generations": 4}).front
    edit(tank, "level - 1", "level - 2")
    monkeypatch.setattr(provenance, "_engine", lambda: "a still later one")
    with pytest.raises(EvoboardError, match="code or data changed"):
        evoboard.evolve(tank, out=tmp_path / "run", resume=True)


def test_a_run_of_another_release_goes_on_with_new_scores(tmp_path):
    out, tank = shutil.copytree(RELEASED / "own-problem", tmp_path / "run"), tmp_path / "tank.py"
    # As if that release had computed this plant wrongly.
    tank.write_text(
        (RELEASED / "tank.py").read_text().replace("return state.error", "return 7 + state.error")
    )
    stored, notes = json.loads((out / "result.json").read_text()), []
    result = evoboard.evolve(tank, out=out, resume=True, notify=notes.append)
    assert "new scores" in notes[0] and result.evaluations == stored["evaluations"]
    assert result.front[-1].controller.program == stored["front"][-1]["program"]
    for each in result.front:
        assert each.training == evoboard.score(
            tank, each.controller, cases=each.training.cases, seed=result.seed
        )
    assert evoboard.evolve(tank, out=out, resume=True, generations=5, notify=notes.append).generations == 5
    assert len(notes) == 1


def test_a_journal_of_another_release_is_scored_again_from_its_logs(tmp_path):
    out = shutil.copytree(RELEASED / "real-machine", tmp_path / "run")
    right = [json.loads(line) for line in (out / "trials.jsonl").open()]
    (out / "trials.jsonl").write_text("".join(json.dumps(each | {"cost": 99.0}) + "\n" for each in right))
    result = evoboard.evolve_on_machine(
        "cart", port="virtual", rig="sim-cart", episodes=3, out=out, resume=True
    )
    assert [each.cost for each in result.trials] == pytest.approx([each["cost"] for each in right])


def test_a_run_on_a_machine_refuses_edited_data(tmp_path):
    problem = tmp_path / "mine.py"
    problem.write_text(
        "from pathlib import Path\nfrom evoboard_sim.problems.cart import Cart\n"
        "EXTRA = float(Path(__file__).with_name('extra.txt').read_text())\n"
        "class Mine(Cart):\n    def cost(self, state):\n        return abs(state.x) + EXTRA\n"
    )
    options = {"port": "virtual", "rig": "sim-cart", "episodes": 1, "out": tmp_path / "run", "resume": True}
    (tmp_path / "extra.txt").write_text("1")
    evoboard.evolve_on_machine(evoboard.load_problem(problem, steps=25), start_from=["(- 0 V)"], **options)
    assert len(evoboard.evolve_on_machine(problem, **options).trials) == 1
    (tmp_path / "extra.txt").write_text("2")
    with pytest.raises(EvoboardError, match="changed since the run began"):
        evoboard.evolve_on_machine(problem, **options)
