import math
from dataclasses import dataclass

import pytest

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Sensor
from evoboard_sim.logs import ACTION, Log, require_scorable, score_log
from evoboard_sim.problems.ant import MOVE, RIGHT, Ant
from evoboard_sim.problems.cart import Cart


def cart_log(positions, fault="", stride=1):
    rows = len(positions)
    readings = {"X": positions, "V": [0.0] * rows}
    return Log(0.02, range(0, rows * stride, stride), readings, {"FORCE": [-1.0] * rows}, fault)


def test_the_readings_decide_and_not_the_model():
    score = score_log(Cart(steps=4), cart_log([50, 0.9, 0.05, 0.9, 0.9]))
    assert (score.cost, score.hits, score.steps, score.out_of_range) == (0.04, 1, 2, 1)


def test_the_ant_eats_what_the_real_one_saw():
    log = Log(1.0, range(5), {"FOOD-AHEAD": [0, 1, 1, 0, 1]}, {ACTION: [MOVE, RIGHT, MOVE, MOVE, 0]})
    assert score_log(Ant(steps=4), log).raw == 1


def test_the_model_fills_the_gaps_of_a_thinned_log():
    # From rest at 0.11 m, a push of 1 N gains more speed than it loses distance.
    assert score_log(Cart(steps=10), cart_log([0.11, 0.05, 0.05], stride=5)).steps == 5


def test_a_tripped_episode_ranks_below_every_completed_one():
    worst = score_log(Cart(steps=3), cart_log([9.0] * 4))
    captured_then_tripped = score_log(Cart(steps=3), cart_log([0.0, 0.0, 5.0], "X is 5 m"))
    tripped_at_once = score_log(Cart(steps=3), cart_log([5.0], "X is 5 m"))
    assert captured_then_tripped.cost == math.inf
    assert worst.rank < captured_then_tripped.rank < tripped_at_once.rank


def test_a_short_log_is_not_mistaken_for_a_quick_finish():
    with pytest.raises(EvoboardError, match="ends after 2 of the problem's 500 steps"):
        score_log(Cart(), cart_log([0.5] * 3))


def test_a_problem_whose_state_cannot_be_read_is_refused():
    @dataclass
    class Renamed(Cart):
        sensors = (Sensor("X"), Sensor("SPEED"))

    with pytest.raises(EvoboardError, match="no field speed"):
        require_scorable(Renamed())


def test_the_csv_has_a_row_per_tick(tmp_path):
    cart_log([0.5, 0.25]).save_csv(tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_text() == "time,X,V,FORCE\n0.0,0.5,0.0,-1.0\n0.02,0.25,0.0,-1.0\n"
