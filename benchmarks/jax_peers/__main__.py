"""One run of a peer. It takes its task as JSON, and prints the CPU seconds that it took and its best cost."""

import importlib
import json
import math
import pickle
import sys
import time
from pathlib import Path

import jax

from jax_peers.twins import TWINS, costs

CHECK_AFTER = 1.04
"""A check on the unseen cases comes whenever the time has grown by this factor. Checks are free."""


def run(machine: str, peer: str, settings: dict, seed: int, cases: str, good: float, most_seconds: float):
    twin = TWINS[machine]
    learner = importlib.import_module(f"jax_peers.{peer}").Learner(twin, **settings)
    training, unseen = jax.device_put(pickle.loads(Path(cases).read_bytes()))

    @jax.jit
    def checked(weights, case, tapes):
        return costs(
            twin, lambda readings: learner.policy(weights, readings), case, tapes, learner.hold
        ).mean()

    free_seconds, last_check, least = 0.0, 0.0, math.inf
    for weights in learner.rounds(*training, seed):
        seconds = time.process_time() - free_seconds
        if seconds >= min(CHECK_AFTER * last_check, most_seconds):
            least = min(least, float(checked(weights, *unseen)))
            last_check, free_seconds = seconds, time.process_time() - seconds
            if least <= good or seconds >= most_seconds:
                break
    return seconds, least


print(json.dumps(run(**json.loads(sys.argv[1]))))
