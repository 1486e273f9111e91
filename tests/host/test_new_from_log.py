import json

import numpy as np
import pytest
from scipy import signal

import evoboard
from evoboard_sim.errors import EvoboardError
from tutorials import blocks, run_command


def log_of(folder, headings, numerator, denominator, outputs, step, delay=0, rest=0.0, noise=0.05):
    times = np.arange(len(outputs)) * step
    late = np.concatenate([np.zeros(delay), outputs])[: len(outputs)]
    readings = rest + signal.lsim((numerator, denominator), late, times, interp=False)[1]
    readings += np.random.default_rng(0).normal(0, noise, len(times))
    np.savetxt(
        folder / "log.csv", np.c_[times, readings, outputs], "%.3f", ",", header=headings, encoding="utf-8"
    )
    return folder / "log.csv"


def test_a_step_test_of_a_heater_gives_a_model_whose_baseline_passes_the_audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = log_of(
        tmp_path, "time,Temp (°C),heater (%)", [0.7], [240 * 40, 280, 1], np.full(1200, 60.0), 1.0, 20, 21.0
    )
    log.rename("step.csv")
    modelling, evolving = blocks("heater.md", "sh")[-1].splitlines()
    facts = json.loads(run_command(f"{modelling} --json").stdout)
    assert facts["form"] == "second order"
    assert [each["form"] for each in facts["forms"] if not each["objection"]] == [
        "first order",
        "second order",
    ]
    kettle = evoboard.load_problem(facts["problem"])
    assert (kettle.gain, kettle.tau, kettle.rest, kettle.delay) == pytest.approx((0.7, 98, 21, 20), rel=0.05)
    assert "DS18B20" in (tmp_path / "kettle_rig.py").read_text()
    assert evoboard.audit(kettle, "baseline", workers=1).passed
    assert json.loads(run_command(evolving).stdout)["audit"]["passed"]


STEPS = np.repeat(np.random.default_rng(1).uniform(-1, 1, 10), 40)


def test_a_motor_that_is_wired_backwards_gets_an_integrating_form(tmp_path):
    made = evoboard.new_from_log(
        tmp_path / "motor", log_of(tmp_path, "t,y,u", [-20], [0.2, 1, 0], STEPS, 0.02, 3)
    )
    assert made.form == "integrating, with a lag"
    motor = evoboard.load_problem(made.problem)
    assert (motor.slope, motor.tau) == pytest.approx((-20, 0.2), rel=0.05)
    assert motor.delay == pytest.approx(0.06, abs=0.01)


def test_columns_that_are_in_doubt_must_be_named(tmp_path):
    log = log_of(tmp_path, "time,a,b", [1], [1, 1], np.sin(np.arange(200) / 9), 0.1)
    with pytest.raises(EvoboardError, match=r'columns=\{"output": COLUMN'):
        evoboard.new_from_log(tmp_path / "plant", log)
    assert [each.name for each in tmp_path.iterdir()] == ["log.csv"]
