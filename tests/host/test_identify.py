import json
import tomllib
from dataclasses import dataclass

import numpy as np
import pytest
from typer.testing import CliRunner

import evoboard
from evoboard.board.rigs import load_rig
from evoboard.cli import app
from evoboard.cli.common import problem_from
from evoboard.reality.identify.excitation import excitations
from evoboard.reality.identify.identification import identify
from evoboard.reality.identify.recordings import read_recording
from evoboard.reality.screen import Screen
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Interface
from evoboard_sim.machines import Actuator, Machine, Sensor
from evoboard_sim.problems import load_problem
from slider_bench import MODEL, NO_LAG, RIG, slider_board

TRUE = {"mass": 1.3, "friction": 2.8, "delay": 0.03}
HEADINGS = ("time", "X", "V", "FORCE")
SLIDER = load_problem(MODEL)


def slider_rows(times, mass=1.3, friction=2.8, delay=0.04):
    """Solved exactly, for a force that changes every 0.2 s."""
    forces = np.random.default_rng(1).uniform(-3, 3, 100)
    rows = []
    for time in times:
        since = np.maximum(time - delay - 0.2 * np.arange(100), 0)
        jumps, rise = np.diff(forces, prepend=0) / friction, 1 - np.exp(-since * friction / mass)
        x = jumps @ (since - rise * mass / friction)
        rows.append([time, x, jumps @ rise, forces[int(time / 0.2 + 1e-6)]])
    return np.array(rows)


ROWS = slider_rows(np.arange(300) * 0.02)


def text_of(rows=ROWS, headings=HEADINGS):
    return "\n".join([",".join(headings), *(",".join(f"{cell:.5f}" for cell in row) for row in rows)]) + "\n"


def saved(folder, text):
    (folder / "log.csv").write_bytes(text.encode())
    return folder / "log.csv"


def stretches(folder, text, notes=None):
    notify = ([] if notes is None else notes).append
    return read_recording(saved(folder, text), SLIDER.interface, [True, True, False], notify)


def test_recording_through_a_rig_finds_what_the_board_hides(tmp_path):
    with slider_board(**TRUE, lag=NO_LAG) as board:
        command = ["identify", MODEL, "--port", board.port, "--rig", RIG, "--out", tmp_path, "--json"]
        result = CliRunner().invoke(app, list(map(str, command)))
        assert result.exit_code == 0, result.exception
        logged = (tmp_path / "excitation-1.csv").read_bytes()
        assert "exists already" in str(CliRunner().invoke(app, list(map(str, command))).exception)
        assert (tmp_path / "excitation-1.csv").read_bytes() == logged
    facts = json.loads(result.stdout)
    for each in facts["estimates"]:
        assert each["value"] == pytest.approx(TRUE[each["name"]], rel=0.15)
        assert abs(each["value"] - TRUE[each["name"]]) < 4 * each["error"]
    assert all(each["fit"] > max(each["fit_before"], 0.8) for each in facts["held_out"])
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    assert tomllib.loads((tmp_path / "parameters.toml").read_text()) == facts["parameters"]
    fitted = problem_from(str(MODEL), [facts["file"], "friction=3"])
    assert (fitted.mass, fitted.friction) == (facts["parameters"]["mass"], 3)
    assert fitted.spread < 1


@pytest.mark.parametrize(
    "times",
    [
        np.arange(300) * 0.02,
        np.union1d(np.random.default_rng(0).uniform(0, 6, 500), np.arange(30) * 0.2),
        np.delete(np.arange(300) * 0.02, np.random.default_rng(0).integers(1, 300, 40)),
        np.delete(np.arange(360) * 0.02, range(100, 160)),
    ],
    ids=["even", "uneven", "dropped rows", "a pause"],
)
def test_the_fit_does_not_depend_on_the_time_steps(tmp_path, times):
    found = identify(SLIDER, saved(tmp_path, text_of(slider_rows(times)))).problem
    assert (found.mass, found.friction) == pytest.approx((1.3, 2.8), rel=0.05)
    assert found.delay == pytest.approx(0.04, abs=0.005)


IN_MILLISECONDS = ROWS * [1000, 1, 1, 1] + [86_400_000, 0, 0, 0]


@pytest.mark.parametrize(
    "text",
    [
        text_of().replace(",", ";").replace(".", ","),
        text_of().replace(",", "\t"),
        "\ufeff" + text_of().replace("\n", "\r\n"),
        "Slider, first try\n\n" + text_of().replace("\n", "\n\n"),
        text_of(headings=("Time (s)", "x (m)", "v [m/s]", "Force")),
        text_of() + "6.00000,0.12",
        text_of(IN_MILLISECONDS, ("millis", *HEADINGS[1:])),
        text_of(IN_MILLISECONDS, ("time (ms)", *HEADINGS[1:])),
        text_of(ROWS[::-1]),
        text_of(ROWS[:, ::-1], HEADINGS[::-1]),
    ],
    ids="semicolons tabs bom title case cut-off millis unit newest-first order".split(),  # noqa: SIM905
)
def test_logs_as_people_save_them_read_like_a_clean_one(tmp_path, text):
    (clean,), (found,) = stretches(tmp_path, text_of()), stretches(tmp_path, text)
    assert found.readings == pytest.approx(clean.readings, abs=1e-6)
    assert found.outputs == pytest.approx(clean.outputs, abs=1e-6)


