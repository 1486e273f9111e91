"""What users stored with version 0.1.0 still works. That version made every file in released/."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

import evoboard
from commands import facts
from evoboard.board.transport.connection import open_board
from evoboard.board.virtual import VirtualBoard

RELEASED = Path(__file__).with_name("released")
# Each file or folder, and the problem that it was made for.
CONTROLLERS = {
    "controllers/reactive.evb": ["cart"],
    "controllers/acting.evb": ["ant"],
    "controllers/routines.evb": ["cart"],
    "controllers/gym-box.evb": ["gym:Pendulum-v1"],
    "controllers/gym-discrete.evb": ["gym:CartPole-v1"],
}
SIMULATED = {"built-in": ["cart", "--set", "mass=1.5"], "own-problem": ["tank.py"], "own-machine": ["arm.py"]}
EVERYTHING = {
    **CONTROLLERS,
    **SIMULATED,
    "real-machine": ["cart", "--set", "steps=25"],
    "coevolution": ["chase"],
}


@pytest.fixture(autouse=True)
def _work_on_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))


def stored(path):
    return json.loads((RELEASED / path).read_text())


def assert_as_recorded(found, recorded):
    """Keys may be added, and plants may differ in the last bits."""
    for key, value in recorded.items():
        assert found[key] == (pytest.approx(value, rel=1e-9) if isinstance(value, float) else value), key


def has_grown(path):
    before, after = (RELEASED / path).read_bytes(), Path(path).read_bytes()
    return after.startswith(before) and len(after) > len(before)


@pytest.mark.parametrize("path", EVERYTHING)
def test_scores_are_as_recorded(path, capsys):
    problem, *parameters = EVERYTHING[path]
    score = facts(capsys, "score", problem, path, *parameters)
    assert_as_recorded(score, stored(f"scores/{Path(path).stem}.json"))


def test_every_controller_opens_and_is_saved_with_its_image(capsys):
    for path in [each for each in Path().rglob("*.evb") if "board" not in each.parts]:
        assert facts(capsys, "show", path)["disassembly"]
        controller = evoboard.load_controller(path)
        controller.save("again.evb")
        assert evoboard.load_controller("again.evb") == controller
        assert controller.image in path.read_bytes()


@pytest.mark.parametrize("run", [*SIMULATED, "real-machine"])
def test_a_run_is_reported_with_a_replay(run):
    report = evoboard.report(run, problem=EVERYTHING[run][0])
    assert any(section.replays for section in report.content.sections)
    assert evoboard.load_controller(run).program in report.html


@pytest.mark.parametrize("run", SIMULATED)
def test_a_finished_run_resumes_to_its_result_and_goes_on(run, capsys):
    resume = ["evolve", SIMULATED[run][0], "--out", run, "--resume"]
    recorded = stored(f"{run}/result.json")
    again = facts(capsys, *resume)
    assert_as_recorded(again, {key: recorded[key] for key in ("program", "cost", "evaluations", "seed")})
    assert_as_recorded(again["test"], recorded["test"])

    longer = facts(capsys, *resume, "--generations", 6)
    assert longer["generations"] == 6
    assert longer["front"][-1]["cost"] <= recorded["front"][-1]["cost"] * (1 + 1e-9)
    assert has_grown(f"{run}/statistics.csv")


def test_a_killed_run_goes_on_from_its_checkpoint():
    best_so_far = evoboard.score("ant", "killed")
    seen = []
    result = evoboard.evolve("ant", out="killed", resume=True, progress=seen.append)
    assert seen[0].generations > 4
    assert result.generations == 8
    assert result.front[-1].training.cost <= best_so_far.cost
    assert has_grown("killed/statistics.csv")


def test_a_run_on_a_machine_goes_on_from_its_journal(capsys):
    resume = ["evolve", "cart", "--out", "real-machine", "--resume", "--port", "virtual", "--rig", "sim-cart"]
    recorded = stored("real-machine/machine-result.json")
    again = facts(capsys, *resume, "--episodes", 3)
    assert_as_recorded(again, {key: recorded[key] for key in ("program", "cost", "estimate", "trials")})
    assert facts(capsys, *resume, "--episodes", 4)["episodes"] == 4
    assert has_grown("real-machine/trials.jsonl")


def test_a_python_export_is_replaced_by_one_that_computes_the_same(capsys):
    facts(capsys, "export", "controllers/routines.evb", "-o", "exports/law.py")
    old, new = (runpy.run_path(folder / "exports/law.py") for folder in (RELEASED, Path()))
    assert old["self_test"]() and new["self_test"]()
    readings = [(step / 7, 1 - step / 3) for step in range(-9, 9)]
    assert [new["step"](*each) for each in readings] == [old["step"](*each) for each in readings]


def test_a_c_export_is_replaced_by_one_that_computes_the_same(capsys):
    facts(capsys, "export", "controllers/routines.evb", "-o", "exports/law.h")
    Path("main.c").write_text(
        """
        #include <stdio.h>
        #include "law.h"
        law_state state;
        int main(void) {
            for (int step = -9; step < 9; step++) {
                double sensors[LAW_SENSORS] = {step / 7.0, 1 - step / 3.0}, outputs[LAW_OUTPUTS];
                law_step(&state, sensors, outputs);
                printf("%g ", outputs[LAW_OUTPUT_FORCE]);
            }
            return !law_self_test();
        }
        """
    )
    printed = []
    for folder in (RELEASED, Path()):
        subprocess.run(["gcc", "-I", folder / "exports", "main.c", "-o", "main"], check=True)
        printed.append(subprocess.check_output(["./main"], text=True))
    assert printed[0] == printed[1]
    assert len(set(printed[0].split())) > 1


def flashed_image(port):
    """As a main.py of the user's own would load it."""
    with open_board(port) as board:
        board.exec("import evoboard_store\nprogram = evoboard_store.controller()")
        board.exec("program.tick(program.image, program.new_memory())")
        return board.eval("bytes(program.image)")


def test_a_flashed_board_is_read_flashed_over_rolled_back_and_restored(capsys):
    reactive, routines = (
        evoboard.load_controller(f"controllers/{name}.evb") for name in ("reactive", "routines")
    )
    with VirtualBoard("board") as board:
        port = ["--port", board.port]
        info = facts(capsys, "board", "info", *port)
        assert info["controller"] == {"problem": "cart", "bytes": 30, "mode": "rig"}
        assert info["previous"] == {"problem": "ant", "bytes": 37, "mode": "controller"}
        assert flashed_image(board.port) == reactive.image

        facts(capsys, "flash", "controllers/routines.evb", *port)
        assert flashed_image(board.port) == routines.image
        facts(capsys, "board", "rollback", *port)
        assert flashed_image(board.port) == reactive.image
        score = facts(capsys, "score", "cart", "controllers/reactive.evb", *port)
        assert_as_recorded(score, stored("scores/reactive.json"))

        # The old runtime goes with the last controller that runs on it.
        for name in ("acting", "routines"):
            facts(capsys, "flash", f"controllers/{name}.evb", *port)
        assert len(list(Path("board").glob("*/runtime-*"))) == 1
        assert not list(Path("board").rglob("machine.mpy"))

        facts(capsys, "board", "uninstall", *port)
    assert [path.name for path in Path("board").iterdir()] == ["main.py"]
    assert Path("board/main.py").read_text() == "print('my own main')\n"
