"""Does a generation's jobs on all cores. Much of a job is Python, so all but one core get a process."""

import copy
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from evoboard.laws.context import LawContext
from evoboard.laws.jobs import Job, Nursery
from evoboard.laws.own_law import retuned
from evoboard.search.population import Population
from evoboard.tuning.trainer import Trainer, Work
from evoboard.tuning.tuner import Tuner
from evoboard_sim.engine.outside.messages import Closed, Pipes
from evoboard_sim.engine.outside.workers import Process
from evoboard_sim.errors import EvoboardError

EVALUATIONS_ALONE = 20_000
"""A search that ends sooner starts no process."""


@dataclass(frozen=True)
class Child:
    laws: Population
    """At each size that it was pruned to; none if it does not fit the machine."""
    work: Work


def _never() -> bool:
    return False


def raise_child(
    context: LawContext, job: Job, allowance: Work, is_late: Callable[[], bool] = _never
) -> Child:
    def may_go_on(work: Work) -> float:
        """One evaluation is kept back for scoring the child."""
        return (
            0 if work.steps >= allowance.steps or is_late() else allowance.evaluations - work.evaluations - 1
        )

    rng = np.random.default_rng(job.seed)
    cases, ordinary = context.all_cases, context.ordinary_cases
    trainer = Trainer(context.evaluator, cases, context.hard, job.at_once, rng, may_go_on, ordinary)
    trainer.watch_for_failures(job.failure_cost, job.failed)
    if context.stock:
        formulas = Nursery(context.stock, trainer, context.record).raised(job)
    else:
        formulas = [retuned(job.parent or context.starts[0], context.breeder, trainer)]
    laws = context.scored(formulas)
    return Child(laws, Work(trainer.work.evaluations + 1, trainer.work.steps + int(laws.scores.steps.sum())))


class Workers:
    """Who does a job changes nothing, so a thread stands in for a process until that has started."""

    def __init__(self, is_late: Callable[[], bool] = _never) -> None:
        self._is_late = is_late
        self._processes: list[tuple[Process, Future[bool]]] = []

    def close(self) -> None:
        for process, _ in self._processes:
            process.kill()
            process.end()

    def children(self, context: LawContext, jobs: Sequence[Job], allowance: Work) -> list[Child]:
        """As if the jobs were done in turn, until the allowance or the time ran out."""
        is_shared = context.is_copied_for_workers and context.breeder.threads.size > 1
        ahead = self._side_by_side(context, jobs, allowance) if is_shared else {}
        # A slow evaluator has to be stopped in mid-job.
        is_late = _never if context.is_copied_for_workers else self._is_late
        left, children = copy.copy(allowance), list[Child]()
        for job in jobs:
            child = ahead.get(job)
            if left.evaluations < 1 or left.steps < 1 or (children and not child and self._is_late()):
                break
            if not child or child.work.evaluations > left.evaluations or child.work.steps >= left.steps:
                child = raise_child(context, job, left, is_late)
            children.append(child)
            left.evaluations -= child.work.evaluations
            left.steps -= child.work.steps
        return children

    def _side_by_side(self, context: LawContext, jobs: Sequence[Job], allowance: Work) -> dict[Job, Child]:
        count = min(context.breeder.threads.size, len(jobs))
        if not self._processes and allowance.evaluations > EVALUATIONS_ALONE:
            self._start(context, count - 1)
        # The long jobs go first, so that the workers finish together.
        waiting: Iterator[Job] = iter(
            sorted(jobs, key=lambda job: job.kind not in ("larger child", "saturated child"))
        )
        done: dict[Job, Child] = {}

        def work(number: int) -> None:
            own = replace(context, evaluator=copy.copy(context.evaluator))
            try:
                for job in waiting:
                    child = self._elsewhere(number - 1, context, job, allowance) if number else None
                    done[job] = child or raise_child(own, job, allowance)
                    if self._is_late():
                        break
            finally:
                # After an error or Ctrl-C too, the other threads then find nothing more to do.
                list(waiting)

        context.breeder.threads.map(work, range(count))
        return done

    def _start(self, context: LawContext, count: int) -> None:
        data = pickle.dumps(replace(context.trained_on(context.first_cases, []), generation=None))

        def prepared(process: Process) -> bool:
            process.send(data)
            return process.receive() is True

        starters = ThreadPoolExecutor(count)
        for process in [Process(__name__) for _ in range(count)]:
            self._processes.append((process, starters.submit(prepared, process)))
        starters.shutdown(wait=False)

    def _elsewhere(self, number: int, context: LawContext, job: Job, allowance: Work) -> Child | None:
        """None unless that process does it. An error there comes again, and is raised, in the thread."""
        for process, is_ready in self._processes[number : number + 1]:
            if is_ready.done() and is_ready.result() and process.is_alive:
                process.send((context.usual_cases, context.hard, job, allowance))
                return answer if isinstance(answer := process.receive(), Child) else None
        return None


def main() -> None:
    """A process's whole life."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipes = Pipes(sys.stdin.buffer, sys.stdout.buffer)
    try:
        context: LawContext = pickle.loads(pipes.receive())
        # Loading the tuner and the kernels takes longer than a job.
        Tuner(1, 1.0, np.random.default_rng(0))
        raise_child(context, Job("founder", 0, 1), Work(2, np.inf))
        pipes.send(True)
        while True:
            usual_cases, hard, job, allowance = pipes.receive()
            try:
                pipes.send(raise_child(context.trained_on(usual_cases, hard), job, allowance))
            except EvoboardError:
                pipes.send(None)
    except Closed:
        return
