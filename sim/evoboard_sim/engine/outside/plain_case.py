"""One case of a problem, run as the Python that it is."""

import collections
import contextlib
import copy
import dataclasses
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from evoboard_sim.engine.episode import Episode
from evoboard_sim.engine.outside.snapshots import count_not_finite, snapshot
from evoboard_sim.evaluator import Integers
from evoboard_sim.noise import global_generators_seeded
from evoboard_sim.problem import Problem
from evoboard_sim.translator.harness import in_place

WORD = 2**64
GLOBAL_SEED, NUMBER, GENERATOR = range(3)
"""The columns of a case. The state of the generator that `start` is given fills the rest."""


def draw_cases(problem: Problem[Any], seed: int | np.random.SeedSequence, count: int) -> Integers:
    """One generator runs through them all, so they are the cases that the plant would have if compiled."""
    problem.prepare()
    rng = np.random.default_rng(seed)
    rows = []
    for number, global_seed in enumerate(np.random.default_rng(seed).integers(1 << 31, size=count).tolist()):
        rows.append([global_seed, number, *_words_of(rng)])
        with global_generators_seeded(global_seed):
            copy.copy(problem).start(rng, number)
    return np.array(rows, np.uint64).view(np.int64)


def _words_of(rng: np.random.Generator) -> list[int]:
    held = rng.bit_generator.state
    halves = (*divmod(held["state"]["state"], WORD), *divmod(held["state"]["inc"], WORD))
    return [*halves, held["has_uint32"], held["uinteger"]]


def _generator_of(case: Sequence[int]) -> np.random.Generator:
    high, low, inc_high, inc_low, has_spare, spare = (each % WORD for each in case[GENERATOR:])
    # What is spawned from it follows from the seed, not from the state.
    rng = np.random.default_rng(case[GLOBAL_SEED])
    state = {"state": high * WORD + low, "inc": inc_high * WORD + inc_low}
    rng.bit_generator.state = {
        **rng.bit_generator.state,
        "state": state,
        "has_uint32": has_spare,
        "uinteger": spare,
    }
    return rng


class PlainCase:
    """It has a copy of the problem, so that what it sets on `self` ends with it."""

    def __init__(self, problem: Problem[Any], case: Sequence[int]) -> None:
        self.problem = copy.copy(problem)
        self.state = self.problem.start(_generator_of(case), case[NUMBER])
        # An infinity that the case starts with is a placeholder, not a divergence.
        self._placeholders = count_not_finite(self.state)

    def snapshot(self) -> Any:
        return snapshot(self.state)

    def readings(self) -> Sequence[float]:
        return self.problem.sense(self.state)

    def score(self) -> tuple[float, float, int]:
        """The cost, the raw score and the hits."""
        problem, state = self.problem, copy.copy(self.state)  # Scoring may change the state.
        if count_not_finite(self.state) > self._placeholders:
            return math.inf, 0.0, 0
        return float(problem.cost(state)), float(problem.raw(state)), problem.hits(state)

    def hold(self, setpoints: Mapping[str, float]) -> None:
        for path, value in self.problem.fields_holding(setpoints).items():
            *owners, last = re.findall(r"\w+", path)
            owner = self.state
            for name in owners:
                owner = getattr(owner, name)
            if last.isdigit():
                owner[int(last)] = value
            else:
                setattr(owner, last, value)


def play(problem: Problem[Any], most_steps: int, episodes: Iterable[Episode]) -> None:
    """What `ExternalProblem.play` does, for a problem with `start` and `step`."""
    problem.prepare()
    are_whole = [each.wrapper == "bits" for each in problem.actuators] or [True, False]
    for episode in episodes:
        with global_generators_seeded(episode.seed), np.errstate(all="ignore"):
            case = episode.plant = PlainCase(problem, episode.case)
            with _restored_afterwards(case.state):
                _run(case, most_steps, episode, are_whole)


def _run(case: PlainCase, most_steps: int, episode: Episode, are_whole: Sequence[bool]) -> None:
    problem, state = case.problem, case.state
    readings = case.readings()
    while not problem.done(state) and episode.steps < most_steps:
        outputs = zip(episode.act(readings), are_whole, strict=False)
        in_place(problem.step, state, *[int(each) if is_whole else each for each, is_whole in outputs])
        readings = case.readings()
    episode.out_of_range += episode.read(readings)
    episode.end(readings, *case.score())


@contextlib.contextmanager
def _restored_afterwards(state: Any) -> Iterator[None]:
    """`start` may hand every case the same array. A copy would part it from what else holds it."""
    saved = [(each, copy.copy(each)) for each in _changeable_parts(state, set())]
    try:
        yield
    finally:
        for part, before in saved:
            if isinstance(part, list):
                part[:] = before
            elif isinstance(part, np.ndarray):
                part[...] = before
            else:
                part.clear()
                (part.extend if isinstance(part, collections.deque) else part.update)(before)


def _changeable_parts(thing: Any, seen: set[int]) -> Iterator[Any]:
    if id(thing) in seen or isinstance(thing, Problem):
        return
    seen.add(id(thing))
    if dataclasses.is_dataclass(thing) and not isinstance(thing, type):
        yield from _changeable_parts(getattr(thing, "__dict__", None), seen)
    elif isinstance(thing, np.ndarray) and thing.flags.writeable:
        yield thing
    elif isinstance(thing, list | tuple | dict | set | collections.deque):
        if not isinstance(thing, tuple):
            yield thing
        for part in thing.values() if isinstance(thing, dict) else thing:
            yield from _changeable_parts(part, seen)
