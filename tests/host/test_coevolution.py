import csv
import json
import math

import numpy as np
import pytest
from typer.testing import CliRunner

import evoboard
from evoboard.cli import app
from evoboard.runs.games.coevolution import coevolve
from evoboard.runs.games.game import Game
from evoboard.runs.store import checkpointed
from evoboard.trees.programs import Programs
from evoboard_sim import EvoboardError

QUICK = {"seed": 1, "workers": 1, "population": 20, "generations": 4, "cases": 4, "validation_cases": 4}
DUEL = """
from dataclasses import dataclass
from evoboard_sim import Actuator, Problem, Sensor

@dataclass
class State:
    x: float
    payoff: float = 0.0

class Duel(Problem):
    "A saddle point at LOW = X and HIGH = X * X, worth 1."
    sensors = (Sensor("X"),)
    actuators = (Actuator("LOW", "", -9, 9), Actuator("HIGH", "", -9, 9))
    functions, cases = "+ - *", 8

    def start(self, rng, case):
        return State(rng.uniform(-1, 1))

    def sense(self, state):
        return (state.x,)

    def step(self, state, low, high):
        a, b = low - state.x, high - state.x**2
        state.payoff = 1 + a * a + a * b - b * b

    def cost(self, state):
        return state.payoff
"""


def programs(result):
    return [champion.controller.program for champion in result.champions.values()]


def test_the_reference_takes_the_analytic_time_and_neither_side_gains_by_leaving_it():
    game = Game(evoboard.load_problem("chase"), workers=1)
    cases, rng = game.simulation.cases(0, 200), np.random.default_rng(0)
    starts = [game.problem.start(rng, case) for case in range(200)]
    optimum = np.array([max(math.ceil((math.hypot(s.x, s.y) - 0.5) / 0.165), 0) / 2 for s in starts])
    best = Programs.of(game.split(game.problem.reference)[:1])
    others = Programs.of(game.split("(LIST2 (+ 0.3 (ATG Y X)) (ATG (- 0 Y) (- 0 X)))"))
    np.testing.assert_array_equal(game.play(0, best, best, cases).case_costs[0], optimum)
    assert (game.play(0, others, best, cases).case_costs >= optimum).all()
    assert (game.play(1, others, best, cases).case_costs <= optimum).all()


def test_both_players_of_a_users_game_find_its_saddle_point(tmp_path):
    (tmp_path / "duel.py").write_text(DUEL)
    result = coevolve(tmp_path / "duel.py", seed=0, workers=1, generations=15, against="(LIST2 X (* X X))")
    assert list(result.champions) == ["low", "high"]
    for champion in result.champions.values():
        assert champion.against_fixed.raw == pytest.approx(result.between_fixed.raw, rel=1e-3)


def test_neither_the_fixed_opponent_nor_the_workers_affect_the_result():
    usual = coevolve("chase", **QUICK)
    other = coevolve("chase", **QUICK | {"workers": 2}, against="(LIST2 X Y)")
    assert (programs(other), other.tournament) == (programs(usual), usual.tournament)
    assert other.between_fixed != usual.between_fixed
    assert programs(coevolve("chase", **QUICK | {"seed": 2})) != programs(usual)


def test_ctrl_c_keeps_the_champions_so_far(tmp_path):
    def interrupt(row):
        if row["generation"] == 1:
            raise KeyboardInterrupt

    result = coevolve("chase", **QUICK, progress=interrupt, out=tmp_path)
    assert result.interrupted and result.generations == 2
    assert evoboard.load_controller(tmp_path, "chase") == result.controller


@pytest.mark.parametrize("checkpoint_seconds", [0, 1000])
def test_a_resumed_run_ends_as_an_unbroken_one(checkpoint_seconds, tmp_path, monkeypatch):
    def interrupt(row):
        if row["generation"] == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpointed, "CHECKPOINT_SECONDS", checkpoint_seconds)
    monkeypatch.setattr(checkpointed, "MOST_TIME_SAVING", math.inf)
    options = QUICK | {"generations": 7, "against": "(LIST2 X Y)", "players": {"evader": {"population": 30}}}
    whole, broken, played = tmp_path / "whole", tmp_path / "broken", []
    coevolve("chase", **options, out=whole)
    coevolve("chase", **options | {"generations": 5}, out=broken, progress=interrupt)
    with (broken / "archive.csv").open("a") as file:
        file.write("3,(cut o")
    coevolve("chase", out=broken, resume=True, progress=played.append)
    assert played[0]["generation"] == (0 if checkpoint_seconds else 3)
    resumed = coevolve("chase", out=broken, resume=True, generations=7)
    assert resumed.archive == coevolve("chase", **options).archive
    assert {each.name for each in broken.iterdir()} == {each.name for each in whole.iterdir()}
    for name in ("archive.csv", "tournament.csv", "best.evb", "player-evader.evb"):
        assert (broken / name).read_bytes() == (whole / name).read_bytes()
    for changes in ({"seed": 2}, {"against": "(LIST2 Y X)"}, {"players": {"evader": {"population": 9}}}):
        with pytest.raises(EvoboardError, match="began with"):
            coevolve("chase", out=broken, resume=True, **changes)


def test_the_report_replays_the_champions_and_draws_their_progress(tmp_path):
    result = coevolve("chase", **QUICK, out=tmp_path)
    page = evoboard.report(tmp_path)
    sections = {each.title: each for each in page.content.sections}
    assert sections["Replay"].replays
    pursuer = sections["Search"].charts["fixed"].marks[0]
    assert pursuer.points[:, 1].tolist() == [row["pursuer_against_fixed"] for row in result.archive]
    assert all(program in page.html for program in programs(result))
    assert evoboard.report(result).html == page.html


def test_many_cases_run():
    assert coevolve("chase", **QUICK | {"cases": 200}).generations == 4


def test_the_koza_preset_runs():
    assert coevolve("chase", preset="koza", **QUICK).generations == 4


def test_the_command_gives_each_player_its_own_functions_and_keeps_the_run(tmp_path):
    arguments = ["coevolve", "chase", "--generations", "3", "--population", "20", "--seed", "0", "--json"]
    arguments += ["--option", "Evader.functions=MAX", "--option", "cases=4", "--out", str(tmp_path)]
    facts = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    with (tmp_path / "archive.csv").open(newline="") as file:
        archive = list(csv.DictReader(file))
    assert len(archive) == facts["generations"] == 3
    assert not any(name in row["evader_program"] for row in archive for name in ("+", "*", "%", "EXP", "IF"))
    pursuer = evoboard.load_controller(tmp_path / "player-pursuer.evb")
    assert [actuator.name for actuator in pursuer.interface.actuators] == ["PURSUER"]
    assert pursuer.program == facts["champions"]["pursuer"]["program"]
    assert "already holds a run" in str(CliRunner().invoke(app, arguments).exception)


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        ("cart", {}, "not a two-player problem"),
        ("chase", {"players": {"evadr": {"population": 9}}}, "did you mean evader"),
        ("chase", {"players": {"evader": {"cases": 9}}}, "same for both"),
        ("chase", {"variables": 1}, "would share"),
        ("chase", {"adfs": (1,)}, "no adfs"),
        ("chase", {"racing": 64}, "or racing"),
        ("chase", {"evaluations": 9}, "generations or seconds"),
        ("chase", {"against": "X"}, "2 outputs"),
    ],
)
def test_what_cannot_work_is_refused(problem, options, message):
    with pytest.raises(EvoboardError, match=message):
        coevolve(problem, **QUICK, **options)
