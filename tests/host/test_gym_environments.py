"""The user's own environments: their period, their numbered actions, and edits to them."""

import dataclasses
import json
import math
import re
import runpy
import subprocess

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import evoboard
from commands import facts, run
from evoboard import EvoboardError
from tanks import BRIEF

SOURCE = """
import random
import gymnasium
import numpy as np

class Drift(gymnasium.Env):
    dt = 0.05
    observation_space = gymnasium.spaces.Box(-9, 9, (1,))
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        print("reset")
        self.x = self.np_random.uniform(-1, 1, 1)
        return self.x, {}

    def step(self, action):
        self.x = self.x + self.dt * action
        return self.x, -abs(self.x[0]), False, False, {}

gymnasium.register("Drift-v0", "drifting:Drift", max_episode_steps=10)
"""
DRIFT = "gym:drifting:Drift-v0"


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "drifting.py").write_text(SOURCE)
    return tmp_path / "drifting.py"


def problem_with(monkeypatch, wrap=lambda environment: environment, **attributes):
    usual = {"observation_space": Box(-9, 9, (1,)), "action_space": Box(-1, 1, (1,))}
    cls = type("Mine", (gymnasium.Env,), usual | attributes)
    spec = gymnasium.envs.registration.EnvSpec("Mine-v0", lambda: wrap(cls()))
    monkeypatch.setitem(gymnasium.registry, "Mine-v0", spec)
    return evoboard.load_problem("gym:Mine-v0"), cls()


@pytest.mark.parametrize(
    ("attributes", "period"),
    [
        ({"dt": np.float32(0.1), "metadata": {"render_fps": 30}}, 0.1),
        ({"reset": lambda self, **_: (setattr(self, "dt", 0.2), {})}, 0.2),
        ({"tau": 0.02, "metadata": {"render_fps": 50}}, 0.02),
        ({"tau": 5.0, "metadata": {"render_fps": 30}}, 1),
        ({"time_step": 3}, 1),
        ({"dt": 0.01, "wrap": lambda inner: gymnasium.wrappers.MaxAndSkipObservation(inner, 4)}, 0.04),
        ({"dt": 0.01, "wrap": type("Slow", (gymnasium.Wrapper,), {"dt": 0.5})}, 0.5),
    ],
)
def test_the_period_is_the_environments_step(attributes, period, monkeypatch):
    assert problem_with(monkeypatch, **attributes)[0].period == period


@pytest.mark.parametrize(
    ("name", "twin"),
    [("CartPole-v1", "cartpole"), ("Acrobot-v1", "acrobot"), ("MountainCar-v0", "mountain-car")],
)
def test_a_twin_keeps_its_interface(name, twin):
    assert evoboard.load_problem(f"gym:{name}").interface == evoboard.load_problem(twin).interface


def test_filters_count_in_seconds_and_what_was_made_without_a_period_runs_as_before(module, capsys):
    law, unstated = "(- 0 (INTEGRAL S0))", evoboard.load_problem(DRIFT, period=1)
    policy = evoboard.policy(evoboard.compile(DRIFT, law), gymnasium.make("Drift-v0"))
    assert [policy([1.0]) for _ in range(10)][-1] == pytest.approx(-0.5, abs=1e-3)
    evoboard.compile(unstated, law).save("old.evb")
    assert evoboard.score(DRIFT, "old.evb") == evoboard.score(unstated, law) != evoboard.score(DRIFT, law)
    assert "--set period=1" in run(capsys, "evolve", DRIFT, "--start-from", "old.evb")[0]

    began = evoboard.evolve(unstated, out="run", seeds=[law], **BRIEF)
    plan = json.loads((module.parent / "run/run.json").read_text())
    del plan["parameters"]["period"], plan["provenance"]
    (module.parent / "run/run.json").write_text(json.dumps(plan | {"version": 1, "digest": ""}))
    assert evoboard.evolve(DRIFT, out="run", resume=True).front == began.front


