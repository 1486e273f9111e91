"""A run folder and its problem's files move together, and work from any directory."""

import shutil
from pathlib import Path

import pytest

import evoboard
from commands import facts, run

RELEASED = Path(__file__).parents[1] / "released"
BRIEF = ["--seed", 1, "--population", 20, "--option", "validation_cases=10", "--option", "test_cases=10"]
MINE = """
from dataclasses import dataclass
from pathlib import Path
from helper import WEIGHT
from evoboard_sim.problems.{module} import {base}

@dataclass
class Mine({base}):
    data: str = "extra.txt"
    steps: int = 25

    def __post_init__(self):
        self.extra = float({path}.read_text())

    def cost(self, state):
        return WEIGHT * abs(state.x) + self.extra
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "old, first").mkdir()
    monkeypatch.chdir(tmp_path / "old, first")
    Path("helper.py").write_text("WEIGHT = 2.0")
    Path("extra.txt").write_text("1")

    def relocate(how):
        monkeypatch.chdir(tmp_path)
        how("old, first", "deep/new")
        # What a copy left behind must play no part.
        for path in Path("old, first").glob("*.*"):
            path.write_text("7")
        return Path("deep/new")

    return relocate


def replays(folder):
    return [
        replay.title for section in evoboard.report(folder).content.sections for replay in section.replays
    ]


@pytest.mark.parametrize(
    ("command", "base", "path", "how"),
    [
        ("evolve", "Cart", "Path(self.data)", shutil.move),
        ("evolve", "Cart", "Path(__file__).with_name(self.data)", shutil.copytree),
        ("coevolve", "Chase", "Path(self.data)", shutil.copytree),
    ],
)
def test_a_run_moves_with_its_problem_helpers_and_data(command, base, path, how, project, capsys):
    Path("mine.py").write_text(MINE.format(module=base.lower(), base=base, path=path))
    whole = facts(capsys, command, "mine.py", *BRIEF, "--generations", 4)
    facts(capsys, command, "mine.py", *BRIEF, "--generations", 2, "--out", "runs/a")
    new = project(how)
    assert replays(new / "runs/a")
    resume = [command, new / "mine.py", "--out", new / "runs/a", "--resume"]
    assert facts(capsys, *resume, "--generations", 4)["program"] == whole["program"]
    assert replays(new / "runs/a")
    (new / "extra.txt").write_text("2")
    assert "code or data changed" in run(capsys, *resume)[0]


def test_a_run_on_a_machine_moves(project, capsys):
    Path("mine.py").write_text(MINE.format(module="cart", base="Cart", path="Path(self.data)"))
    board = ["--port", "virtual", "--rig", "sim-cart", "--episodes"]
    facts(capsys, "evolve", "mine.py", *BRIEF, "--generations", 2, "--out", "a", *board, 1)
    new = project(shutil.move)
    assert len(replays(new / "a")) > 1
    assert (
        facts(capsys, "evolve", new / "mine.py", "--out", new / "a", "--resume", *board, 2)["episodes"] == 2
    )


def test_a_built_in_problem_moves_with_its_table(project, capsys):
    Path("squares.csv").write_text("x,y\n" + "".join(f"{x},{x * x}\n" for x in range(20)))
    facts(capsys, "evolve", "table", "--set", "file=squares.csv", *BRIEF, "--generations", 2, "--out", "a")
    new = project(shutil.copytree)
    assert facts(capsys, "evolve", "table", "--out", new / "a", "--resume")["seed"] == 1


def test_a_folder_that_moves_alone_still_finds_its_problem(project, tmp_path, capsys):
    shutil.copy(RELEASED / "tank.py", "tank.py")
    facts(capsys, "evolve", "tank.py", *BRIEF, "--generations", 2, "--out", "a")
    assert replays(shutil.move("a", tmp_path / "apart"))


@pytest.mark.parametrize("name", ["own-problem", "own-machine", "coevolution"])
def test_a_released_folder_finds_its_problem_nearby(name, tmp_path):
    assert replays(shutil.copytree(RELEASED, tmp_path / "copy") / name)


def test_a_run_is_resumed_only_by_its_own_command(tmp_path, capsys):
    copy = shutil.copytree(RELEASED, tmp_path / "copy")
    for command, name, held in [
        ("coevolve", "built-in", "a run in the simulator"),
        ("evolve", "real-machine", "a run on a machine"),
        ("coevolve", "coevolution", "no plan to resume from"),
    ]:
        assert held in run(capsys, command, "chase", "--out", copy / name, "--resume")[0]
