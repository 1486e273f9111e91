"""Models that are not problem files: Gymnasium environments, python-control systems and FMUs."""

import control
import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import PendulumEnv

import evoboard
from commands import facts, run
from evoboard import EvoboardError
from evoboard_sim.simulation import simulation_of
from fmus import build_heater
from tanks import BRIEF

ENVIRONMENT = """
import gymnasium as gym, numpy as np

class Slider(gym.Env):
    observation_space = gym.spaces.Dict(place=gym.spaces.Box(-9, 9, (1,)), side=gym.spaces.Discrete(2))
    action_space = gym.spaces.Box(-1, 1, (1,))

    def __init__(self, mass=1.0, steps=None):
        self.mass, self.bonus = mass, steps or 0

    def reset(self, seed=None, options=None):
        self.x = np.float32([1])
        return {"place": self.x, "side": 1}, {}

    def step(self, push):
        self.x = self.x + push / 8 / self.mass
        return {"place": self.x, "side": int(self.x[0] > 0)}, self.bonus - abs(self.x[0]), False, False, {}

gym.register("Slider-v0", Slider, max_episode_steps=4)
"""


def test_an_environments_file_takes_its_arguments_and_keeps_them_for_a_resume(tmp_path, capsys):
    path, out = tmp_path / "slider.py", tmp_path / "run"
    path.write_text(ENVIRONMENT)
    assert facts(capsys, "score", path, "(- 0 S2)", "--cases", 1, "--set", "mass=2")["raw"] == -4 + 10 / 16
    assert facts(capsys, "score", path, "0", "--cases", 1, "--set", "model.steps=3")["raw"] == 8
    assert "did you mean mass?" in run(capsys, "score", path, "0", "--set", "mas=2")[0]
    assert "mass must be a number" in run(capsys, "score", path, "0", "--set", "mass=heavy")[0]
    evoboard.evolve(evoboard.load_problem(path, mass=2, **{"model.steps": 1}), out=out, seed=1, **BRIEF)
    resumed = evoboard.evolve(path, out=out, resume=True, generations=3)
    assert resumed.problem.model_arguments == {"mass": 2, "steps": 1}
    assert "Worst case" in evoboard.report(out).html
    assert evoboard.score(resumed.problem, out, cases=3, port="virtual") == evoboard.score(
        resumed.problem, out, cases=3
    )


def test_a_class_an_object_and_a_name_are_the_same_problem():
    def score(source, **parameters):
        problem = evoboard.load_problem(source, steps=30, **parameters)
        return evoboard.score(problem, problem.sensors[2].name, cases=3).raw

    changed = gymnasium.make("Pendulum-v1")
    changed.unwrapped.g = 3.0
    assert score(PendulumEnv, g=3) == score(changed) == score("gym:Pendulum-v1", g="3") != score(PendulumEnv)
    assert evoboard.score(changed, "0", cases=1).steps == 200
    with pytest.raises(EvoboardError, match="'g' cannot be set on an environment that is made already"):
        score(changed, g=4)


class Forgetful(PendulumEnv, gymnasium.utils.EzPickle):
    """It is copied by its arguments, as MuJoCo's environments are."""

    def __init__(self):
        PendulumEnv.__init__(self)
        gymnasium.utils.EzPickle.__init__(self)


def test_a_change_that_a_copy_would_lose_is_kept():
    environment = Forgetful()
    environment.g = 3.0
    expected = evoboard.score(evoboard.load_problem(PendulumEnv, g=3, steps=30), "0", cases=2).raw
    with pytest.warns(evoboard.EvoboardWarning, match="a copy of the environment does not behave like it"):
        assert evoboard.score(evoboard.load_problem(environment, steps=30), "0", cases=2).raw == expected


@pytest.mark.parametrize(
    "system",
    [
        control.tf([1], [1, 0.4, 1, 0]),
        control.tf([1, 3], [2, 1]),
        control.c2d(control.ss(control.tf([2], [1, 3, 1])), 0.1),
        control.tf([[[1], [0.5]], [[0.2], [2]]], [[[1, 1], [3, 1]], [[2, 1], [1, 2]]]),
    ],
    ids=["integrating", "direct term", "discrete", "two by two"],
)
def test_a_linear_system_steps_as_python_control_says(system):
    problem = evoboard.load_problem(system, robust=False, steps=30, limits=(-1, 1))
    simulation = simulation_of(problem)
    assert simulation.plant
    program = "0.5" if system.issiso() else "(LIST2 0.5 0)"
    recording = simulation.record(evoboard.compile(problem, program).image, simulation.cases(0)[0], 100)
    for output in range(system.noutputs):
        expected = 0.5 * control.step_response(system[output, 0], np.arange(31) * problem.period).outputs
        assert recording.wires[1:, output] / 2**15 == pytest.approx(expected[1:], abs=1e-4)


def test_a_file_of_systems_says_which_is_the_plant_and_gets_a_baseline(tmp_path, capsys):
    path = tmp_path / "motor.py"
    path.write_text("import control\ns = control.tf('s')\nG = 4 / (s + 2) / (s + 9)\nK = 3 / s\n")
    assert "--set system=G|K" in run(capsys, "problems", path)[0]
    assert (
        "lowest value and then" in run(capsys, "problems", path, "--set", "system=G", "--set", "limits=3")[0]
    )
    problem = evoboard.load_problem(path, system="G", targets="0,5")
    assert [each.name for each in (*problem.sensors, *problem.actuators)] == ["Y0", "TARGET", "U0"]
    found = evoboard.baseline.baseline(problem, budget=300)
    assert found.cost < 0.2 * found.idle_cost


@pytest.mark.parametrize("version", [2, 3])
def test_an_fmu_follows_its_equations_and_takes_parameters(version, tmp_path):
    path = build_heater(tmp_path, version)
    problem = evoboard.load_problem(path, loss="2", robust=False)
    assert (problem.period, problem.steps, problem.targets) == (1, 60, (30, 70))
    simulation = simulation_of(problem)
    recording = simulation.record(evoboard.compile(problem, "40").image, simulation.cases(0)[0], 100)
    assert recording.wires[:, 0] / 2**15 == pytest.approx(40 - 20 * np.exp(-0.4 * np.arange(61)), abs=1e-4)
    with pytest.raises(EvoboardError, match="did you mean loss"):
        evoboard.load_problem(path, los=2)


def test_an_fmu_goes_from_evolve_to_the_virtual_board(tmp_path, capsys):
    path, out = build_heater(tmp_path, 2), tmp_path / "run"
    problem = evoboard.load_problem(path, loss=0.6, period=2)
    result = evoboard.evolve(problem, out=out, seed=1, start_from="baseline", **BRIEF)
    assert result.audit.passed
    assert result.test.cost / result.test.cases < 0.3 * evoboard.score(problem, "0", cases=1).cost
    scores = [
        facts(capsys, "score", path, out, "--set", "loss=0.6", "--set", "period=2", "--cases", 3, *where)[
            "cost"
        ]
        for where in ((), ("--port", "virtual"))
    ]
    assert scores[0] == scores[1]
    assert evoboard.evolve(path, out=out, resume=True, generations=3).generations == 3
    assert "Worst case" in evoboard.report(out).html


def test_a_file_that_is_no_fmu_is_refused(tmp_path):
    (tmp_path / "model.fmu").write_text("model Heater end Heater;")
    with pytest.raises(EvoboardError, match="is not an FMU"):
        evoboard.load_problem(tmp_path / "model.fmu")