def test_a_sensor_named_like_a_clock_is_not_taken_for_it(tmp_path):
    oven = Interface((Sensor("T", "", 0, 99),), (Actuator("HEAT"),), period=1.0)
    log = saved(tmp_path, text_of([(20 + 2 * at, at, 1) for at in range(30)], ("T", "time", "HEAT")))
    assert read_recording(log, oven, [True], print)[0].readings[:3, 0].tolist() == [20, 22, 24]


def test_a_clock_that_starts_again_splits_the_log(tmp_path):
    notes = []
    assert list(map(len, stretches(tmp_path, text_of([*ROWS[:100], *ROWS[:50]]), notes))) == [99, 49]
    assert "starts again" in notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (text_of(IN_MILLISECONDS), r"rows 20 s apart.*time \(ms\)"),
        (text_of(headings=("when", *HEADINGS[1:])), "no column of times"),
        (text_of(headings=("time", "X", "speed", "FORCE")), "no column 'V'"),
        (text_of(headings=("time", "X (mm)", "V", "FORCE")), "X in 'mm'; convert it to 'm'"),
        (text_of(ROWS * [1, 1000, 1, 1]), "X is .* outside its range"),
        (text_of(ROWS * [1, 1, 1, 25]), "FORCE is .* outside its range"),
        (text_of(np.column_stack([ROWS[:, 0].round(1), ROWS[:, 1:]])), "line 3: time repeats"),
        (text_of(ROWS[:100]), "give logs of 3.6 s or more"),
        (text_of(ROWS[:1]), "only one row"),
        (text_of(ROWS * [1, 1, 1, 0]), "outputs hardly change"),
        (text_of(ROWS * [1, 0, 0, 1]), "no sensor changes"),
        (text_of(ROWS * [1, 1, 1, -1]), "check the signs"),
    ],
    ids=lambda each: each if len(each) < 50 else "",
)
def test_a_log_that_would_mislead_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(EvoboardError, match=cause):
        identify(SLIDER, saved(tmp_path, text), out=tmp_path)
    assert not (tmp_path / "parameters.toml").exists()


def test_a_plain_problem_is_fitted_and_an_idle_parameter_left_alone(tmp_path):
    forces = np.sign(np.sin(np.arange(300) / 9))
    speeds = np.cumsum([0, *forces[:-1]]) * 0.02 / 3.1
    rows = np.column_stack([np.arange(300) * 0.02, np.cumsum([0, *speeds[:-1]]) * 0.02, speeds, forces])
    assert identify("cart", saved(tmp_path, text_of(rows))).parameters == {
        "mass": pytest.approx(3.1, rel=0.01)
    }
    with pytest.raises(EvoboardError, match="did you mean mass"):
        identify("cart", tmp_path / "log.csv", fit=["mas"])


@dataclass
class State:
    x: float
    v: float = 0.0


@dataclass
class Unmeasured(Machine[State]):
    """Its speed has no sensor, and only the ratio of `gain` to `mass` matters."""

    gain: float = 1.0
    mass: float = 1.0
    drag: float = 1.0
    topple: float = 0.0

    period, steps = 0.02, 150
    sensors = (Sensor("X", "m"),)
    actuators = (Actuator("FORCE", "N", -10, 10),)

    def initial(self, rng):
        return State(rng.uniform(-0.05, 0.05))

    def derivatives(self, state, force):
        return state.v, self.gain * force / self.mass - self.drag * state.v + self.topple * state.x

    def penalty(self, state, force):
        return abs(state.x)


def test_state_that_no_sensor_shows_is_carried_along(tmp_path):
    found = identify(Unmeasured(), saved(tmp_path, text_of()), fit=["mass", "drag", "delay"]).problem
    assert (found.mass, found.drag, found.delay) == pytest.approx((1.3, 2.8 / 1.3, 0.04), rel=0.02)


def test_noisy_readings_do_not_make_an_unstable_machine_look_tame(tmp_path):
    rng, true, state, rows = np.random.default_rng(0), Unmeasured(topple=60.0), State(0.0), []
    for tick in range(400):
        force = -110 * state.x - 12 * state.v + np.sign(np.sin(tick / 5))
        rows.append([tick * 0.02, state.x + rng.normal(0, 0.001), 0, force])
        true.advance(state, force)
    found = identify(
        Unmeasured(topple=40.0, mass=1.4), saved(tmp_path, text_of(rows)), fit=["topple", "mass"]
    )
    assert (found.problem.topple, found.problem.mass) == pytest.approx((60, 1), rel=0.1)


def test_parameters_that_only_act_together_are_named(tmp_path):
    noisy = ROWS + np.random.default_rng(0).normal(0, [0, 0.001, 0, 0], ROWS.shape)
    with pytest.raises(EvoboardError, match="do not pin down gain and mass"):
        identify(Unmeasured(), saved(tmp_path, text_of(noisy)), fit=["gain", "mass", "drag", "delay"])


def test_an_unstable_machine_is_shaken_only_while_a_controller_holds_it():
    problem = Unmeasured(topple=9.0)
    screen = Screen(problem, load_rig(RIG), 0, 1)
    keeper = evoboard.compile(problem, "(- (* -40 X) (* 6 (DERIVATIVE X)))")
    assert all(keeper.program in each.program for each in excitations(screen, 2, keeper))
    with pytest.raises(EvoboardError, match="even a gentle excitation"):
        excitations(screen, 2, evoboard.compile(problem, "0"))
