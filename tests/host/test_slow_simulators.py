"""A plant that is not compiled gets a search that counts every step, and can be taught by a function."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import evoboard
from commands import facts
from evoboard import EvoboardError
from evoboard.frugal.commands import Commands
from evoboard.frugal.heats import next_to_run
from evoboard.frugal.lineage import BOLD, CAREFUL, SEARCHING, Idling, Lineage
from evoboard.frugal.tuner import MirroredTuner, weights_by_rank
from evoboard.runs.store.simulated import SimulationFolder
from evoboard.seeds import TEST, stream
from evoboard.trees.language import Language
from evoboard_sim.evaluator import Images
from evoboard_sim.simulation import simulation_of

STEPS = 12


class Perch(gymnasium.Env):
    """It falls ever faster unless it is pushed back. Each step leaves a mark in a file."""

    observation_space = Box(-np.inf, np.inf, (2,))
    action_space = Box(-1, 1, (1,))

    def __init__(self, marks=None):
        self.marks = marks

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.lean = self.np_random.uniform(0.1, 0.3) * self.np_random.choice([-1, 1])
        return self.readings(), {}

    def readings(self):
        return np.float32([self.lean, self.np_random.normal()])

    def step(self, action):
        if self.marks:
            with self.marks.open("a") as file:
                file.write(".")
        self.lean = 1.3 * self.lean + self.push(action)
        return self.readings(), 1 - abs(self.lean), abs(self.lean) > 1, False, {}

    def push(self, action):
        return action[0]


class Clicks(Perch):
    """Its actions are in no order, so no single sum can choose well."""

    action_space = Discrete(3, start=1)

    def push(self, action):
        return {1: 0.0, 2: 0.15, 3: -0.15}[action]


class Costly(Perch):
    """Every step costs something, and falling costs the same whenever it happens."""

    def step(self, action):
        readings, _, has_fallen, *rest = super().step(action)
        return readings, -100.0 if has_fallen else -0.5 - abs(self.lean), has_fallen, *rest

    def push(self, action):
        return 0.3 * action[0]


def test_a_law_does_not_learn_to_fall_sooner_to_save_the_cost_of_its_steps():
    problem = evoboard.load_problem(Costly, steps=40)
    result = evoboard.evolve(problem, env_steps=20_000, seed=1, workers=1, test_cases=20)
    assert result.test.steps == 20 * 40


def test_a_fall_that_saves_the_cost_of_steps_is_not_taken_for_a_goal():
    audit = evoboard.audit(evoboard.load_problem(Costly, steps=40), "0", workers=1)
    assert "runaway" in audit.faults


def test_a_baseline_that_takes_the_whole_budget_is_refused():
    problem = evoboard.load_problem(Perch, steps=STEPS)
    with pytest.raises(EvoboardError, match="leaves none for the search; give --env-steps"):
        evoboard.evolve(problem, env_steps=800, start_from="baseline", workers=1)


class Echo(Perch):
    """The best action is the product of its readings, which no linear law comes near."""

    def readings(self):
        self.seen = np.float32(self.np_random.uniform(-1, 1, 2))
        return self.seen

    def step(self, action):
        miss = action[0] - self.best(*self.seen)
        return self.readings(), -(miss**2), False, False, {}

    def best(self, a, b):
        return a * b


def test_a_linear_law_that_stalls_gains_the_products_of_its_readings():
    problem = evoboard.load_problem(Echo, steps=STEPS)
    result = evoboard.evolve(problem, env_steps=20_000, seed=1, workers=1, test_cases=0)
    for readings in ((0.8, 0.7), (-0.8, 0.7), (-0.5, -0.9)):
        assert result.controller(*readings) == pytest.approx(np.prod(readings), abs=0.2)


def test_a_student_can_multiply_readings_that_have_no_bounds():
    def teacher(a, b):
        return 0.5 * a * a - 0.4 * a * b

    environment = type("Taught", (Echo,), {"best": staticmethod(teacher)})
    problem = evoboard.load_problem(environment, steps=STEPS)
    result = evoboard.distil(problem, teacher, env_steps=3000, generations=1, seed=1, workers=1, test_cases=0)
    for readings in ((0.8, 0.7), (-0.8, 0.7), (-0.5, -0.9)):
        assert result.controller(*readings) == pytest.approx(teacher(*readings), abs=0.01)


@pytest.mark.parametrize("pace", [BOLD, SEARCHING, CAREFUL])
def test_mirrored_pairs_find_the_least_cost_through_noise(pace):
    rng, best = np.random.default_rng(0), np.array([2.0, -1.0, 0.0, 0.5, 1.0, -3.0])
    tuner = MirroredTuner(np.arange(6) % 3, pace, pace.first_step, np.array([]), rng)
    for _ in range(200):
        distances = np.linalg.norm(tuner.ask() - best, axis=1)
        tuner.tell(weights_by_rank(distances + rng.normal(0, 0.02, len(distances))))
    assert tuner.centre == pytest.approx(best, abs=0.25)


def test_on_a_plateau_the_tuner_stays_and_looks_further():
    tuner = MirroredTuner(np.arange(3), SEARCHING, 0.1, np.array([]), np.random.default_rng(0))
    for _ in range(30):
        tuner.tell(weights_by_rank(np.zeros(len(tuner.ask()))))
    assert (tuner.centre.tolist(), tuner.step) == ([0, 0, 0], SEARCHING.longest_step)


def test_with_steps_to_spare_three_lineages_get_a_heat_and_the_best_goes_on():
    lineage, finished = Lineage.of("", 0, Idling(ends_early=True, wage=1.0)), []
    for steps, record in ((4000, 5.0), (8000, 2.0), (12_000, 7.0)):
        assert not lineage.formula
        tuned = replace(lineage, formula=f"(* {record} S0)", record=record)
        assert next_to_run(tuned, finished, steps - 2000, 30_000, STEPS) == tuned
        assert next_to_run(tuned, finished, steps, 20_000, STEPS) == tuned
        lineage = next_to_run(tuned, finished, steps, 30_000, STEPS)
    assert (lineage.formula, lineage.born_at) == ("(* 2.0 S0)", 8000)
    assert next_to_run(lineage, finished, 20_000, 30_000, STEPS) == lineage


def test_every_step_but_the_tests_counts_against_the_budget(tmp_path):
    marks = tmp_path / "marks"
    problem = evoboard.load_problem(Perch, marks=marks, steps=STEPS)
    result = evoboard.evolve(problem, env_steps=6000, seed=1, workers=1, test_cases=20, out=tmp_path / "run")
    assert result.stopped == "env_steps"
    assert 5000 < result.env_steps == marks.stat().st_size - result.test.steps <= 6000
    assert result.test.raw > 0.97 * 20 * STEPS
    assert (result.baseline, result.audit.verdict, result.controller.verdict) == (None, "not run", None)
    assert not result.audit.passed


def test_a_resumed_search_equals_an_unbroken_one_on_any_number_of_workers(tmp_path):
    problem = evoboard.load_problem(Perch, steps=STEPS)
    options = {"env_steps": 6000, "seed": 2, "test_cases": 0}
    evoboard.evolve(problem, out=tmp_path, generations=3, workers=2, **options)
    resumed = evoboard.evolve(problem, out=tmp_path, resume=True, generations=6, workers=1)
    unbroken = evoboard.evolve(problem, generations=6, workers=1, **options)
    assert (resumed.front, resumed.env_steps) == (unbroken.front, unbroken.env_steps)


def test_numbered_actions_get_a_score_each_within_the_bytes():
    problem = evoboard.load_problem(Clicks, steps=STEPS)
    result = evoboard.evolve(problem, env_steps=12_000, max_bytes=90, seed=1, workers=1, test_cases=20)
    assert [result.controller(lean, 0.0) for lean in (-0.3, 0.3)] == [2, 3]
    assert len(result.controller.image) <= 90


@pytest.mark.parametrize("count", [3, 4, 7])
def test_the_highest_score_wins_and_its_formula_can_be_tuned_again(count):
    environment = type("Many", (Clicks,), {"action_space": Discrete(count, start=1)})
    problem = evoboard.load_problem(environment)
    scoring = Commands(Language.of(problem), are_scores=True)
    gains = np.random.default_rng(count).normal(size=(count - 1, 2)).round(2)
    sums = f"(LIST{count - 1} {' '.join(f'(+ (* {a} S0) (* {b} S1))' for a, b in gains)})"
    controller = evoboard.compile(problem, scoring.formula(scoring.read(sums)))
    for readings in np.random.default_rng(0).normal(size=(40, 2)):
        assert controller(*readings) == 1 + np.argmax([0, *gains @ readings])
    commands, again = Commands.of(scoring.language, controller.program)
    assert (commands, commands.read(again).text()) == (scoring, scoring.read(sums).text())


def test_a_budget_of_too_few_cases_is_refused():
    with pytest.raises(EvoboardError, match="give --env-steps 720 or more"):
        evoboard.evolve(evoboard.load_problem(Perch, steps=STEPS), env_steps=100)


def test_a_teacher_of_numbered_actions_is_asked_where_the_student_goes():
    cases = []

    class Teacher:
        def reset(self):
            cases.append([])

        def __call__(self, lean, noise):
            cases[-1].append(lean)
            return 1 if abs(lean) < 0.06 else 2 + (lean > 0)

    problem = evoboard.load_problem(Clicks, steps=STEPS)
    result = evoboard.distil(
        problem, Teacher(), env_steps=6000, generations=1, seed=1, workers=1, test_cases=0
    )
    assert [result.controller(lean, 0.0) for lean in (-0.15, 0.02, 0.15)] == [2, 1, 3]
    assert len(cases) > 60
    assert result.env_steps > sum(map(len, cases))


def test_a_teacher_file_is_distilled_for_a_compiled_plant_and_the_run_resumes(tmp_path, capsys):
    teacher, out = tmp_path / "pilot.py", tmp_path / "run"
    teacher.write_text("def pilot(readings):\n    x, v = readings\n    return 1 if -x > v * abs(v) else -1\n")
    found = facts(
        capsys, "distil", "cart", "--teacher", teacher, "--out", out, "--seed", 1, "--evaluations", 20
    )
    students = SimulationFolder(out).read_plan().settings["seeds"]
    teachers_cost = evoboard.score("cart", "-X - V * abs(V)").cost
    assert evoboard.score("cart", students[0]).cost == pytest.approx(teachers_cost, rel=0.03)
    assert found["distilled"]["student"]["cases"] == found["distilled"]["teacher"]["cases"] == 100
    unseen = simulation_of(cart := evoboard.load_problem("cart")).cases(
        stream(1, TEST), found["test"]["cases"]
    )
    images = Images.of([evoboard.compile(cart, each).image for each in ("-X - V * abs(V)", found["program"])])
    costs = [found["distilled"][each]["cost"] for each in ("teacher", "student")]
    assert costs == pytest.approx(simulation_of(cart).evaluate(images, unseen[:100]).cost, rel=1e-3)
    assert SimulationFolder(out).read_result()["distilled"] == found["distilled"]
    assert facts(capsys, "evolve", "cart", "--out", out, "--resume")["program"] == found["program"]


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (None, "", "cannot read"),
        ("def a(x): pass\ndef b(x): pass", "", "no function named teacher; choose one, as in"),
        ("def pilot(x): pass", ":pilto", "did you mean pilot"),
        ("def teacher(a, b, c): pass", "", "as one array, or as 2 arguments: S0, S1"),
        ("def teacher(x):\n    return x[5]", "", "pilot.py, line 2: IndexError"),
        ("def teacher(x): return x", "", "it must return the action's number"),
        ("def teacher(x): pass", "", "returned None"),
        ("def teacher(x): return float('nan')", "", "it must return finite numbers"),
        ("def teacher(x): return 0", "", "an action's number, from 1 to 3"),
    ],
)
def test_a_bad_teacher_is_named_and_leaves_no_folder(text, name, message, tmp_path):
    path = tmp_path / "pilot.py"
    if text:
        path.write_text(text)
    with pytest.raises(EvoboardError, match=message):
        evoboard.distil(evoboard.load_problem(Clicks, steps=STEPS), f"{path}{name}", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