def test_an_edited_environment_is_fresh_and_stops_a_resume(module, capsys):
    before = evoboard.load_problem(DRIFT)
    score = evoboard.evolve(before, out="run", **BRIEF) and evoboard.score(before, "S0")
    assert facts(capsys, "evolve", DRIFT, "--out", "run", "--resume")["generations"] == 2
    module.write_text(SOURCE.replace("-abs(", "-2 * abs("))
    assert evoboard.score(DRIFT, "S0").raw == pytest.approx(2 * score.raw)
    assert evoboard.score(before, "S0") == score
    with pytest.raises(EvoboardError, match=r"code or data changed.*drifting"):
        evoboard.evolve(DRIFT, out="run", resume=True)


def test_an_environment_that_ignores_its_seed_still_resumes(module):
    module.write_text(SOURCE.replace("-abs(self.x[0])", "random.random()"))
    evoboard.evolve(DRIFT, out="run", **BRIEF)
    assert evoboard.evolve(DRIFT, out="run", resume=True, generations=3).generations == 3


@pytest.mark.parametrize("space", [Discrete(2), Discrete(2, start=5), Discrete(3, start=-1), Discrete(7)])
def test_the_formula_and_both_exports_give_the_policys_action(space, monkeypatch, tmp_path):
    problem, environment = problem_with(monkeypatch, action_space=space)
    evoboard.compile(problem, "S0").save(tmp_path / "law.evb")
    controller = evoboard.load_controller(tmp_path / "law.evb")
    readings = [step / 16 for step in range(-24, 25)]
    actions = [evoboard.policy(controller, environment)([each]) for each in readings]
    assert len(set(actions)) == space.n

    text = evoboard.formula("S0", controller.interface)
    python = re.sub(r"if (.*) then (.*) else", r"\2 if \1 else", text.removeprefix("A0 = "))
    assert [eval(python, {"S0": each, "floor": math.floor, "clip": np.clip}) for each in readings] == actions
    assert evoboard.compile(problem, text).image == controller.image

    for name in ("law.py", "law.h"):
        evoboard.export_controller(controller, tmp_path / name)
    assert repr(list(map(runpy.run_path(tmp_path / "law.py")["step"], readings))) == repr(actions)
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "law.h"\nlaw_state state;\n'
        "int main(void) { for (int at = -24; at < 25; at++)"
        '{ double in = at / 16.0, out; law_step(&state, &in, &out); printf("%g ", out); }'
        "return !law_self_test(); }"
    )
    subprocess.run(
        ["gcc", "-Wall", "-Wconversion", "-Werror", "main.c", "-o", "main"], cwd=tmp_path, check=True
    )
    assert list(map(int, subprocess.check_output([tmp_path / "main"]).split())) == actions


def test_a_twins_controller_gives_the_action_once_the_environment_is_named():
    own = evoboard.compile("acrobot", "SPIN2")
    named = evoboard.load_controller(own, "gym:Acrobot-v1")
    assert "if SPIN2 > 0 then 1 else -1" in evoboard.formula(own.program, own.interface)
    assert "if SPIN2 > 0 then 2 else 0" in evoboard.formula(named.program, named.interface)
    assert dataclasses.replace(named, interface=own.interface) == own


def test_a_module_in_the_current_folder_is_found_and_blamed(tmp_path, monkeypatch):
    (tmp_path / "nearby.py").write_text(
        "import gymnasium\n"
        "from gymnasium.envs.classic_control import PendulumEnv\n"
        "class Broken(PendulumEnv):\n"
        "    def step(self, action): return 1 / 0\n"
        "gymnasium.register('Broken-v0', entry_point=Broken)\n"
    )
    monkeypatch.chdir(tmp_path)
    with pytest.raises(evoboard.EvoboardError, match=r"nearby.py, line 4: ZeroDivisionError"):
        evoboard.score("gym:nearby:Broken-v0", "S0", cases=1)
