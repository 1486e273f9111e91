"""How well the default search does. It was tuned on seeds below 1,000; these runs start from 10,000."""

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import evoboard
import generated_maps
from capped_search import FIRST_SEED, UNSEEN
from evoboard.runs.effort import Effort


def describe(measured: Effort) -> str:
    return (
        f"{measured.solved} of {measured.runs} solved, effort {measured.effort:,} "
        f"(95% interval {measured.interval[0]:,} to {measured.interval[1]:,}), "
        f"{measured.evaluations // measured.solved:,} evaluations per solution; "
        f"with those bred and dropped, effort {measured.bred_effort:,} "
        f"({measured.bred_interval[0]:,} to {measured.bred_interval[1]:,}), "
        f"{measured.bred // measured.solved:,} per solution"
    )


def medians(runs: Sequence[evoboard.Result]) -> str:
    return (
        f"median {median(run.best.size for run in runs)} nodes, "
        f"{median(run.evaluations for run in runs):,.0f} evaluations "
        f"and {median(run.seconds for run in runs):.1f} s"
    )


def santa_fe() -> str:
    return describe(evoboard.effort("ant", 400, seed=FIRST_SEED, baseline=0))


def santa_fe_koza() -> str:
    measured = evoboard.effort("ant", 400, preset="koza", seed=FIRST_SEED)
    curve = {
        generation: max(
            (p.success for p in measured.curve if p.evaluations <= 500 * (generation + 1)), default=0
        )
        for generation in (14, 50)
    }
    return f"{describe(measured)}; solved by generation: {curve}; {measured.random_search}"


def los_altos() -> str:
    problem = evoboard.load_problem("ant", trail="los-altos")
    runs = [evoboard.evolve(problem, seed=FIRST_SEED + run) for run in range(10)]
    return f"157 pellets in {sum(run.solved for run in runs)} of 10; {medians(runs)}"


def cart() -> str:
    def mean_time(program: str) -> float:
        return evoboard.score("cart", program, cases=10_000, seed=UNSEEN).raw / 10_000

    optimal = mean_time(str(evoboard.load_problem("cart").reference))
    runs = [evoboard.evolve("cart", seed=FIRST_SEED + run) for run in range(20)]
    ratios = [mean_time(run.controller.program) / optimal for run in runs]
    return (
        f"{sum(ratio <= 1.01 for ratio in ratios)} of 20 "
        f"within 1% of the optimal {optimal:.3f} s or better; "
        f"ratios {min(ratios):.3f} to {max(ratios):.3f}; {medians(runs)}"
    )


def wall() -> str:
    runs = [evoboard.evolve("wall", seed=FIRST_SEED + run) for run in range(20)]
    return f"56 tiles in {sum(run.solved for run in runs)} of 20; {medians(runs)}"


def generated(name: str, maps: int, runs: int, **settings: Any) -> str:
    """On maps that the problem's reference controller solves."""
    with tempfile.TemporaryDirectory() as folder:
        problems = itertools.islice(generated_maps.solvable(name, FIRST_SEED, Path(folder)), maps)
        efforts = [
            evoboard.effort(problem, runs, seed=FIRST_SEED + 100 * number, baseline=0, **settings)
            for number, problem in enumerate(problems)
        ]
    solved = sum(each.solved for each in efforts)
    return (
        f"{solved} of {maps * runs} solved; per solution "
        f"{sum(each.evaluations for each in efforts) // max(solved, 1):,} simulated, "
        f"{sum(each.bred for each in efforts) // max(solved, 1):,} bred"
    )


MEASUREMENTS: dict[str, Callable[[], str]] = {
    "santa-fe": santa_fe,
    "santa-fe-koza": santa_fe_koza,
    "los-altos": los_altos,
    "cart": cart,
    "wall": wall,
    "trails": lambda: generated("ant", 8, 10),
    "trails-no-library": lambda: generated("ant", 8, 10, library=0),
    "trails-koza": lambda: generated("ant", 8, 16, preset="koza"),
    "rooms": lambda: generated("wall", 6, 4),
    "rooms-koza": lambda: generated("wall", 6, 4, preset="koza"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"some of {', '.join(MEASUREMENTS)}")
    for name in parser.parse_args().only or MEASUREMENTS:
        start = time.monotonic()
        print(f"{name}: {MEASUREMENTS[name]()} [{time.monotonic() - start:.0f} s]", flush=True)


if __name__ == "__main__":
    main()
