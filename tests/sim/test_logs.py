import math
from dataclasses import dataclass

import numpy as np
import pytest

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Sensor
from evoboard_sim.logs import ACTION, Log, require_scorable, score_log
from evoboard_sim.problems import wall
from evoboard_sim.problems.ant import MOVE, RIGHT, Ant
from evoboard_sim.problems.cart import Cart
from evoboard_sim.problems.common.room import HEADINGS
from evoboard_sim.problems.robust_wall import RobustWall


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


def wall_log(problem, stride=1.0, noise=0.0):
    """Of the reference controller, with wheels that cover a share of each move; and the tiles it touched."""
    rng, rows, actions = np.random.default_rng(0), [], []
    robot, tiles = problem.start(rng, 0).robot, set()
    for _ in range(problem.steps + 1):
        sonars = robot.sonars() * rng.normal(1, noise, 12)
        rows.append([*sonars, min(sonars), min(sonars[2:4])])
        edges_in = sonars[0] > 2.3 >= min(sonars) and actions[-1:] != [wall.LEFT]
        actions.append(wall.RIGHT if sonars[2] <= 2.3 else wall.LEFT if edges_in else wall.FORWARD)
        if actions[-1] != wall.FORWARD:
            robot.turn(1 if actions[-1] == wall.LEFT else -1)
        elif min(robot.sonars()[:6]) >= wall.CLEARANCE:
            east, north = HEADINGS[robot.heading]
            robot.place(problem.floor, robot.x + stride * east, robot.y + stride * north)
            tiles.add(problem.edge_number[problem.floor.tile_at(robot.x, robot.y)])
    readings = dict(zip([each.name for each in problem.sensors], np.transpose(rows), strict=True))
    return Log(1.0, range(len(rows)), readings, {ACTION: actions}), len(tiles - {0})


@pytest.mark.parametrize(("stride", "noise", "slack"), [(1, 0, 0), (0.7, 0.02, 2), (0, 0.02, 0)])
def test_the_sonars_tell_which_tiles_a_real_robot_touched(stride, noise, slack):
    problem = wall.Wall(steps=120)
    log, touched = wall_log(problem, stride, noise)
    assert (touched > 10) == (stride > 0)
    assert abs(score_log(problem, log).raw - touched) <= slack


def test_a_robot_that_is_not_where_the_problem_says_is_not_scored():
    log, _ = wall_log(wall.Wall(steps=20))
    with pytest.raises(EvoboardError, match="from tick 0 on, the sonars do not fit"):
        score_log(wall.Wall(x=3, y=24, steps=20), log)


def test_a_random_room_cannot_score_a_real_robot():
    with pytest.raises(EvoboardError, match="score it on wall"):
        require_scorable(RobustWall())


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
