"""Whole runs: repeatable, resumable, and never lost."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import evoboard
from evoboard import EvoboardError
from evoboard.runs.effort import least_effort, runs_needed
from evoboard.runs.judging.choice import smallest_as_good_as_best
from evoboard.seeds import TRAINING, stream
from evoboard_sim.evaluator import Scores
from evoboard_sim.problems import cart

QUICK = {"cases": 8, "validation_cases": 50, "test_cases": 50}
VARIETIES = [
    {"preset": "koza", "population": 100},
    {"population": 3000},
    {},
    {"islands": 3, "migration_interval": 2, "population": 30},
    {"selection": "lexicase", "survival": "children", "elitism": 2, "random_constants": (-1, 1), "tuning": 8},
    {
        "selection": "rank",
        "editing": 4,
        "decimation": 0.5,
        "adfs": (1,),
        "architecture": 0.1,
        "population": 30,
    },
]


def outcome(result):
    return {
        key: value for key, value in result.to_dict().items() if key not in ("seconds", "folder", "stopped")
    }


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("settings", VARIETIES)
def test_one_seed_one_result_for_any_workers_and_across_a_resume(settings, tmp_path):
    common = {"seed": 5, **QUICK, **settings}
    whole = evoboard.evolve("cart", generations=12, workers=1, out=tmp_path / "whole", **common)
    evoboard.evolve("cart", generations=6, workers=3, out=tmp_path / "parts", **common)
    resumed = evoboard.evolve("cart", generations=12, workers=2, out=tmp_path / "parts", resume=True)
    assert outcome(resumed) == outcome(whole)
    for name in ("statistics.csv", "best.evb"):
        assert files(tmp_path / "parts")[name] == files(tmp_path / "whole")[name]
    assert outcome(evoboard.evolve("cart", generations=12, **common | {"seed": 6})) != outcome(whole)


@pytest.mark.parametrize("islands", [1, 2])
def test_cases_double_on_a_noisy_problem_and_the_run_still_resumes(islands, tmp_path):
    problem = evoboard.load_problem("lizard", cases=16)
    common = {
        "seed": 4,
        "patience": 60,
        "population": 30,
        "racing": 64,
        "validation_cases": 0,
        "test_cases": 0,
    }
    common |= {"islands": islands, "migration_interval": 2}
    whole = evoboard.evolve(problem, generations=40, workers=1, **common)
    counts = [row["cases"] for row in whole.statistics]
    assert counts == sorted(counts) and counts[0] < counts[-1] <= 8 * counts[0]
    # Heats decide who is scored, never what the score is.
    best = whole.best
    assert best.training == evoboard.score(problem, best.controller, cases=best.training.cases, seed=4)
    evoboard.evolve(problem, generations=30, workers=2, out=tmp_path, **common)
    assert outcome(evoboard.evolve(problem, generations=40, out=tmp_path, resume=True)) == outcome(whole)
    fixed = evoboard.evolve(problem, generations=40, cases=20, **common)
    assert {row["cases"] for row in fixed.statistics} == {20}


def test_a_solution_must_hold_on_further_cases():
    exact = "(* X (+ 1 (* X (+ 1 (* X (+ 1 X))))))"
    # A spike at one point that the first 64 cases miss, and the next ones do not.
    problem, rng = evoboard.load_problem("quartic"), np.random.default_rng(stream(1, TRAINING))
    points = [problem.sense(problem.start(rng, case))[0] for case in range(65)]
    flawed = f"(+ {exact} (IFLTE (ABS (- X {points[64]:.5f})) 0.0001 5 0))"
    runs = [evoboard.evolve("quartic", seed=1, seeds=(text,), generations=1) for text in (exact, flawed)]
    assert [(run.solved, run.front[-1].training.cases) for run in runs] == [(True, 64), (False, 128)]


def test_racing_simulates_less():
    raced, full = (
        evoboard.evolve("cart", seed=1, cases=256, generations=6, test_cases=0, racing=racing)
        for racing in (128, None)
    )
    assert raced.node_steps / raced.evaluations < 0.7 * full.node_steps / full.evaluations


def test_a_gain_is_judged_against_the_score_not_an_offset_in_the_cost():
    costs = np.array([[1010.0] * 4, [1000.0] * 4])
    counts = np.zeros(2, np.int64)
    for raw, chosen in ((100_000, 0), (100, 1)):
        scores = Scores(
            costs.sum(axis=1) + 400_000, np.full(2, 4.0 * raw), counts, counts, counts, costs + 100_000
        )
        assert smallest_as_good_as_best(scores) == chosen


def test_koza_preset_counts_and_statistics(tmp_path):
    result = evoboard.evolve("cart", preset="koza", seed=1, generations=6, out=tmp_path)
    rows = list(csv.DictReader((tmp_path / "statistics.csv").open()))
    assert [int(row["evaluations"]) for row in rows] == [500, 1000, 1500, 2000, 2500, 3000]
    assert float(rows[0]["variety"]) == 1 > float(rows[-1]["variety"])
    assert all(0 < float(row["distinct_costs"]) < float(row["distinct"]) for row in rows)
    assert result.best.training.cost == min(float(row["best_cost"]) for row in rows)
    assert sum(int(pair.split(":")[1]) for pair in rows[-1]["hits_histogram"].split()[1:]) == 500
    assert evoboard.score("cart", tmp_path, seed=1) == result.best.training


def test_the_result_is_chosen_from_a_front_and_tested_beside_the_reference(tmp_path):
    result = evoboard.evolve("cart", seed=2, evaluations=4000, out=tmp_path)
    sizes, costs = zip(
        *((len(each.controller.image), each.training.cost) for each in result.front), strict=True
    )
    assert list(sizes) == sorted(set(sizes)) and list(costs) == sorted(set(costs), reverse=True)
    assert result.evaluations == 4000 and result.best in result.front
    assert result.test.cases == result.reference.cases == 2000 and result.test != result.best.validation
    assert result.test.cost < 1.15 * result.reference.cost
    assert len(list((tmp_path / "front").iterdir())) == len(sizes)


def test_a_timed_run_records_the_count_that_replays_it():
    timed = evoboard.evolve("cart", seed=3, seconds=0.2, **QUICK)
    replay = evoboard.evolve("cart", seed=3, evaluations=timed.evaluations, **QUICK)
    assert timed.stopped == "seconds" and replay.front == timed.front


def test_a_seeded_program_is_in_generation_0():
    result = evoboard.evolve("ant", seeds=[evoboard.load_problem("ant").reference], generations=1, seed=0)
    assert result.solved and result.best.training.hits == 89


def test_a_seeded_program_returns_at_every_other_restart():
    solution = evoboard.load_problem("ant").reference
    problem = evoboard.load_problem("ant", steps=400)
    run = evoboard.evolve(problem, seed=1, seeds=(solution,), restart_after=1, generations=16)
    firsts = {row["restarts"]: row["best_hits"] for row in reversed(run.statistics)}
    assert [firsts[start] >= 79 for start in range(4)] == [True, False, True, False]


def test_ctrl_c_keeps_the_best_so_far_and_the_run_resumes(tmp_path):
    def interrupt(progress):
        if progress.generations == 5:
            raise KeyboardInterrupt

    common = {"seed": 4, "generations": 9, **QUICK}
    stopped = evoboard.evolve("cart", out=tmp_path, progress=interrupt, **common)
    assert stopped.stopped == "interrupted" and evoboard.load_controller(tmp_path) == stopped.controller
    assert outcome(evoboard.evolve("cart", out=tmp_path, resume=True)) == outcome(
        evoboard.evolve("cart", **common)
    )


def test_a_run_killed_again_and_again_ends_like_an_unbroken_one(tmp_path):
    script = (
        "import sys, evoboard.runs.evolution as runs, evoboard.runs.store.checkpointed as store;"
        "store.CHECKPOINT_SECONDS = 0; store.MOST_TIME_SAVING = 9;"
        "runs.evolve('ant', preset='koza', seed=8, out=sys.argv[1], resume=True)"
    )
    killed, statistics = tmp_path / "killed", tmp_path / "killed" / "statistics.csv"
    for rows in (2, 9, 20):
        with subprocess.Popen([sys.executable, "-c", script, killed]) as process:
            while not (statistics.exists() and statistics.read_text().count("\n") >= rows):
                assert process.poll() is None
                time.sleep(0.002)
            os.kill(process.pid, signal.SIGKILL)
    resumed = evoboard.evolve("ant", out=killed, resume=True)
    assert outcome(resumed) == outcome(evoboard.evolve("ant", preset="koza", seed=8, out=tmp_path / "whole"))
    assert statistics.read_bytes() == (tmp_path / "whole" / "statistics.csv").read_bytes()


def test_what_stops_a_resume_is_named_and_nothing_is_overwritten(tmp_path):
    problem, out = tmp_path / "mine.py", tmp_path / "run"
    source = Path(cart.__file__).read_text()
    problem.write_text(source)
    evoboard.evolve(problem, seed=1, generations=2, out=out, **QUICK)

    def refused(message, target=problem, **arguments):
        before = files(out)
        with pytest.raises(EvoboardError, match=message):
            evoboard.evolve(target, out=out, **{"resume": True, "generations": 3} | arguments)
        assert files(out) == before

    refused("already holds a run", resume=False)
    refused("began with seed 1, not 2", seed=2)
    refused("began with population", population=7)
    refused("'populaton' is not a setting; did you mean population", populaton=7)
    refused("began with mass 2.0, not 3.0", evoboard.load_problem(problem, mass=3))
    refused("began with problem mine.py, not ant", "ant")
    problem.write_text(source.replace("state.x += PERIOD", "state.x += 2 * PERIOD"))
    refused("code or data changed")
    problem.write_text("# A comment changes nothing.\n" + source)
    intact = (out / "checkpoint.npz").read_bytes()
    middle = len(intact) // 2
    for damaged in (
        b"",
        intact[:middle],
        intact[:middle] + bytes([intact[middle] ^ 255] * 300) + intact[middle + 300 :],
    ):
        (out / "checkpoint.npz").write_bytes(damaged)
        refused("checkpoint.npz: it is damaged")
    (out / "checkpoint.npz").write_bytes(intact)
    assert evoboard.evolve(problem, out=out, resume=True, generations=3).generations == 3
    assert json.loads((out / "result.json").read_text())["generations"] == 3


def test_effort_follows_kozas_worked_example():
    assert runs_needed(np.array([1 / 150, 4 / 150, 0.28, 0.49, 0.9, 0.99, 1])).tolist() == [
        689,
        171,
        15,
        7,
        2,
        1,
        1,
    ]
    solved_at = np.repeat([25_500, 35_000, 50_500, np.inf], [28, 21, 10, 41])
    assert least_effort(solved_at) == 245_000


def test_effort_agrees_with_single_runs():
    problem = evoboard.load_problem("mux", inputs=6)
    measured = evoboard.effort(problem, 4, seed=10, baseline=500)
    singles = [evoboard.evolve(problem, seed=seed, polish=0).evaluations for seed in range(10, 14)]
    assert [point.evaluations for point in measured.curve] == sorted(set(singles))
    assert measured.solved == 4 and measured.interval[0] <= measured.effort <= measured.interval[1]
    assert (measured.random_search.programs, measured.random_search.effort) == (500, None)


def test_a_run_that_is_scored_without_its_parameters_says_so(tmp_path, recwarn):
    evoboard.evolve(evoboard.load_problem("cart", mass=3), evaluations=200, out=tmp_path / "run", workers=1)
    evoboard.score(evoboard.load_problem("cart", mass=4), tmp_path / "run")
    assert not [each for each in recwarn if "--set" in str(each.message)]
    with pytest.warns(evoboard.EvoboardWarning, match="was evolved with mass=3"):
        evoboard.score("cart", tmp_path / "run")
