import json
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

import evoboard
from evoboard.board.episodes import RigSession
from evoboard.board.rigs import load_rig
from evoboard.board.transport.line import LinkLost
from evoboard.cli import app
from evoboard.reality.attendant import Attendant
from evoboard.reality.tune.gap import GapModel
from evoboard.reality.tune.journal import Journal, MachinePlan, Trial
from evoboard.reality.tune.tuning import evolve_on_machine
from evoboard.runs.store.origin import Origin
from evoboard.runs.store.provenance import Provenance
from evoboard_sim.errors import EvoboardError
from slider_bench import MODEL, RIG, TRUTH, slider_board

TRUE = {"mass": 1.0, "friction": 2.0, "delay": 0.02, "lag": 0.11}
BRISK = "(- (* 140 (- TARGET X)) (* 15 V))"
RECKLESS = "(+ (* 50 X) V)"
SLIDER = evoboard.load_problem(MODEL)


@pytest.fixture(scope="module")
def board():
    with slider_board(**TRUE) as board:
        yield board


def run(board, out, episodes, **options):
    usual = {"rig": RIG, "start_from": [BRISK], "seed": 1, "workers": 1}
    return evolve_on_machine(SLIDER, port=board.port, episodes=episodes, out=out, **usual | options)


def journalled(folder):
    lines = (folder / "trials.jsonl").read_text().splitlines()
    return [{key: value for key, value in json.loads(line).items() if "_us" not in key} for line in lines]


def after_episode(number, action):
    return Attendant(lambda text: text.startswith(f"Episode {number} ") and action())


def changed_rig(folder, old, new):
    assert old in RIG.read_text()
    (folder / "rig.py").write_text(RIG.read_text().replace(old, new))
    return folder / "rig.py"


def test_episodes_make_up_for_a_lag_that_the_model_lacks(board, tmp_path):
    result = run(board, tmp_path, 24, start_from=[RECKLESS, BRISK, f"(+ 0 {BRISK})"])
    truth = evoboard.load_problem(TRUTH, **TRUE)
    before, after = (evoboard.score(truth, each, cases=200).cost for each in (BRISK, tmp_path / "best.evb"))
    assert after < 0.75 * before
    trials = journalled(tmp_path)
    assert len(trials) == len(list((tmp_path / "logs").iterdir())) == 24
    assert [each["program"] for each in trials if each["purpose"] == "start"] == [BRISK]
    new = [each["program"] for each in trials if each["purpose"] != "repeat"]
    assert len(set(new)) == len(new) > 8
    assert all(evoboard.score(SLIDER, each, cases=50).hits == 50 for each in new[:4])
    assert len(result.standings[0].costs) >= 2


def test_a_resumed_run_equals_an_unbroken_one(board, tmp_path):
    def press_ctrl_c():
        raise KeyboardInterrupt

    whole, broken = tmp_path / "whole", tmp_path / "broken"
    run(board, whole, 6)
    assert run(board, broken, 6, attendant=after_episode(3, press_ctrl_c)).stopped == "interrupted"
    with (broken / "trials.jsonl").open("a") as file:
        file.write('{"program": "(cut o')
    run(board, broken, 6, resume=True, seed=None, start_from=())
    assert (broken / "best.evb").read_bytes() == (whole / "best.evb").read_bytes()
    for options, cause in [
        ({}, "already holds a run"),
        ({"resume": True, "seed": 2}, "began with seed 1"),
        (
            {"resume": True, "rig": changed_rig(tmp_path, "0.9, 0.9", "0.8, 0.8")},
            "changed since the run began .the rig's trip ranges",
        ),
    ]:
        with pytest.raises(EvoboardError, match=cause):
            run(board, broken, 8, **options)
    assert journalled(broken) == journalled(whole)


def test_a_board_lost_in_an_episode_costs_that_episode_and_no_more(board, tmp_path, monkeypatch):
    arm = RigSession._arm

    def arm_and_cut_the_power(*arguments):
        arm(*arguments)
        board.reset()

    cut = after_episode(2, lambda: monkeypatch.setattr(RigSession, "_arm", arm_and_cut_the_power))
    with pytest.raises(LinkLost, match="--resume"):
        run(board, tmp_path, 5, attendant=cut)
    monkeypatch.undo()
    earlier = journalled(tmp_path)
    assert [bool(each["interruption"]) for each in earlier] == [False, False, True]
    assert (tmp_path / "best.evb").exists()
    assert run(board, tmp_path, 5, resume=True).stopped == "episodes"
    assert journalled(tmp_path)[:3] == earlier
    assert [each["cost"] is not None for each in journalled(tmp_path)[3:]] == [True, True]


def test_what_would_trip_the_rig_in_the_simulator_never_moves_it(board, tmp_path):
    tight = changed_rig(tmp_path, "noise(0.01))", "noise(0.01), trip=(-0.5, 0.5))")
    with pytest.raises(EvoboardError, match="none may move the machine"):
        run(board, tmp_path / "run", 5, rig=tight)
    assert not (tmp_path / "run").exists()


