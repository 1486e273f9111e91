import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import evoboard
from evoboard.cli import app
from evoboard_sim.errors import EvoboardError

EXAMPLES = Path(__file__).parents[2] / "examples" / "regression"


def table_of(tmp_path, headings, *columns, **parameters):
    np.savetxt(tmp_path / "t.csv", np.column_stack(columns), "%.9f", ",", header=headings, comments="")
    return evoboard.load_problem("table", file=tmp_path / "t.csv", **parameters)


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_each_example_is_solved(example):
    runs = (evoboard.evolve(example, seed=seed, evaluations=30_000, polish=0, workers=1) for seed in range(4))
    assert any(result.solved for result in runs)


def test_the_command_fits_keplers_data_and_saves_the_formula(tmp_path):
    data, saved = EXAMPLES / "kepler.csv", tmp_path / "law.evb"
    options = ["--seed=1", "--evaluations=8000", "--workers=1", "--json", f"--output={saved}"]
    facts = json.loads(CliRunner().invoke(app, ["fit", str(data), *options]).stdout)
    assert facts["error"] < 0.03 * facts["spread"]
    found = evoboard.score(evoboard.load_problem("table", file=data), saved)
    assert np.sqrt(found.cost / found.cases) == pytest.approx(facts["error"] / facts["spread"])


def test_a_calibration_is_fitted_down_to_its_noise(tmp_path):
    counts, volts, noise = np.random.default_rng(0).uniform((0, 0, -0.1), (4095, 50, 0.1), (60, 3)).T
    table = table_of(
        tmp_path, "adc,volts,temp", counts, volts, 20 + 3e-6 * counts**2 - 0.01 * volts**2 + noise
    )
    found = evoboard.fit(table, seed=0, evaluations=300, workers=1)
    assert found.held_out_error == pytest.approx(noise.std(), rel=0.3)


def test_noise_is_not_mistaken_for_a_law(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    found = evoboard.fit(table_of(tmp_path, "x,y", x, y), folds=4, seed=0, evaluations=2000, workers=1)
    assert found.spread == pytest.approx(y.std())
    assert found.held_out_error > 0.8 * found.spread
    assert len(found.controller.program.split()) <= 5


def test_large_and_tiny_columns_neither_saturate_nor_vanish(tmp_path):
    counts = np.linspace(0, 4095, 30)
    table = table_of(tmp_path, "ADC counts,Current (A)", counts, counts**2 * 2.0**-32)
    found = evoboard.score(table, f"(* {2.0**-32} (* ADC_COUNTS ADC_COUNTS))")
    assert found.cost / found.cases < 1e-7


def test_columns_are_chosen_and_named(tmp_path):
    columns = np.random.default_rng(0).random((4, 5))
    table = table_of(tmp_path, "2θ,exp,Tür,fixed,y", *columns[:3], np.ones(5), columns[3])
    assert [sensor.name for sensor in table.sensors] == ["X2", "EXP_2", "TUR"]
    table = table_of(tmp_path, "a,b,c,d", *columns, target="B", inputs="d,A")
    assert [each.name for each in (*table.sensors, *table.actuators)] == ["D", "A", "B"]


@pytest.mark.parametrize(
    ("x", "y", "parameters", "cause"),
    [
        ([1, 2], [1, 2], {}, "has 2 rows"),
        ([1, 2, 3], [5, 5, 5], {}, "Y never changes"),
        ([1.7e9, 1.7e9 + 1, 1.7e9 + 2], [1, 2, 3], {}, "subtract 1700000000 from it"),
        ([1, 2, 3], [1, 2, 3], {"inputs": "x,y"}, "other than y"),
        ([1, 2, 3], [1, 2, 3], {"target": "z"}, "no column 'z'"),
    ],
)
def test_a_table_that_cannot_be_fitted_says_why(tmp_path, x, y, parameters, cause):
    with pytest.raises(EvoboardError, match=cause):
        table_of(tmp_path, "x,y", x, y, **parameters)
