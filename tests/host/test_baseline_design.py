"""The baseline is worked out from the plant, and is one that an engineer could use."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import evoboard
from evoboard import Actuator, EvoboardError, Machine, Sensor
from evoboard.baseline import baseline, tune
from evoboard.baseline.linearisation import linearise
from evoboard.baseline.lqr import lqr
from evoboard.baseline.survey import survey
from evoboard.cli import app
from evoboard_sim.simulation import simulation_of

MACHINES = Path(__file__).parents[2] / "benchmarks" / "machines"


@dataclass
class Swinging:
    angle: float
    spin: float = 0.0


@dataclass
class Pendulum(Machine[Swinging]):
    """It hangs at 0, and is wanted upright."""

    torque: float = 30.0
    steps: int = 200
    period = 0.01
    sensors = (Sensor("ANGLE", "rad", -50, 50), Sensor("SPIN", "rad/s", -70, 70))
    actuators = (Actuator("PUSH"),)

    def initial(self, rng):
        return Swinging(math.pi + rng.uniform(-0.3, 0.3))

    def derivatives(self, state, push):
        return state.spin, self.torque * push - 10 * math.sin(state.angle)

    def penalty(self, state, push):
        return 1 + math.cos(state.angle)


def surveyed(problem):
    simulation = simulation_of(problem, 1)
    return simulation, survey(simulation, simulation.cases(0, 6))


def mean_cost(problem, program):
    return evoboard.score(problem, program, cases=500, seed=77, workers=1).cost / 500


@pytest.mark.parametrize("name", ["bath", "beam", "boat"])
def test_it_matches_a_hand_design_and_passes_the_audit(name):
    problem = evoboard.load_problem(MACHINES / f"{name}.py")
    review = evoboard.review_baseline(problem, workers=1)
    assert review.audit.passed
    assert mean_cost(problem, review.controller) < 1.05 * mean_cost(problem, MACHINES / f"{name}.lisp")


def test_an_unstable_plant_with_a_reversed_one_sided_drive_is_held():
    review = evoboard.review_baseline(MACHINES / "levitator.py", workers=1)
    assert review.caveat is None and review.score.hits == review.score.cases
    assert review.score.cost / review.score.cases < 0.15


def test_crossed_loops_are_paired_by_their_effects():
    assert mean_cost(MACHINES / "tanks.py", baseline(MACHINES / "tanks.py", workers=1).controller) < 0.25


def test_a_target_that_shows_only_in_the_cost_is_found_and_held():
    oven = evoboard.load_problem(MACHINES / "oven.py")
    controller = baseline(oven, workers=1).controller
    assert "(- 60 TEMP)" in controller.program
    assert mean_cost(oven.lasting(10_000), controller) < 0.2


@pytest.mark.parametrize(("name", "turns"), [("boat", [360, 0, 0]), ("beam", [0, 0])])
def test_an_angle_is_known_by_its_jumps(name, turns):
    assert surveyed(evoboard.load_problem(MACHINES / f"{name}.py"))[1].turns.tolist() == turns


def test_the_linear_model_is_that_of_the_cheapest_equilibrium():
    model = linearise(*surveyed(Pendulum()))
    assert (math.cos(model.readings[0]), *model.inputs) == pytest.approx((-1, 0), abs=1e-3)
    poles = np.sort(np.log(np.linalg.eigvals(model.a))) / Pendulum.period
    assert poles == pytest.approx([-math.sqrt(10), math.sqrt(10)], rel=0.02)


def test_lqr_agrees_with_scipy():
    from scipy.linalg import solve_discrete_are

    rng = np.random.default_rng(0)
    a, b, q, r = rng.normal(size=(5, 5)), rng.normal(size=(5, 2)), np.eye(5), np.diag([1.0, 3.0])
    p = solve_discrete_are(a, b, q, r)
    assert lqr(a, b, q, r) == pytest.approx(np.linalg.solve(r + b.T @ p @ b, b.T @ p @ a))


def test_no_scorer_can_turn_the_sign_of_a_designed_gain():
    law = baseline(Pendulum(), budget=300, workers=1).law
    held = np.array([each.keeps_sign for each in law.constants.values()])
    signs = np.sign(law.gains)
    tuned = tune(law, lambda sets: [float(each @ signs) for each in sets], 200)
    assert held.sum() >= 2 and (np.sign(tuned.gains) == signs)[held].all()


def test_it_says_so_when_nothing_helps():
    powerless = Pendulum(torque=0.0)
    with pytest.raises(EvoboardError, match="beats doing nothing"):
        evoboard.load_controller("baseline", powerless)
    result = evoboard.evolve(powerless, start_from="baseline", seed=0, evaluations=100, test_cases=20)
    assert "beats doing nothing" in result.to_dict()["baseline"]["caveat"]


def test_a_law_that_fails_the_audit_is_neither_returned_nor_saved(tmp_path):
    source = (MACHINES / "hot_end.py").read_text()
    winding_up = '    baseline_terms = (("WANTED - NOZZLE + 0.01 * integral(WANTED - NOZZLE)",),)\n'
    (tmp_path / "mine.py").write_text(source.replace("    period =", f"{winding_up}    period ="))
    saved = tmp_path / "law.evb"
    result = CliRunner().invoke(app, ["baseline", str(tmp_path / "mine.py"), "-o", str(saved), "--json"])
    assert "fails the audit" in json.loads(result.stdout)["caveat"]
    assert result.exit_code == 1 and not saved.exists()


def test_the_command_saves_what_it_prints(tmp_path):
    saved = tmp_path / "law.evb"
    result = CliRunner().invoke(app, ["baseline", str(MACHINES / "boat.py"), "-o", str(saved), "--json"])
    printed = json.loads(result.stdout)
    assert result.exit_code == 0 and printed["audit"]["passed"]
    assert printed["score"]["cost"] < printed["idle_score"]["cost"] / 2
    assert evoboard.Controller.load(saved).program == printed["program"]


@pytest.mark.parametrize("budget", [1, 15, 60])
def test_any_budget_gives_an_answer(budget):
    review = evoboard.review_baseline(Pendulum(), budget=budget, workers=1)
    assert review.score.cost <= review.idle_score.cost


def test_a_result_with_a_reference_has_a_baseline_too():
    result = evoboard.evolve("cart", seed=0, evaluations=100, test_cases=50)
    assert result.baseline_score.hits == 50 and result.baseline_score != result.reference


def test_signals_too_large_for_the_machines_numbers_keep_their_units(tmp_path):
    in_pascals = (MACHINES / "oven.py").read_text().replace('"C", 0, 150', '"Pa", 0, 1.5e6')
    (tmp_path / "boiler.py").write_text(in_pascals.replace("(s.lagged,)", "(1e4 * s.lagged,)"))
    controller = baseline(tmp_path / "boiler.py", budget=900, workers=1).controller
    assert "(- 600000 TEMP)" in controller.program
    assert mean_cost(tmp_path / "boiler.py", controller) < 4.2
