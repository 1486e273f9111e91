"""CPU seconds from nothing to a good controller: Evoboard, a network under CMA-ES in JAX, and PPO in JAX.

It needs Linux and `pip install jax optax`. Each run is a new process on one core, and pays for its imports
and for compiling the plant. See docs/benchmarks.md.
"""

import argparse
import functools
import json
import math
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

import evoboard
from evoboard.laws.samples import Samples
from evoboard.seeds import TRAINING, stream
from evoboard_sim.simulation import simulation_of
from jax_peers import twins
from laws import CASES, MACHINES, UNSEEN

MARKS = {"swing": (0.25, 0.203), "bicopter": (0.248, 0.236)}
"""Mean costs most of the way from the baseline's to that of a whole default search, in laws.py."""
FIRST_SEED = 300
"""The peers' settings were chosen on seeds below it."""
MOST_SECONDS, PEERS_MULTIPLE = 120, 2
BICOPTER_CMA_ES = {"hold": 1, "at_once": 16, "step": 0.3, "population": 48, "patience": 40, "gentle": False}
SWING_CMA_ES = {"hold": 1, "at_once": 8, "step": 1.0, "population": 64, "patience": 30, "hidden": 8}
SETTINGS = {
    "swing": {"cma_es": ({}, SWING_CMA_ES), "ppo": ({}, {})},
    "bicopter": {
        "cma_es": (BICOPTER_CMA_ES,) * 2,
        "ppo": ({"hold": 2, "discount": 0.97, "rate": 0.005},) * 2,
    },
}
"""For each mark."""
TEST_GAINS = {
    "swing": [[-17.8, 0, -5.4, 0, -0.123]],
    "bicopter": [[-0.4, -0.8, 2.4, -0.5, -0.6, 0.4], [0.4, -0.8, -2.4, 0.5, -0.6, -0.4]],
}
"""Of a linear law that a machine and its twin must score alike."""

Outcome = tuple[float, float]
"""CPU seconds, and the cost on the unseen cases."""


def drawn_for_twin(problem: evoboard.Problem, seed: int) -> tuple[dict, dict]:
    """The cases that `score` draws from this seed: their starts and parameters, and their tapes."""
    simulation = simulation_of(problem, 1)
    cases = simulation.cases(stream(seed, TRAINING), CASES)
    records = simulation.plant.states(cases)
    parts = {"state", "machine"} & {*records.dtype.names}
    starts = {name: records[part][name] for part in parts for name in records[part].dtype.names}
    tapes = {}
    if problem.robustness:
        # What a case draws does not depend on its controller. The few that the baseline ends early repeat.
        image = evoboard.load_controller("baseline", problem).image
        for case in cases:
            recording = simulation.record(image, case, problem.steps + 1)
            readings, states = Samples.of([recording], problem.interface).readings, recording.states
            tape = {name: readings[name] - states[name.lower()] for name in ("TILT", "SPIN")}
            for name, values in (tape | {"wind": states["wind"]}).items():
                tapes.setdefault(name, []).append(np.resize(values, problem.steps))
    return tuple(
        {name: np.array(each, np.float32).T.copy() for name, each in part.items()} for part in (starts, tapes)
    )


def check_twin(machine: str, problem: evoboard.Problem, unseen: tuple[dict, dict]) -> None:
    twin, gains = twins.TWINS[machine], TEST_GAINS[machine]
    lines = []
    for actuator, row in zip(problem.actuators, gains, strict=True):
        total = " + ".join(f"{gain} * {each.name}" for gain, each in zip(row, problem.sensors, strict=True))
        middle, reach = (actuator.high + actuator.low) / 2, (actuator.high - actuator.low) / 2
        lines.append(f"{actuator.name} = {middle} + {reach} * ({total})")
    ours = evoboard.score(problem, "\n".join(lines), cases=CASES, seed=UNSEEN).cost / CASES
    scaled = np.array(gains, np.float32) * np.array(twin.sizes, np.float32)
    theirs = twins.costs(twin, lambda readings: scaled @ twins.jnp.stack(readings), *unseen, hold=1).mean()
    print(f"{machine}: a linear law costs {ours:.4f}, and {theirs:.4f} on the twin", file=sys.stderr)
    if not math.isclose(ours, theirs, rel_tol=0.01):
        sys.exit("The twin is not true to the machine.")


def in_new_process(module: str, task: dict, **environment: str) -> list:
    command = [sys.executable, "-m", module, json.dumps(task)]
    output = subprocess.check_output(
        command, cwd=Path(__file__).parent, env=os.environ | environment, text=True
    )
    print(
        f"  {task['machine']}, {task.get('peer', 'ours')}, seed {task['seed']}: {output.strip()}",
        file=sys.stderr,
    )
    return json.loads(output)


@functools.cache
def used_cache() -> tempfile.TemporaryDirectory:
    """It has met only another machine, so it holds the kernels that are compiled once for an installation."""
    cache = tempfile.TemporaryDirectory()
    search = (
        f"import evoboard; evoboard.evolve({str(MACHINES / 'flywheel.py')!r}, evaluations=20_000, seed=0)"
    )
    subprocess.check_call([sys.executable, "-c", search], env=os.environ | {"EVOBOARD_CACHE": cache.name})
    return cache


def our_outcomes(machine: str, seed: int) -> list[Outcome]:
    """For each mark."""
    with tempfile.TemporaryDirectory() as cache:
        shutil.copytree(used_cache().name, cache, dirs_exist_ok=True)
        task = {"machine": str(MACHINES / f"{machine}.py"), "seed": seed, "marks": MARKS[machine]}
        task |= {"cases": CASES, "unseen": UNSEEN, "most_seconds": MOST_SECONDS}
        return in_new_process("stopped_search", task, EVOBOARD_CACHE=cache)


def cell(outcomes: list[Outcome], mark: float) -> str:
    times = [
        f"{seconds:.1f}" if cost <= mark else f"{cost:.3f} at {seconds:.0f}" for seconds, cost in outcomes
    ]
    middle = median(seconds if cost <= mark else math.inf for seconds, cost in outcomes)
    return f"**{f'{middle:.1f}' if middle < math.inf else 'missed'}** ({', '.join(times)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="*", help=f"some of {', '.join(MARKS)}")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
    print("| Machine | Mark | Evoboard | CMA-ES | PPO |\n|---|---|---|---|---|")
    for machine in options.machines or MARKS:
        problem = evoboard.load_problem(MACHINES / f"{machine}.py")
        training, unseen = (drawn_for_twin(problem, seed) for seed in (0, UNSEEN))
        check_twin(machine, problem, unseen)
        ours = [our_outcomes(machine, seed) for seed in seeds]
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(pickle.dumps((training, unseen)))
            for at, mark in enumerate(MARKS[machine]):
                columns = [[each[at] for each in ours]]
                cap = PEERS_MULTIPLE * median(seconds for seconds, _ in columns[0])
                for peer, settings in SETTINGS[machine].items():
                    task = {"machine": machine, "peer": peer, "settings": settings[at], "cases": file.name}
                    task |= {"good": mark, "most_seconds": cap}
                    columns.append([in_new_process("jax_peers", task | {"seed": seed}) for seed in seeds])
                print(
                    f"| {machine} | {mark} | {' | '.join(cell(each, mark) for each in columns)} |", flush=True
                )


if __name__ == "__main__":
    main()
