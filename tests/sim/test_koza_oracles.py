"""Published figures, and figures from an independent simulation in 64-bit floats."""

import dataclasses
import math

import numpy as np
import pytest

import evoboard
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Images
from evoboard_sim.problems import broom, load_problem, pursuit

MUX_OF_GENERATION_9 = """
(IF A0 (IF A2 (IF A1 D7 (IF A0 D5 D0)) (IF A0 (IF A1 (IF A2 D7 D3) D1) D0))
       (IF A2 (IF A1 D6 D4) (IF A2 D4 (IF A1 D2 (IF A2 D7 D0)))))"""
EVEN_2 = "(DEFUN ADF0 (ARG0 ARG1) (OR (AND ARG0 ARG1) (NOR ARG0 ARG1)))"


def score(problem, program=None, **options):
    return evoboard.score(problem, program or problem.reference, workers=1, **options)


def starting_at(problem, state):
    problem.start = lambda rng, case: dataclasses.replace(state)
    return problem


@pytest.mark.parametrize(("start", "seconds"), [((0.1, 0.1, 0.1), 2.72), ((-0.1, 0.05, 0.15), 1.14)])
def test_broom_single_cases(start, seconds):
    assert score(starting_at(broom.Broom(), broom.State(*start)), cases=1).raw == pytest.approx(seconds)


def test_broom_means():
    assert score(broom.Broom(), cases=10_000).raw / 10_000 == pytest.approx(1.53, abs=0.03)
    harder = score(broom.Broom(example=2), cases=4000)
    assert harder.raw / 4000 == pytest.approx(2.3, abs=0.12)
    assert 1 - harder.hits / 4000 == pytest.approx(0.07, abs=0.02)


def test_truck_reference_docks_in_the_known_steps():
    problem = load_problem("truck")
    plant, images = Plant(problem), Images.of([evoboard.compile(problem, problem.reference).image])
    simulator = Simulator(plant, 1)
    scores = [simulator.evaluate(images, case[None]) for case in plant.cases(0)]
    assert [each.steps[0] for each in scores] == [355, 758, 758, 355, 462, 867, 867, 462]
    assert sum(each.hits[0] for each in scores) == 8
    assert sum(each.raw[0] for each in scores) == pytest.approx(2.00, abs=0.005)


@pytest.mark.parametrize(
    ("name", "inputs", "program", "hits"),
    [
        ("mux", 11, "(IF A0 D1 D2)", 1280),
        ("mux", 11, MUX_OF_GENERATION_9, 2048),
        ("mux", 6, "(IF A1 (IF A0 D3 D2) (IF A0 D1 D0))", 64),
        ("mux", 6, "D0", 40),
        ("parity", 4, f"{EVEN_2} (ADF0 (ADF0 D0 D1) (ADF0 D2 D3))", 16),
        ("parity", 3, "(XOR D0 (XOR D1 D2))", 0),
        ("parity", 7, "D0", 64),
        ("majority", 3, "D0", 6),
        ("majority", 5, "D0", 22),
    ],
)
def test_truth_tables(name, inputs, program, hits):
    found = score(load_problem(name, inputs=inputs), program)
    assert (found.hits, found.raw, found.cost) == (hits, hits, 2**inputs - hits)


@pytest.mark.parametrize(("name", "inputs"), [("mux", 7), ("parity", 40), ("majority", 4)])
def test_impossible_truth_tables_are_refused(name, inputs):
    with pytest.raises(EvoboardError, match="inputs must be"):
        load_problem(name, inputs=inputs)


def test_pursuit_takes_the_analytic_time():
    assert pursuit.least_steps(3, 4) == 14
    found = score(starting_at(pursuit.Pursuit(), pursuit.State(3.0, 4.0, 14)), cases=1)
    assert (found.raw, found.hits) == (14, 1)
    assert score(pursuit.Pursuit(), cases=200).hits == 200


def test_lizard_eats_the_known_numbers():
    problem, rounds = load_problem("lizard"), 20
    optimal, greedy = (score(problem, each, cases=72 * rounds) for each in (problem.reference, "1"))
    assert optimal.raw / rounds == pytest.approx(1733, abs=10)
    assert greedy.raw / rounds == pytest.approx(1326, abs=10)
    assert optimal.raw + optimal.cost == greedy.raw + greedy.cost == pytest.approx(17_280 * rounds, rel=0.01)
    assert optimal.hits > 0.99 * optimal.cases


def test_no_other_radius_suits_the_second_lizard_better():
    problem = load_problem("lizard", example=2)
    wider, narrower = (problem.reference.replace("(SRT ", f"(SRT (* {k} ") + ")" for k in (0.6, 1.6))
    best, *others = (score(problem, each, cases=720).raw for each in (problem.reference, wider, narrower))
    assert best > max(others)


def test_exact_solutions_have_no_error():
    for name, cases in (("arm", 25), ("quartic", 20)):
        found = score(load_problem(name))
        assert found.hits == cases
        assert found.raw < 0.01


def test_a_straight_arm_misses_by_the_distance_to_its_tip():
    grid = np.linspace(0.2, 1.2, 5)
    expected = sum(math.hypot(x - 2, y) for x in grid for y in grid)
    assert score(load_problem("arm"), "(LIST2 0 0)").raw == pytest.approx(expected)
