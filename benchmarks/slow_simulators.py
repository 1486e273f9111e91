"""Searches within a budget of steps, beside a linear policy under CMA-ES, and scores both in Gymnasium.

Each run prints a line of JSON, and the table follows. `--keep FILE` adds the runs to those in a file, so
that the table can be made in parts. It needs the `mujoco` extra and Box2D.
"""

import argparse
import json
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from cmaes import CMA

import evoboard


class Task(NamedTuple):
    steps: int
    target: int


class Peer(NamedTuple):
    step: float
    crowd: int
    """Its population, as a multiple of Hansen's."""
    episodes: int
    """For each candidate."""
    shares_cases: bool
    normalises: bool
    horizon: int | None = None
    """Its episodes in training end after so many steps."""
    survival_bonus: float = 0.0
    """Taken off each step's reward in training."""


TASKS = {
    "LunarLanderContinuous-v3": Task(1_000_000, 280),
    "LunarLander-v3": Task(1_000_000, 260),
    "InvertedDoublePendulum-v5": Task(300_000, 9300),
    "Swimmer-v5": Task(500_000, 355),
    "Hopper-v5": Task(3_000_000, 2500),
}
# The peer has settings for each task, and knows Hopper's bonus. Evoboard has neither.
PEERS = {
    "LunarLanderContinuous-v3": Peer(0.5, 3, 1, shares_cases=False, normalises=False),
    "LunarLander-v3": Peer(0.5, 4, 2, shares_cases=True, normalises=False, horizon=400),
    "InvertedDoublePendulum-v5": Peer(0.2, 2, 1, shares_cases=True, normalises=False, horizon=100),
    "Swimmer-v5": Peer(0.5, 1, 1, shares_cases=True, normalises=False),
    "Hopper-v5": Peer(0.1, 1, 1, shares_cases=True, normalises=True, survival_bonus=1.0),
}
SIDES = ("evoboard", "linear")
UNSEEN = 2**31
"""Both sides train on seeds below it."""
AVERAGED = 0.1
"""The peer's result is its mean centre over this last share of the generations."""
Policy = Callable[[Any], Any]


def play(environment: gymnasium.Env, policy: Policy, seed: int) -> tuple[float, int]:
    """The return and the steps."""
    (observation, _), total, steps, is_over = environment.reset(seed=seed), 0.0, 0, False
    while not is_over:
        observation, reward, terminated, truncated, _ = environment.step(policy(observation))
        total, steps, is_over = total + float(reward), steps + 1, terminated or truncated
    return total, steps


def evolved(name: str, seed: int, workers: int | None) -> tuple[Callable[[], Policy], int, int]:
    """What gives a fresh policy, the steps that it took, and its bytes."""
    result = evoboard.evolve(
        f"gym:{name}", env_steps=TASKS[name].steps, seed=seed, workers=workers, test_cases=0
    )
    policy = evoboard.policy(result.controller, gymnasium.make(name))
    return lambda: policy.reset() or policy, result.env_steps, len(result.controller.image)


def linear(name: str, seed: int, workers: int | None) -> tuple[Callable[[], Policy], int, int]:
    """With a bias, and a score for each numbered action. Its bytes are its weights, as 32-bit floats."""
    peer, rng = PEERS[name], np.random.default_rng(seed)
    environment = gymnasium.make(name, peer.horizon, disable_env_checker=True)
    space, readings = environment.action_space, environment.observation_space.shape[0]
    is_discrete = isinstance(space, gymnasium.spaces.Discrete)
    shape = (int(space.n) if is_discrete else space.shape[0], readings + 1)
    count = math.prod(shape)
    population = peer.crowd * (4 + int(3 * math.log(count)))
    search = CMA(np.zeros(count), peer.step, seed=seed, population_size=population)
    moments, seen = np.zeros((3, readings)), []

    def policy_of(point: np.ndarray) -> Policy:
        gains, bias = point.reshape(shape)[:, 1:], point.reshape(shape)[:, 0]
        if moments.any():
            mean = moments[1] / moments[0]
            gains = gains / np.sqrt(moments[2] / moments[0] - mean**2 + 1e-8)
            bias = bias - gains @ mean

        def policy(observation: np.ndarray) -> Any:
            if peer.normalises:
                seen.append(observation)
            sums = gains @ observation + bias
            return int(sums.argmax()) if is_discrete else np.minimum(np.maximum(sums, space.low), space.high)

        return policy

    steps, centres = 0, []
    while steps < TASKS[name].steps:
        told, shared = [], rng.integers(UNSEEN, size=peer.episodes)
        for point in [search.ask() for _ in range(population)]:
            seeds = shared if peer.shares_cases else rng.integers(UNSEEN, size=peer.episodes)
            total, taken = np.sum([play(environment, policy_of(point), int(each)) for each in seeds], axis=0)
            told.append((point, peer.survival_bonus * taken - total))
            steps += int(taken)
        search.tell(told)
        centres.append(search.mean.copy())
        if seen:
            moments += [(np.array(seen) ** power).sum(axis=0) for power in range(3)]
            seen.clear()
    policy = policy_of(np.mean(centres[-math.ceil(AVERAGED * len(centres)) :], axis=0))
    return lambda: policy, steps, 4 * count


def run(name: str, side: str, seed: int, options: argparse.Namespace) -> dict[str, Any]:
    began = time.monotonic()
    fresh_policy, steps, size = (evolved if side == "evoboard" else linear)(name, seed, options.workers)
    seconds, environment = round(time.monotonic() - began), gymnasium.make(name)
    mean = statistics.mean(
        play(environment, fresh_policy(), UNSEEN + at)[0] for at in range(options.episodes)
    )
    figures = {"mean": round(mean, 1), "steps": steps, "bytes": size, "seconds": seconds}
    return {"task": name, "side": side, "seed": seed, **figures}


def cell(runs: list[dict[str, Any]], key: str) -> str:
    values = sorted(each[key] for each in runs)
    each_seed = f" ({', '.join(f'{each:,.0f}' for each in values)})" * (len(values) > 1)
    return f"{statistics.median(values):,.0f}{each_seed}" if values else "not run"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="*", choices=TASKS, default=list(TASKS))
    parser.add_argument("--sides", nargs="*", choices=SIDES, default=SIDES)
    parser.add_argument("--seeds", nargs="*", type=int, default=[51, 52, 53])
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    runs = []
    for name in options.tasks:
        for side in options.sides:
            for seed in options.seeds:
                runs.append(run(name, side, seed, options))
                print(json.dumps(runs[-1]), flush=True)
                if options.keep:
                    with options.keep.open("a") as file:
                        print(json.dumps(runs[-1]), file=file)
    if options.keep:
        runs = [json.loads(line) for line in options.keep.read_text().splitlines()]
    print("| Task | Steps | Target | Evoboard | Bytes | Linear CMA-ES |\n|---|---|---|---|---|---|")
    for name, task in TASKS.items():
        ours, theirs = (
            [each for each in runs if (each["task"], each["side"]) == (name, side)] for side in SIDES
        )
        cells = (
            name,
            f"{task.steps:,}",
            f"{task.target:,}",
            cell(ours, "mean"),
            cell(ours, "bytes"),
            cell(theirs, "mean"),
        )
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
