"""Models in the styles of textbooks and public examples run as their authors would write them."""

import copy
from pathlib import Path

import pytest

import evoboard
from evoboard_sim.evaluator import Images
from evoboard_sim.simulation import simulation_of

MODELS = sorted((Path(__file__).parents[1] / "textbook").glob("*.py"))
NOT_COMPILED = {"glucose_odeint"}


@pytest.mark.filterwarnings("ignore:.*(runs uncompiled|glucose_odeint)")
@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_it_runs_and_scores_as_its_plain_python_does(path):
    problem = evoboard.load_problem(path)
    plain = copy.copy(problem)
    plain.plain_python = True
    reading = f"{problem.sensors[0].name} / {problem.sensors[0].high}"
    law = "\n".join(
        f"{each.name} = {each.safe} + {(each.high - each.safe) / 2} * {reading}" for each in problem.actuators
    )
    images = Images.of([evoboard.compile(problem, law).image])
    simulations = [simulation_of(each, 1) for each in (problem, plain)]
    assert (simulations[0].plant is None) == (path.stem in NOT_COMPILED)
    found, expected = (each.evaluate(images, each.cases(0, 2)).case_costs for each in simulations)
    assert found.max() < 1e6
    assert found == pytest.approx(expected, rel=1e-6)
