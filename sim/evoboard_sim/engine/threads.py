"""Threads for compiled kernels, which release the GIL."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from evoboard_sim.errors import EvoboardError

MAX_WORKERS = 256
# Below this, waking another thread takes longer than the work.
MICROSECONDS_PER_WORKER = 120

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """The calling thread and its helpers."""

    def __init__(self, workers: int | None = None) -> None:
        self.size = available_cores() if workers is None else workers
        if not 1 <= self.size <= MAX_WORKERS:
            raise EvoboardError(f"workers must be between 1 and {MAX_WORKERS}, not {workers}")
        self._helpers = ThreadPoolExecutor(self.size, "threads")

    def needed_for(self, microseconds: float) -> int:
        return max(1, min(self.size, int(microseconds / MICROSECONDS_PER_WORKER)))

    def map(self, work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
        """One task for each thread."""
        helpers = [self._helpers.submit(work, task) for task in tasks[1:]]
        try:
            return [work(tasks[0]), *(helper.result() for helper in helpers)]
        except BaseException:
            wait(helpers)
            raise

    def share(self, work: Callable[[int, int], Outcome], items: int, microseconds: float) -> list[Outcome]:
        """Call `work(first, count)` on equal runs of the items, which take about this long in all."""
        count = max(math.ceil(items / self.needed_for(microseconds)), 1)
        return self.map(lambda first: work(first, min(count, items - first)), range(0, max(items, 1), count))

    def __reduce__(self) -> tuple[type["Threads"], tuple[int]]:
        """A copy has one thread: it is made for a task that runs beside others."""
        return Threads, (1,)


ONE_THREAD = Threads(1)
