"""How much of the gap between model and machine each step closes, on a slider that the board simulates.

Each seed hides its own mass, friction, delay and motor lag on the virtual board; the model has no lag at all.
Every figure is a mean cost on the rig, over the same episodes, which nothing was tuned on.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from evoboard.baseline import baseline, tune
from evoboard.board.episodes import RigSession, open_rig
from evoboard.board.transport.connection import open_board
from evoboard.board.virtual import VirtualBoard
from evoboard.controller import Controller
from evoboard.reality.identify.identification import identify, record
from evoboard.reality.tune.tuning import evolve_on_machine
from evoboard.runs.evolution import evolve
from evoboard.runs.result import Result
from evoboard_sim.logs import LogScore, score_log
from evoboard_sim.problem import Problem
from evoboard_sim.problems import load_problem

SLIDER = Path(__file__).parent / "slider"
MODEL, RIG, TRUTH = SLIDER / "model.py", SLIDER / "rig.py", SLIDER / "truth.py"
HIDDEN = {"mass": (0.5, 1.5), "friction": (0.8, 3.2), "delay": (0.01, 0.04), "lag": (0.06, 0.12)}
EXCITATIONS = 4
PID_EVALUATIONS = 600
FIRST_TEST_EPISODE = 2**29
COLUMNS = ("PID", "nominal", "robust", "identified", "episodes", "true plant")


def evolved(problem: Problem[Any], seed: int, evaluations: int, workers: int) -> Result:
    """Every search starts from a PID tuned on the same model."""
    pid = baseline(problem, budget=PID_EVALUATIONS, seed=seed, workers=workers).controller
    return evolve(
        problem, seed=seed, evaluations=evaluations, workers=workers, seeds=[pid.program], test_cases=0
    )


def episode(session: RigSession, problem: Problem[Any], controller: Controller, seed: int) -> LogScore:
    session.clear_trip()
    return score_log(problem, session.run(controller, problem.steps, seed=seed).log)


def pid_tuned_on_rig(session: RigSession, problem: Problem[Any], seed: int, episodes: int) -> Controller:
    """CMA-ES from the gains that suit the robust model. A generation shares one start, which lowers noise."""
    starts = iter(range(seed * episodes, (seed + 1) * episodes))
    law = baseline(problem, workers=1).law

    def scorer(gains: Any) -> list[tuple[int, bool, float]]:
        start = next(starts)
        ranks = [episode(session, problem, law.controller(each), start).rank for each in gains]
        # Costs compare only within a generation, so the result is the best of the last.
        return [(-start, *rank) for rank in ranks]

    return tune(law, scorer, episodes, seed=seed, step=0.3, population=10).controller


def measure(
    seed: int, folder: Path, unfitted: dict[str, Result], options: argparse.Namespace
) -> dict[str, float]:
    rng, model = np.random.default_rng(seed), load_problem(MODEL)
    truth = {name: float(rng.uniform(*ends)) for name, ends in HIDDEN.items()}
    with VirtualBoard() as virtual, open_board(virtual.port) as board:
        (virtual.root / "truth.json").write_text(json.dumps(truth))
        machine = {"port": board, "rig": RIG, "seed": seed, "workers": options.workers}
        logs = record(model, out=folder, episodes=EXCITATIONS, **machine)
        fitted = identify(model, logs).problem
        identified = evolved(fitted, seed, options.evaluations, options.workers)
        front = [each.controller for each in identified.front]
        remaining = options.episodes - EXCITATIONS
        tuned = evolve_on_machine(fitted, episodes=remaining, start_from=front, out=folder, **machine)
        others = {
            **unfitted,
            "identified": identified,
            "episodes": tuned,
            "true plant": evolved(
                load_problem(TRUTH, **truth), seed, 2 * options.evaluations, options.workers
            ),
        }
        tests = range(FIRST_TEST_EPISODE, FIRST_TEST_EPISODE + options.tests)
        with open_rig(board, RIG) as session:
            controllers = {"PID": pid_tuned_on_rig(session, model, seed, options.episodes)}
            controllers |= {name: result.controller for name, result in others.items()}
            costs = {
                name: statistics.fmean(episode(session, model, controller, test).cost for test in tests)
                for name, controller in controllers.items()
            }
    return costs | {"trips": tuned.to_dict()["trips"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--episodes", type=int, default=100, help="on the rig, those of identify included")
    parser.add_argument("--evaluations", type=int, default=5000, help="per search; the yardstick gets twice")
    parser.add_argument("--tests", type=int, default=30, help="episodes that judge each controller")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    print(f"| Seed | {' | '.join(COLUMNS)} | nominal / true | gap closed | trips |\n|{'---|' * 10}")
    # These two know nothing of any seed's machine, so all seeds share them.
    unfitted = {
        name: evolved(load_problem(MODEL, robust=robust), 0, options.evaluations, options.workers)
        for name, robust in (("nominal", False), ("robust", True))
    }
    successes = 0
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        with tempfile.TemporaryDirectory() as folder:
            costs = measure(seed, Path(folder), unfitted, options)
        nominal, best = costs["nominal"], costs["true plant"]
        closed = (nominal - costs["episodes"]) / (nominal - best)
        successes += closed >= 0.8 and nominal >= 1.5 * best
        cells = " | ".join(f"{costs[name]:.4f}" for name in COLUMNS)
        print(f"| {seed} | {cells} | {nominal / best:.1f} | {closed:.0%} | {costs['trips']} |", flush=True)
    print(
        f"\nIn {successes} of {options.seeds} seeds the gap was 1.5 times or more, and 80% of it was closed."
    )


if __name__ == "__main__":
    main()
