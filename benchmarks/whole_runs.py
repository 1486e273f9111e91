"""Whole runs, breeding included, by the clock on the wall. Run it on an idle machine."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean, median

import deap_peer
import evoboard
from evaluation import peer_for

SEED = 10_000
DEAP_SOLUTIONS = 20


def koza(name: str) -> Iterator[str]:
    """500 x 51 under both. Runs bloat differently, so node-steps per second are compared too."""
    problem = evoboard.load_problem(name)
    start = time.perf_counter()
    _, deap_work = deap_peer.koza_run(peer_for(problem, SEED), SEED)
    deap_seconds = time.perf_counter() - start
    yield f"{name}: DEAP {deap_seconds:.1f} s, {deap_work / 1e9:.2f} G node-steps"
    evoboard.evolve(problem, preset="koza", generations=2)
    for workers in (1, 2):
        seconds, searching, work = [], [], []
        for seed in range(SEED, SEED + 20):
            start = time.perf_counter()
            result = evoboard.evolve(problem, preset="koza", seed=seed, workers=workers, test_cases=0)
            if result.generations == 51:
                seconds.append(time.perf_counter() - start)
                searching.append(result.seconds)
                work.append(result.node_steps)
        yield (
            f"  Evoboard on {workers}: mean of {len(seconds)} full runs {mean(seconds):.3f} s, "
            f"{mean(work) / 1e9:.2f} G node-steps; {deap_seconds / mean(seconds):.0f} times by time, "
            f"{sum(work) / sum(seconds) / (deap_work / deap_seconds):.0f} by node-steps; "
            f"the search alone {mean(searching):.3f} s, {deap_seconds / mean(searching):.0f} times"
        )


def two_workers() -> Iterator[str]:
    """The same searches on one worker and on two, without their set-up."""
    for name, settings in (
        ("cart", {"preset": "koza", "population": 5000, "generations": 20}),
        ("truck", {"preset": "koza", "population": 500, "generations": 10}),
        ("ant", {"preset": "koza", "population": 5000, "generations": 20}),
        ("cart", {"evaluations": 20_000}),
        ("truck", {"evaluations": 5000}),
    ):
        search = partial(evoboard.evolve, name, **settings)
        search()
        one, two = (
            sum(search(seed=seed, workers=workers).seconds for seed in range(SEED, SEED + 3))
            for workers in (1, 2)
        )
        yield f"{name}, {settings}: {one / 3:.2f} s on one, {one / two:.2f} times as fast on two"


def first_solution() -> Iterator[str]:
    """Santa Fe: DEAP's example settings, restarted until solved, against the default search."""
    ant = evoboard.load_problem("ant")
    peer, solved, start = deap_peer.Ant(ant), 0, time.perf_counter()
    for runs in itertools.count(1):
        solved += deap_peer.example_run(peer, SEED + runs)[0] == 0
        if solved == DEAP_SOLUTIONS:
            break
    deap_seconds = (time.perf_counter() - start) / solved
    evoboard.evolve(ant, generations=3)
    start = time.perf_counter()
    ours = mean(evoboard.evolve(ant, seed=SEED + run, polish=0, workers=1).seconds for run in range(100))
    call = (time.perf_counter() - start) / 100
    yield f"DEAP solved {solved} of {runs}: {deap_seconds:.1f} s per solution"
    yield f"Evoboard's search {ours:.3f} s, {deap_seconds / ours:.0f} times"
    yield f"Its whole call {call:.3f} s, {deap_seconds / call:.0f} times"


def command(*arguments: object, **environment: str) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output of one command."""
    line = [sys.executable, "-m", "evoboard", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen(
            line,
            cwd=folder,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        output = str(process.stdout and process.stdout.read())
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{line} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output


def start_up() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as cache:
        yield f"first demo: {command('demo', EVOBOARD_CACHE=cache)[0]:.1f} s"
        reference = str(evoboard.load_problem("cart").reference)
        for arguments in (
            ["--help"],
            ["demo"],
            ["score", "cart", reference],
            ["score", Path(__file__).resolve().with_name("machines") / "furuta.py", "0"],
            ["score", "cart", reference, "--cases", 100_000],
            ["score", "cart", reference, "--port", "virtual"],
            ["evolve", "cart"],
            ["evolve", "cart", "--preset", "koza"],
        ):
            runs = [
                command(*arguments, EVOBOARD_CACHE=cache) for _ in range(3 if arguments == ["demo"] else 5)
            ]
            seconds, megabytes = median(run[0] for run in runs), max(run[1] for run in runs)
            yield f"{' '.join(map(str, arguments))}: {seconds:.2f} s, {megabytes:.0f} MB"


def large_population() -> Iterator[str]:
    for preset in ("koza", "default"):
        command("evolve", "ant", "--preset", preset, "--generations", 3)
    for preset, population in itertools.product(("koza", "default"), (10_000, 100_000, 1_000_000)):
        arguments = (
            "evolve",
            "ant",
            "--preset",
            preset,
            "--population",
            population,
            "--generations",
            6,
            "--seed",
            SEED,
        )
        # Endless polishing keeps a run that solves the trail going for all six generations.
        _, megabytes, output = command(*arguments, "--option", "polish=1000000000", "--json")
        result = json.loads(output)
        microseconds = result["seconds"] / 6 / population * 1e6
        yield f"{preset}, {population:,}: {microseconds:.1f} us each, {megabytes:.0f} MB"


MEASUREMENTS = {
    "koza-cart": lambda: koza("cart"),
    "koza-ant": lambda: koza("ant"),
    "two-workers": two_workers,
    "first-solution": first_solution,
    "start-up": start_up,
    "large-population": large_population,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"some of {', '.join(MEASUREMENTS)}")
    for name in parser.parse_args().only or MEASUREMENTS:
        for line in MEASUREMENTS[name]():
            print(line, flush=True)


if __name__ == "__main__":
    main()
