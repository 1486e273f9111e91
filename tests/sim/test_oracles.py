"""Published and independently simulated figures for the cart, the ant and the wall follower."""

from dataclasses import dataclass

import numpy as np
import pytest

import evoboard
from evoboard_sim.problems import cart

OPTIMAL = "(GT (* -1 X) (* V (ABS V)))"
S1 = evoboard.load_problem("ant").reference
S2 = """(PROGN2 (PROGN2 (IF-FOOD-AHEAD (MOVE) (RIGHT)) (PROGN2 (MOVE) (RIGHT)))
  (PROGN2 (IF-FOOD-AHEAD (PROGN3 (MOVE) (PROGN2 (MOVE) (RIGHT)) (RIGHT)) (RIGHT))
    (IF-FOOD-AHEAD (RIGHT) (RIGHT))))"""
L1 = """(PROGN4
  (IF-FOOD-AHEAD
    (PROGN2 (PROGN3 (MOVE) (PROGN2 (MOVE) (MOVE)) (RIGHT))
      (IF-FOOD-AHEAD (MOVE) (IF-FOOD-AHEAD (IF-FOOD-AHEAD (LEFT) (LEFT))
        (PROGN4 (PROGN2 (IF-FOOD-AHEAD (MOVE) (RIGHT)) (MOVE)) (RIGHT) (MOVE) (MOVE)))))
    (PROGN4 (PROGN2 (IF-FOOD-AHEAD (MOVE) (RIGHT)) (MOVE)) (RIGHT) (MOVE) (MOVE)))
  (IF-FOOD-AHEAD
    (IF-FOOD-AHEAD (MOVE) (IF-FOOD-AHEAD (IF-FOOD-AHEAD (MOVE) (LEFT)) (IF-FOOD-AHEAD (LEFT) (RIGHT))))
    (IF-FOOD-AHEAD (LEFT) (RIGHT)))
  (PROGN2 (PROGN3 (MOVE) (MOVE) (RIGHT))
    (IF-FOOD-AHEAD (PROGN2 (PROGN3 (MOVE) (PROGN2 (MOVE) (MOVE)) (RIGHT))
      (IF-FOOD-AHEAD (IF-FOOD-AHEAD (MOVE) (MOVE)) (MOVE))) (MOVE)))
  (MOVE))"""


@dataclass
class CartFrom(cart.Cart):
    at: tuple[float, float] = (0, 0)

    def start(self, rng, case):
        return cart.State(*self.at)


@pytest.mark.parametrize(
    ("start", "steps"), [((0.5, 0.5), 165), ((-0.75, -0.75), 230), ((0.7, -0.3), 87), ((0.05, 0.05), 0)]
)
def test_optimal_cart_steps(start, steps):
    score = evoboard.score(CartFrom(at=start), OPTIMAL, cases=1)
    assert (score.steps, score.hits) == (steps, 1)


@pytest.mark.parametrize(
    ("program", "mean"), [(OPTIMAL, 2.02), ("(GT (* -1 X) (* V (* V V)))", 3.58), ("(- (* -1 X) V)", 2.39)]
)
def test_mean_cart_time(program, mean):
    score = evoboard.score("cart", program, cases=20_000)
    assert score.raw / score.cases == pytest.approx(mean, rel=0.015)
    assert (score.hits, score.out_of_range) == (20_000, 0)


@pytest.mark.parametrize(
    ("program", "eaten"),
    [
        (S1, (79, 89, 115)),
        (S2, (68, 89, 115)),
        (L1, (40, 55, 157)),
        ("(PROGN2 (MOVE) (MOVE))", (3, 3, 3)),
        ("(PROGN3 (RIGHT) (PROGN3 (MOVE) (MOVE) (MOVE)) (PROGN2 (LEFT) (MOVE)))", (12, 12, 7)),
        ("(IF-FOOD-AHEAD (RIGHT) (IF-FOOD-AHEAD (RIGHT) (PROGN2 (MOVE) (LEFT))))", (0, 0, 0)),
    ],
)
def test_ants_on_santa_fe_at_400_and_600_steps_and_on_los_altos(program, eaten):
    trails = [evoboard.load_problem("ant", **each) for each in ({"steps": 400}, {}, {"trail": "los-altos"})]
    assert tuple(evoboard.score(trail, program).raw for trail in trails) == eaten


@pytest.mark.parametrize(
    ("program", "trail", "step"), [(S1, "santa-fe", 545), (S2, "Santa_Fe", 589), (L1, "los-altos", 1805)]
)
def test_step_of_the_last_pellet(program, trail, step):
    score = evoboard.score(evoboard.load_problem("ant", trail=trail), program)
    assert (score.cost, score.steps) == (0, step)


def test_sonar_readings():
    wall = evoboard.load_problem("wall", x=12, y=16)
    state = wall.start(np.random.default_rng(0), 0)
    state.robot.turn(6)
    expected = [12.4, 16.4, 12.0, 12.0, 16.4, 9.0, 16.2, 22.1, 16.6, 9.4, 17.0, 12.4, 9.0, 12.0]
    assert wall.sense(state) == pytest.approx(expected, abs=0.051)


def test_reference_wall_follower_touches_all_56_tiles():
    wall = evoboard.load_problem("wall")
    score = evoboard.score(wall, wall.reference)
    assert (wall.edge_tiles, score.hits, score.steps) == (56, 56, 181)


def test_image_sizes():
    assert len(evoboard.compile("cart", OPTIMAL).image) <= 32
    assert len(evoboard.compile("ant", S1).image) <= 48
