"""Shares jobs among workers, and carries on when one is lost."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

from evoboard_sim.engine.outside.messages import Failure, Job
from evoboard_sim.engine.outside.workers import Model, Worker, idle_count

SECONDS_TO_START = 1.0
"""Another process is started for each so much work."""
SECONDS_TO_SHARE = 0.002
"""Less work than this is not worth a message of its own."""
MOST_JOBS_AT_ONCE = 512
LONGEST_NAP = 0.05
FEWEST_JOBS_FOR_A_NAP = 4


class Dispatcher:
    def __init__(self, model: Model, most_workers: int) -> None:
        self.model = model
        self.most_workers = most_workers
        self.seconds = 0.0
        """What workers have spent on jobs that succeeded."""
        self.successes = 0

    def run(
        self, jobs: Sequence[Job], on_failure: Callable[[Failure], None] = lambda failure: None
    ) -> list[Any]:
        """A result or a `Failure` for each job. `on_failure` may raise, which ends them all."""
        if len(jobs) > 1 and not self.successes:
            # The first shows how many workers are worth starting.
            return self.run(jobs[:1], on_failure) + _Batch(self, jobs[1:], on_failure).run()
        return _Batch(self, jobs, on_failure).run()

    @property
    def seconds_per_job(self) -> float:
        return self.seconds / max(self.successes, 1)

    @property
    def smallest_share(self) -> int:
        return max(int(SECONDS_TO_SHARE / self.seconds_per_job), 1) if self.seconds else 1

    def workers_for(self, jobs: int) -> int:
        if not self.model.can_travel:
            return 1
        seconds = self.seconds + jobs * self.seconds_per_job
        worthwhile = max(idle_count(), 1 + int(seconds / SECONDS_TO_START))
        return max(1, min(self.most_workers, jobs // self.smallest_share, worthwhile))


class _Batch:
    def __init__(
        self, dispatcher: Dispatcher, jobs: Sequence[Job], on_failure: Callable[[Failure], None]
    ) -> None:
        self._dispatcher = dispatcher
        self._jobs = jobs
        self._on_failure = on_failure
        self._results: list[Any] = [None] * len(jobs)
        self._waiting = deque(range(len(jobs)))
        self._count = dispatcher.workers_for(len(jobs))
        self._busy: set[Worker] = set()
        self._is_stopped = False
        self._lock = threading.Lock()

    def run(self) -> list[Any]:
        if self._count == 1:
            self._work()
            return self._results
        with ThreadPoolExecutor(self._count) as threads:
            try:
                for future in as_completed([threads.submit(self._work) for _ in range(self._count)]):
                    future.result()
            finally:
                with self._lock:
                    self._is_stopped = True
                    for worker in self._busy:
                        worker.kill()
        return self._results

    def _work(self) -> None:
        model = self._dispatcher.model
        while self._waiting and not self._is_stopped:
            worker = model.hire()
            try:
                failures = self._run_some(worker)
            except BaseException:
                worker.kill()
                raise
            finally:
                with self._lock:
                    self._busy.discard(worker)
                model.release(worker)
            for failure in () if self._is_stopped else failures:
                self._on_failure(failure)

    def _share(self) -> int:
        """Ever fewer jobs as the end nears, so that all workers finish together."""
        if not self._dispatcher.successes:
            return 1
        fair = len(self._waiting) // (2 * self._count - 1)
        return min(max(fair, self._dispatcher.smallest_share), MOST_JOBS_AT_ONCE)

    def _run_some(self, worker: Worker) -> list[Failure]:
        dispatcher, failures = self._dispatcher, []
        with self._lock:
            count = 0 if self._is_stopped else min(self._share(), len(self._waiting))
            numbers = deque([self._waiting.popleft() for _ in range(count)])
            self._busy.add(worker)
        began = time.monotonic()
        worker.send([self._jobs[number] for number in numbers])
        while numbers:
            # Being woken for each answer would cost as much as a short episode does.
            if not worker.has_answered and len(numbers) >= FEWEST_JOBS_FOR_A_NAP:
                time.sleep(min(len(numbers) * dispatcher.seconds_per_job / 2, LONGEST_NAP))
            result = self._results[numbers.popleft()] = worker.receive()
            now = time.monotonic()
            seconds, began = now - began, now
            if not isinstance(result, Failure):
                dispatcher.seconds += seconds
                dispatcher.successes += 1
                continue
            failures.append(result)
            if not worker.is_alive:
                self._waiting.extendleft(reversed(numbers))
                break
        return failures