def test_a_controller_that_trips_the_rig_is_not_run_again(board, tmp_path):
    reversed_motor = changed_rig(tmp_path, "self.command = command", "self.command = -command")
    with pytest.raises(EvoboardError, match=r"without a trip \(X .*check the rig's signs"):
        run(board, tmp_path / "run", 50, rig=reversed_motor)
    assert len(journalled(tmp_path / "run")) == 1
    assert not (tmp_path / "run" / "best.evb").exists()


def test_a_saved_controller_that_later_trips_the_rig_is_withdrawn(board, tmp_path):
    run(board, tmp_path / "run", 1)
    assert (tmp_path / "run" / "best.evb").exists()
    reversed_motor = changed_rig(tmp_path, "self.command = command", "self.command = -command")
    with pytest.raises(EvoboardError, match="without a trip"):
        run(board, tmp_path / "run", 5, rig=reversed_motor, resume=True)
    assert not (tmp_path / "run" / "best.evb").exists()


def test_an_episode_is_kept_even_if_its_scoring_fails(board, tmp_path, monkeypatch):
    monkeypatch.setattr("evoboard.reality.tune.tuning.score_log", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(board, tmp_path, 3)
    assert [each["interruption"] for each in journalled(tmp_path)] == ["division by zero"]
    assert (tmp_path / "logs" / "0001.csv").exists()


def test_every_episode_waits_until_the_rig_is_ready(board, tmp_path):
    button = 'Input("START", "", lambda: int("pressed" in __import__("os").listdir("/")), ready=(1, 1)),'
    rig, pressed, events = changed_rig(tmp_path, "inputs=[", f"inputs=[{button}"), board.root / "pressed", []

    def attend(text):
        events.append(text.split()[0])
        pressed.touch() if text.startswith("Waiting: START") else pressed.unlink()

    run(board, tmp_path / "run", 2, rig=rig, attendant=Attendant(attend))
    assert events == ["Waiting:", "Episode"] * 2


@pytest.mark.parametrize(("attendant", "goes_on"), [(Attendant(), False), (Attendant(confirm=bool), True)])
def test_only_a_person_clears_the_trip_of_a_real_machine(attendant, goes_on):
    session = RigSession(SimpleNamespace(), load_rig("pico-cart"))
    session.fault = "X is 2 m, outside its trip range"
    assert attendant.may_go_on(session) == goes_on == (not session.fault)


def test_the_command_searches_the_simulator_first(board, tmp_path):
    rig = tmp_path / "rig.py"
    rig.write_text(load_rig("sim-cart").source.replace("plant=cart,", "plant=cart, real_time=False,"))
    command = ["evolve", "cart", "--port", board.port, "--rig", str(rig), "--out", str(tmp_path / "run")]
    options = ["--episodes", "4", "--evaluations", "1500", "--seed", "1", "--workers", "1"]
    result = CliRunner().invoke(app, [*command, *options, "--json"])
    assert result.exit_code == 0, result.exception
    facts = json.loads(result.stdout)
    assert (facts["episodes"], facts["trips"]) == (4, 0)
    front = json.loads((tmp_path / "run/simulation/result.json").read_text())["front"]
    assert journalled(tmp_path / "run")[0]["program"] in [each["program"] for each in front]
    assert "5 episodes" in CliRunner().invoke(app, [*command, "--resume", "--episodes", "5"]).stdout
    assert "--episodes" in str(CliRunner().invoke(app, command).exception)


def test_a_damaged_or_newer_journal_is_refused(tmp_path):
    journal = Journal(tmp_path)
    journal.write_plan(MachinePlan(Origin("cart", {}), Provenance({}, "", ""), 0, {}, ["X"]))
    journal.add(Trial("X", "start", 1.0, 1.0))
    with (tmp_path / "trials.jsonl").open("a") as file:
        file.write('{"program": "X", "purpose": "new", "cost": "low", "difficulty": 1}\n')
    with pytest.raises(EvoboardError, match=r"trials\.jsonl, line 2 is damaged"):
        Journal(tmp_path).read_trials()
    (tmp_path / "machine.json").write_text('{"version": 99}')
    with pytest.raises(EvoboardError, match="newer Evoboard"):
        Journal(tmp_path).read_plan()


def test_hard_episodes_are_not_blamed_on_the_controller():
    rng = np.random.default_rng(0)
    gains, hardships = rng.uniform(0, 2, (40, 1)), rng.normal(0, 1, 40)
    model = GapModel([gains], 0.3 * gains[:, 0] ** 2 + 0.6 * hardships + rng.normal(0, 0.02, 40), hardships)
    gaps, doubts = model.predict([np.array([[0.5], [1.5], [9.0]])])
    assert gaps[:2] == pytest.approx([0.075, 0.675], abs=0.04)
    assert doubts[2] > 5 * doubts[0]
