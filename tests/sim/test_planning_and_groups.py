"""Known answers for blocks, box, forage, collect and maze."""

import functools
import math

import numpy as np
import pytest

import evoboard
from evoboard_sim import EvoboardError
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.evaluator import Images
from evoboard_sim.problems import box, collect, forage, load_problem, maze
from evoboard_sim.problems.common.labyrinth import FAR


@functools.cache
def plant_of(name, **parameters):
    return Plant(load_problem(name, **parameters))


def score(name, program, cases=None, **parameters):
    plant = plant_of(name, **parameters)
    images = Images.of([evoboard.compile(plant.problem, program).image])
    return evoboard.Score.of(Simulator(plant, 1).evaluate(images, plant.cases(0, cases)))


def started(name, case=0, **parameters):
    problem = load_problem(name, **parameters)
    return problem, problem.start(np.random.default_rng(0), case)


@pytest.mark.parametrize(
    ("program", "hits"),
    [
        ("(EQ (MT CS) NN)", 0),
        ("(MS TB)", 1),
        ("(EQ (MS NN) (EQ (MS NN) (MS NN)))", 4),
        ("(DU (MS NN) (NOT NN))", 10),
        ("(EQ (DU (MT CS) (NOT CS)) (DU (MS NN) (NOT NN)))", 166),
    ],
)
def test_published_block_stackers(program, hits):
    result = score("blocks", program)
    assert (result.hits, result.cost) == (hits, 166 - hits)


def test_a_cost_on_moves_favours_keeping_the_correct_blocks():
    wasteful = score("blocks", load_problem("blocks").reference, move_cost=0.01)
    frugal = score("blocks", "(EQ (DU (MT CS) (EQ CS TB)) (DU (MS NN) (NOT NN)))", move_cost=0.01)
    assert wasteful.hits == frugal.hits == 166
    assert frugal.cost / wasteful.cost == pytest.approx(0.56, abs=0.05)


def test_true_is_not_a_block():
    assert score("blocks", "(MS (EQ CS CS))", move_cost=0.01).cost == 165


def test_an_untouched_box_scores_its_distance_from_the_walls():
    assert score("box", "(TL)").raw == pytest.approx(4 * 5.65)


def test_a_square_push_slides_the_box_to_the_wall():
    problem, state = started("box")
    state.robot.heading = 0
    problem._place(state, 10.0, 13.8)
    assert problem.sense(state)[2] == pytest.approx(2.55 / math.cos(math.radians(15)))
    pushes = 0
    while not problem.done(state):
        problem.step(state, box.FORWARD)
        pushes += state.bumped
    assert pushes == math.ceil(5.65 / 0.33)
    assert (state.box.y, state.box.angle) == pytest.approx((13.8, 0), abs=1e-6)


def test_a_push_off_centre_turns_the_box():
    problem, state = started("box")
    state.robot.heading = 0
    problem._place(state, 12.0, 12.8)
    problem.step(state, box.FORWARD)
    assert (state.box.x, state.box.angle) == pytest.approx((14.13, 0.33 / 4.17))


@pytest.mark.parametrize("case", range(4))
def test_a_wall_stops_the_robot(case):
    problem, state = started("box", case)
    state.robot.turn(6)
    for _ in range(6):
        problem.step(state, box.FORWARD)
    assert state.stuck and not state.bumped
    assert 0 < min(state.robot.sonars()[:6]) < 1.1


def test_the_published_foragers_deliver_everything_and_need_their_pheromone():
    problem = load_problem("forage")
    assert score("forage", problem.reference, cases=10).hits == 10 * 144
    silent = problem.reference.replace("(DROP-PHEROMONE)", "(PICK-UP)")
    assert score("forage", silent, cases=10).hits < 10 * 144


def test_pheromone_is_sensed_beside_its_cloud_until_it_fades():
    problem, state = started("forage", agents=1, pheromone_rounds=3)
    ant = state.colony.current
    ant.cell, ant.load = 0, 1
    problem.step(state, forage.DROP_PHEROMONE)
    ant.cell, smelled = 2, []
    for _ in range(4):
        smelled.append(problem.sense(state)[3])
        problem.step(state, 0)
    assert smelled == [True, True, True, False]


def test_each_agent_has_its_own_rounds_and_operations():
    limits = {"agents": 3, "rounds": 10, "operations": 12}
    assert score("collect", "(MOVE)", **limits).steps == 3 * 10 * 2
    # The last agent's last operation ends the case, before its end of turn.
    assert score("collect", "(PROGN3 (MOVE) (MOVE) (MOVE))", **limits).steps == 3 * 4 * 4 - 1


def test_untouched_and_carried_food_scores_the_published_figure():
    assert score("collect", "(MOVE)").raw == pytest.approx(7961.14, abs=0.005)
    assert score("collect", "(PROGN2 (MOVE-RANDOM) (PICK-UP))").raw == pytest.approx(7961.14, abs=0.005)


def test_a_square_of_food_scores_its_known_figure():
    problem, state = started("collect")
    state.places = [row * collect.SIDE + column for row in range(5) for column in range(5)]
    assert problem.cost(state) == pytest.approx(1592.23, abs=0.005)


def test_a_short_program_often_collects_as_well_as_the_published_best():
    plant = plant_of("collect")
    images = Images.of([evoboard.compile(plant.problem, plant.problem.reference).image])
    costs = Simulator(plant, 1).evaluate(images, plant.cases(0, 40)).case_costs
    assert (costs <= 1667).sum() >= 3 and np.median(costs) < 3000


def test_searching_turns_the_agent_to_the_food():
    problem, state = started("collect", agents=1)
    agent = state.colony.current
    agent.cell, agent.heading = collect.LATTICE[0] + 1, 0
    for action in (collect.SEARCH, collect.MOVE, collect.PICK_UP):
        problem.step(state, action)
    assert (agent.cell, agent.load) == (collect.LATTICE[0], 1)


def test_the_maze_has_the_published_size_and_contents():
    problem = load_problem("maze")
    paths = problem.paths
    assert paths.cell_at.shape == (31, 28)
    assert [(problem.points == worth).sum() for worth in (maze.DOT, maze.ENERGIZER)] == [222, 4]
    assert problem.points.sum() + 4 * 3000 + 2 * maze.FRUIT == maze.ALL_POINTS
    assert paths.distance[:-1, :-1].max() < FAR
    assert [paths.distance[paths.cell_at[row, 0], paths.cell_at[row, 27]] for row in (8, 17)] == [1, 1]


def test_without_monsters_the_nearest_dot_leads_to_them_all():
    problem, state = started("maze")
    state.releases = [problem.steps] * 4
    while not problem.done(state):
        problem.step(state, 1 + list(maze.MOVES).index("AFOOD"))
    assert not state.caught and state.score >= 2220


@pytest.mark.parametrize(("blue_until", "points", "caught"), [(40, 3000, False), (0, 0, True)])
def test_meeting_monsters(blue_until, points, caught):
    problem, state = started("maze")
    state.blue_until, state.bounty = blue_until, maze.FIRST_MONSTER
    for monster in state.monsters:
        monster.cell = state.player.cell
    problem.step(state, 0)
    assert (state.score, state.caught) == (points, caught)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("blocks", {"move_cost": 1}), ("forage", {"agents": 0}), ("collect", {"rounds": 0})],
)
def test_senseless_parameters_are_refused(name, parameters):
    with pytest.raises(EvoboardError):
        load_problem(name, **parameters)
