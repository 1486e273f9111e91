"""A formula shows the problem's own primitives by name."""

import numpy as np
import pytest

import evoboard
from small_machines import Slider

ROOT, REACH = "root(a) = sign(a) * sqrt(abs(a))", "reach = root(TARGET - X)"
ENERGY, MIX = "energy = 0.5 * V^2 + 2.5 * (cos(X) - 1)", "mix(a, b) = a + (b - a) * 0.25"
BRAKE = "brake = V * abs(V) * 0.7"


def problem():
    made = Slider()
    made.primitives = (ROOT, REACH, ENERGY, MIX, BRAKE)
    return made


@pytest.mark.parametrize(
    ("written", "shown", "comments"),
    [
        ("0.3 * reach - root(2 * V)", "0.3 * reach - root(2 * V)", [ROOT, REACH]),
        ("0.1 * energy * V + mix(X, energy)", "0.1 * energy * V + mix(X, energy)", [ENERGY, MIX]),
        ("(* (* (* 0.3 (SIG V)) X) (SRT V))", "0.3 * root(V) * X", [ROOT]),
        ("2.5 * (cos(X) - 1) + V^2 * 0.5", "energy", [ENERGY]),
        ("0.14 * V * abs(V)", "0.2 * brake", [BRAKE]),
        ("0.1 * V * abs(V)", "0.1 * V * abs(V)", []),
        ("sign(V) * sqrt(abs(X))", "sign(V) * sqrt(abs(X))", []),
    ],
)
def test_a_stored_formula_has_the_names_and_reads_back(written, shown, comments, tmp_path):
    controller = evoboard.compile(problem(), written)
    controller.save(tmp_path / "law.evb")
    text = evoboard.formula(tmp_path / "law.evb")
    *found, line = text.splitlines()
    assert found == [f"# {each}" for each in comments]
    assert f"({shown}, " in line
    again = evoboard.compile(problem(), text)
    for readings in np.random.default_rng(0).uniform(-0.5, 0.5, (20, 3)):
        assert again(readings) == pytest.approx(controller(readings), abs=1e-3)
