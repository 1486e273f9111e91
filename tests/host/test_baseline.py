import dataclasses
import subprocess
import sys

import pytest

import evoboard
from evoboard.baseline import Linear, baseline, choosing, tune
from evoboard.templates import new
from evoboard.tidying.probes import bytecode_outputs, probe_readings
from evoboard_sim.engine.plant import Plant
from evoboard_sim.errors import EvoboardError


def test_it_controls_a_problem_that_is_no_machine():
    tuned = baseline("cart", budget=300, workers=1)
    assert evoboard.score("cart", tuned.controller, cases=200, seed=1).hits == 200


def test_any_scorer_is_asked_exactly_the_budget_starting_from_the_given_gains():
    asked = []

    def rank(gains):
        asked.extend(gains)
        return [(False, abs(each[0] + 0.1)) for each in gains]

    tuned = tune(Linear(evoboard.load_problem("cart")), rank, 203, start=[1, 2])
    assert (len(asked), *asked[0]) == pytest.approx((203, 1, 2))
    assert tuned.gains[0] == pytest.approx(-0.1, abs=0.01)


def test_the_images_that_are_tuned_do_what_the_controllers_do():
    problem = evoboard.load_problem("chase")
    linear = Linear(problem)
    gains = [[1.23456, -40.0, 0.5, 0.002], [0.5, -2.0, 1.0, 3.0], [-0.5, 2.0, 1.0, 300.0]]
    images, readings = linear.images(gains), probe_readings(problem.interface)
    for at, controller in enumerate(map(linear.controller, gains)):
        tuned = dataclasses.replace(controller, image=images.image(at))
        assert bytecode_outputs(tuned, readings) == pytest.approx(
            bytecode_outputs(controller, readings), abs=0.02
        )


def test_an_acting_problem_has_none():
    with pytest.raises(EvoboardError, match="no baseline"):
        baseline("ant")


@pytest.mark.parametrize("name", ["my-arm_2", "state", "none.py", "deep/er/Arm.PY"])
def test_new_writes_a_file_that_works(tmp_path, name):
    assert Plant(evoboard.load_problem(new(tmp_path / name)[0])).steps == 300


@pytest.mark.parametrize("existing", ["arm.py", "arm_rig.py"])
def test_new_overwrites_nothing_and_leaves_no_half(tmp_path, existing):
    (tmp_path / existing).write_text("mine")
    with pytest.raises(EvoboardError, match="exists"):
        new(tmp_path / "arm")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(existing, "mine")]


@pytest.mark.parametrize("name", ["", "2wheels", 'a"""b', "my arm"])
def test_new_refuses_a_name_that_is_not_plain(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(EvoboardError, match="bad name"):
        new(name)


def test_the_baseline_as_a_program_is_designed_only_once(monkeypatch):
    first = evoboard.load_controller("baseline", "cart")
    monkeypatch.setattr(choosing, "_CHOSEN", {})
    monkeypatch.delattr(choosing, "designs")
    assert evoboard.load_controller("baseline", "cart").image == first.image


def test_tuning_loads_no_scipy():
    script = "from evoboard.tuning.tuner import *; import sys; Tuner(2, 1, np.random.default_rng()).ask(); "
    subprocess.run([sys.executable, "-c", script + "assert 'scipy' not in sys.modules"], check=True)
