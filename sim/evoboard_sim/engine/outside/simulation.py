"""Scores bytecode against a plant that is not compiled, on all cores."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from evoboard_sim.engine.episode import WORST
from evoboard_sim.engine.external import ExternalProblem
from evoboard_sim.engine.outside.dispatch import Dispatcher
from evoboard_sim.engine.outside.endings import Ending, EndingEpisode
from evoboard_sim.engine.outside.episodes import (
    RecordedEpisode,
    RelayedEpisode,
    TimedEpisode,
    Timing,
    TrialEpisode,
)
from evoboard_sim.engine.outside.messages import Failure, Job
from evoboard_sim.engine.outside.plain_case import draw_cases
from evoboard_sim.engine.outside.relayed_worlds import RelayedWorlds
from evoboard_sim.engine.outside.workers import Model
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.engine.plant import MAX_CASES, MAX_STEPS
from evoboard_sim.engine.recording import Recording
from evoboard_sim.engine.threads import Threads
from evoboard_sim.errors import EvoboardError, EvoboardWarning, error_in_users_file
from evoboard_sim.evaluator import Images, Integers, Scores, worst_outcomes
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem
from evoboard_vm import opcodes as op

CASES_THAT_MUST_ALL_FAIL = 3
MOST_WARNINGS = 5


def _idle_image(interface: Interface) -> bytes:
    """It comes to its end with no decision, which leaves every output at zero."""
    header = bytearray(op.AT_CODE)
    header[op.AT_SENSORS], header[op.AT_OUTPUTS] = len(interface.sensors), interface.outputs
    return bytes([*header, op.AGAIN])


def steps_taken(scores: Scores, case_steps: int) -> int:
    """A case that failed does not say how far it got, so it counts as whole."""
    return int(scores.steps.sum() + case_steps * np.isinf(scores.case_costs).sum())


class WorkerEvaluator:
    """All that a cluster needs. A simulator that raises, crashes or hangs costs the one case."""

    def __init__(self, model: Model, steps: int, trial_jobs: Sequence[Job], workers: int | None) -> None:
        """If nothing has worked yet, and `trial_jobs` fail too, the model is taken to be broken."""
        self._dispatcher = Dispatcher(model, Threads(workers).size)
        self._steps = steps
        self._trial_jobs = trial_jobs
        self._failures: Counter[str] = Counter()

    def evaluate(self, images: Images, cases: Integers) -> Scores:
        return self._scores(images, [cases.tolist()] * images.total, len(cases), self._steps)

    def evaluate_each(self, images: Images, cases: Integers, steps: int) -> Scores:
        """An image for each case, and at most so many steps of it."""
        return self._scores(images, cases[:, None].tolist(), 1, steps)

    def _scores(self, images: Images, cases: Sequence[Sequence[list[int]]], count: int, steps: int) -> Scores:
        """`cases` holds `count` for each image."""
        outcomes = worst_outcomes(len(cases), count)
        programs = {row: image for row in range(len(cases)) if (image := images.image(row))}
        jobs = [Job(image, case, steps) for row, image in programs.items() for case in cases[row]]
        if jobs:
            results = [*map(self._outcome_of, self._dispatcher.run(jobs, self._require_working))]
            outcomes[list(programs)] = np.reshape(results, (len(programs), count, -1))
        scores = Scores.from_outcomes(outcomes)
        self._dispatcher.model.steps += steps_taken(scores, steps)
        return scores

    def record(self, image: bytes, case: Integers, most_frames: int) -> Recording:
        job = Job(image, case.tolist(), self._steps, RecordedEpisode, (most_frames,))
        result, has_failed = self._as_far_as_known(job)
        recording: Recording = result
        self._dispatcher.model.steps += int(recording.ticks[-1])
        if has_failed:
            recording.outcome[:] = WORST
        return recording

    def endings(self, image: bytes, cases: Integers) -> list[Ending]:
        """Of those cases in which the simulator works."""
        jobs = [Job(image, case, self._steps, EndingEpisode) for case in cases.tolist()]
        found = [
            each for each in self._dispatcher.run(jobs, self._require_working) if isinstance(each, Ending)
        ]
        self._dispatcher.model.steps += sum(each.steps for each in found)
        return found

    def _as_far_as_known(self, job: Job) -> tuple[Any, bool]:
        """A job's result, and whether it failed. Of a worker that died, only the start can be had."""
        for attempt in (job, job._replace(steps=0)):
            (result,) = self._dispatcher.run([attempt], self._require_working)
            if not isinstance(result, Failure):
                return result, attempt is not job
            if result.result:
                return result.result, True
        raise EvoboardError(result.message)

    def _outcome_of(self, result: Any) -> Any:
        if not isinstance(result, Failure):
            return result
        self._require_working(result)
        self._failures[result.message] += 1
        return WORST

    def _require_working(self, failure: Failure) -> None:
        if failure.is_mistake:
            raise EvoboardError(failure.message)
        for job in self._trial_jobs:
            if not self._dispatcher.successes:
                self._dispatcher.run([job])
        if self._trial_jobs and not self._dispatcher.successes:
            raise EvoboardError(f"{failure.message}; cases fail even with the outputs at rest")

    def report_failures(self) -> None:
        commonest = self._failures.most_common(MOST_WARNINGS)
        if others := self._failures.total() - sum(count for _, count in commonest):
            commonest.append(("the simulator failed in other ways too", others))
        self._failures.clear()
        for message, count in commonest:
            text = f"{message}; this gave {count:,} case{'s' * (count > 1)} the worst cost"
            warnings.warn(EvoboardWarning(text), stacklevel=1)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has one worker: it is made for a task that runs beside others."""
        return WorkerEvaluator, (self._dispatcher.model, self._steps, self._trial_jobs, 1)


class WorkerSimulation(WorkerEvaluator):
    """The `Simulation` of an `ExternalProblem`, or of a problem that runs as plain Python."""

    plant = None

    def __init__(
        self, problem: Problem[Any], interface: Interface, model: Model, workers: int | None = None
    ) -> None:
        if not 1 <= problem.steps <= MAX_STEPS:
            raise EvoboardError(f"steps must be between 1 and {MAX_STEPS:,}, not {problem.steps}")
        self.problem = problem
        self._interface = interface
        self._idle_image = _idle_image(interface)
        cases = self.cases(0, min(CASES_THAT_MUST_ALL_FAIL, problem.cases))
        trial_jobs = [Job(self._idle_image, each, problem.steps) for each in cases.tolist()]
        super().__init__(model, problem.steps, trial_jobs, workers)

    def cases(self, seed: int | np.random.SeedSequence, count: int | None = None) -> Integers:
        count = self.problem.cases if count is None else count
        if not 1 <= count <= MAX_CASES:
            raise EvoboardError(f"the number of cases must be between 1 and {MAX_CASES:,}, not {count}")
        if isinstance(self.problem, ExternalProblem):
            return np.random.default_rng(seed).integers(1 << 31, size=(count, 1))
        try:
            return draw_cases(self.problem, seed, count)
        except EvoboardError:
            raise
        except Exception as error:
            raise error_in_users_file(
                error, self.problem.users_method("start").__code__.co_filename
            ) from error

    def at_rest(self, most_steps: int) -> Timing | Failure:
        """One case with every output at zero."""
        job = self._trial_jobs[0]._replace(steps=min(self._steps, most_steps), kind=TimedEpisode)
        result: Timing | Failure = self._dispatcher.run([job])[0]
        return result

    @property
    def steps_so_far(self) -> int:
        """All that this command has had the plant take, but for those on a cluster."""
        return self._dispatcher.model.steps

    @property
    def workers(self) -> int:
        return self._dispatcher.most_workers if self._dispatcher.model.can_travel else 1

    def run_trial(self, case: Integers, phases: Sequence[Phase]) -> list[Trace]:
        assert phases[0].image is not None
        # The spare step tells a case that ended from one that ran out of steps.
        steps = sum(each.steps for each in phases if not each.is_held) + 1
        job = Job(phases[0].image, case.tolist(), steps, TrialEpisode, (phases,))
        traces: list[Trace] = self._as_far_as_known(job)[0]
        moving = (trace for trace, phase in zip(traces, phases, strict=False) if not phase.is_held)
        self._dispatcher.model.steps += 1 + sum(int(each.ticks[-1]) for each in moving)
        return traces

    def worlds(self, slots: int) -> RelayedWorlds:
        def job_for(case: Integers) -> Job:
            return Job(self._idle_image, case.tolist(), self._steps, RelayedEpisode)

        shape = (min(slots, self.workers), len(self._interface.sensors))
        return RelayedWorlds(self._dispatcher.model, shape, job_for, self._outcome_of)

    def digest(self, cases: Integers) -> str:
        """Nothing shows whether two such plants are alike."""
        return self._dispatcher.model.key + cases.tobytes().hex()

    def check_controller(self, image: bytes) -> None:
        """It runs as plain Python, so there is nothing to hold it to."""
