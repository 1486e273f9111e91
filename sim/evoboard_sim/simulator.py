"""Scores bytecode against a compiled plant, on all cores."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from evoboard_sim.batch import Workspace, new_workspace, run_batch
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Images, Integers, Scores, worst_outcomes
from evoboard_sim.plant import Plant

MAX_WORKERS = 256
# Bounds a call's memory, and how long Ctrl-C waits for it.
CASES_PER_CALL = 1 << 17
STEPS_PER_CALL = 1 << 27
# Below this, waking another thread takes longer than the work.
STEPS_PER_WORKER = 10_000


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Simulator:
    """An `Evaluator`. Its scores do not depend on the number of workers."""

    def __init__(self, plant: Plant, workers: int | None = None) -> None:
        workers = available_cores() if workers is None else workers
        if not 1 <= workers <= MAX_WORKERS:
            raise EvoboardError(f"workers must be between 1 and {MAX_WORKERS}, not {workers}")
        self.plant = plant
        self._workspaces = [new_workspace(plant) for _ in range(workers)]
        self._threads = ThreadPoolExecutor(workers, "simulator")

    def evaluate(self, images: Images, cases: Integers) -> Scores:
        at_once = min(CASES_PER_CALL, STEPS_PER_CALL // self.plant.steps) // len(cases)
        at_once = max(at_once, len(self._workspaces))
        parts = [
            self._evaluate_some(Images(images.data, images.starts[first : first + at_once + 1]), cases)
            for first in range(0, max(images.total, 1), at_once)
        ]
        return parts[0] if len(parts) == 1 else Scores.join(parts)

    def _evaluate_some(self, images: Images, cases: Integers) -> Scores:
        outcomes = worst_outcomes(images.total, len(cases))
        tickets = np.zeros(1, np.int64)

        def work(workspace: Workspace) -> int:
            return run_batch(self.plant.code, workspace, images, cases, outcomes, tickets)

        useful = images.total * len(cases) * self.plant.steps // STEPS_PER_WORKER
        own, *others = self._workspaces[: max(useful, 1)]
        helpers = [self._threads.submit(work, workspace) for workspace in others]
        try:
            fault = work(own)
        finally:
            faults = [helper.result() for helper in helpers]
        self.plant.check(max([fault, *faults]))
        return Scores.from_outcomes(outcomes)

    def __reduce__(self) -> tuple[type["Simulator"], tuple[Plant, int]]:
        """A copy has one thread: it is made for a task that runs beside others."""
        return Simulator, (self.plant, 1)
