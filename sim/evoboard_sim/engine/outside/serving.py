"""What a worker does: it takes a model, and plays episodes of it until its pipe closes."""

import contextlib
import functools
import itertools
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator
from typing import IO, Any

from evoboard_sim.engine.episode import Episode, RunningImage
from evoboard_sim.engine.external import ExternalProblem
from evoboard_sim.engine.outside import plain_case
from evoboard_sim.engine.outside.episodes import RelayedEpisode
from evoboard_sim.engine.outside.messages import (
    Channel,
    Closed,
    Failure,
    Job,
    Load,
    Pipes,
    Question,
    position_among,
)
from evoboard_sim.engine.outside.watchdog import Watchdog
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem

STDIN, STDOUT, STDERR = range(3)
RANGE_SLACK = 1e-5
"""Many simulators give 32-bit floats, so a reading at its bound may round to just beyond it."""
MISTAKES = (NameError, AttributeError, TypeError, LookupError, AssertionError, ImportError)
"""In a problem's own Python these stop the run, as they do when it is compiled."""


class Server:
    def __init__(self, channel: Channel, last_words: IO[bytes] | None = None) -> None:
        """Only a process of its own, which has somewhere to write its last words, is ended if it hangs."""
        self._channel = channel
        self._models = 0
        self._finished = 0
        self._episode: Episode | None = None
        self._owes_an_answer = False
        self._watchdog = Watchdog(last_words, self._progress) if last_words else None

    def take(self, problem: Problem[Any], interface: Interface) -> None:
        self._problem = problem
        self._models += 1
        self._finished = 0
        slack = RANGE_SLACK if isinstance(problem, ExternalProblem) else 0.0
        self._controller_of = functools.lru_cache(1)(lambda image: RunningImage(image, interface, slack))

    def serve(self) -> None:
        """One call of `play` lasts as long as it can, since a simulator may be slow to set up."""
        with contextlib.suppress(Closed):
            for (_, steps), jobs in itertools.groupby(self._jobs(), lambda job: (self._models, job.steps)):
                for first in jobs:
                    self._play(steps, itertools.chain([first], jobs))  # noqa: B031

    def _progress(self) -> tuple[int, int]:
        return self._finished, getattr(self._episode, "steps", 0)

    def _jobs(self) -> Iterator[Job]:
        while True:
            if isinstance(message := self._receive(), Load):
                self._channel.send(self._load(message))
            else:
                yield from message

    def _receive(self) -> Any:
        if not self._watchdog:
            return self._channel.receive()
        self._watchdog.wait()
        message = self._channel.receive()
        self._watchdog.watch(None if isinstance(message, Load) else self._problem.hang_seconds)
        return message

    def _load(self, load: Load) -> str | None:
        try:
            os.chdir(load.folder)
            sys.path[:] = load.import_paths
            self.take(*pickle.loads(load.pickled))
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return None

    def _play(self, steps: int, jobs: Iterable[Job]) -> None:
        problem = self._problem
        self._owes_an_answer = True
        try:
            if isinstance(problem, ExternalProblem):
                (problem if steps == problem.steps else problem.lasting(steps)).play(self._episodes(jobs))
            else:
                plain_case.play(problem, steps, self._episodes(jobs))
            if self._owes_an_answer:
                raise EvoboardError("play() must go through all the episodes that it is given")
        except Closed:
            raise
        except Exception as error:
            if self._owes_an_answer:
                self._answer(self._failure(error))

    def _episodes(self, jobs: Iterable[Job]) -> Iterator[Episode]:
        for job in jobs:
            self._owes_an_answer = True
            if self._finished and job.kind is Episode:
                self._episode = Episode(self._controller_of(job.image), job.case)
            else:
                self._episode = self._with_kernels_loaded(job)
            yield self._episode
            self._answer(self._episode.result())

    def _with_kernels_loaded(self, job: Job) -> Episode:
        """Compiling them must not pass for a simulator that hangs."""
        arguments = (self._ask,) if job.kind is RelayedEpisode else job.arguments
        with self._watchdog.paused() if self._watchdog else contextlib.nullcontext():
            controller = self._controller_of(job.image)
            controller.act(controller.readings.tolist())
            controller.convert()
            return job.kind(controller, job.case, *arguments)

    def _answer(self, result: Any) -> None:
        self._episode = None
        self._finished += 1
        self._owes_an_answer = False
        self._channel.send(result)

    def _ask(self, readings: list[int]) -> Any:
        self._channel.send(Question(readings))
        return self._receive()

    def _failure(self, error: Exception) -> Failure:
        frames = reversed(traceback.extract_tb(error.__traceback__))
        position = position_among((frame.filename, frame.lineno) for frame in frames)
        is_ours = isinstance(error, EvoboardError)
        cause = " ".join((f"{error}" if is_ours else f"{type(error).__name__}: {error}").split())
        is_mistake = is_ours or (
            isinstance(error, MISTAKES) and not isinstance(self._problem, ExternalProblem)
        )
        return Failure(position + cause, is_mistake, self._episode and self._episode.result())


def main() -> None:
    """The pipes move out of reach, so that a simulator may print."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with os.fdopen(os.dup(STDIN), "rb") as incoming, os.fdopen(os.dup(STDOUT), "wb") as outgoing:
        os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)
        os.dup2(STDERR, STDOUT)
        sys.stdout = sys.stderr
        Server(Pipes(incoming, outgoing), outgoing).serve()
