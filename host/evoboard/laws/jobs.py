"""One child: its structure is drawn or varied, and then its constants are tuned."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from evoboard.laws.anatomy import Anatomy
from evoboard.laws.catching import Catch
from evoboard.laws.compiled import compiled
from evoboard.laws.expression import Expression
from evoboard.laws.founding import founder
from evoboard.laws.inventing import Inventor
from evoboard.laws.pruning import BATCHES
from evoboard.laws.samples import Samples
from evoboard.laws.training import train
from evoboard.laws.variation import ANY, GROWING, MENDING, SHRINKING, Operator, Variation
from evoboard.trees.language import Language
from evoboard.tuning.trainer import Schedule, Spent, Trainer
from evoboard_sim.engine.recording import Recording
from evoboard_sim.evaluator import Images, Integers

SAMPLED_STEPS, MOST_SAMPLED_CASES, MOST_FRAMES = 2400, 32, 1500
WIDER_SHARE, WIDER_SHARE_AT_FIRST = 0.003, 0.1
"""The weight of the stock's samples beside a law's own runs, in which some signals may hardly move."""
IDLE_FILTER = 0.05
"""A time constant of this many periods does nothing."""
ATTEMPTS = 20
MOST_PRUNINGS = 8
LEAST_GAIN_OF_GROWTH = 0.004

Kind = Literal[
    "linear founder", "founder", "saturated child", "larger child", "child", "smaller child", "mended child"
]
Recorder = Callable[[bytes, Integers, int], Recording]


class Effort(NamedTuple):
    """How one kind of law is tuned."""

    least_step: float
    most_step: float
    patience: int
    rounds: int
    candidates: int | None = None

    def schedule(self, rng: np.random.Generator) -> Schedule:
        step = math.exp(rng.uniform(math.log(self.least_step), math.log(self.most_step)))
        return Schedule(step, self.patience, self.rounds, self.candidates)


FROM_NOTHING = Effort(0.3, 1.0, patience=3, rounds=12)
SETTLING = Effort(0.3, 0.3, patience=3, rounds=12)
EXPLORING = Effort(0.1, 0.5, patience=4, rounds=24)
SATURATING = Effort(0.15, 0.25, patience=4, rounds=16, candidates=32)
REFINING = Effort(0.02, 0.25, patience=2, rounds=10)
CHILDREN: Mapping[Kind, tuple[Mapping[Operator, float], Effort]] = {
    "saturated child": ({Variation.add_saturations: 1.0}, SATURATING),
    "larger child": (GROWING, EXPLORING),
    "child": (ANY, REFINING),
    "smaller child": (SHRINKING, REFINING),
    "mended child": (MENDING, REFINING),
}


@dataclass(frozen=True)
class Stock:
    """What all of a search's laws are made from."""

    language: Language
    functions: Sequence[str]
    anatomy: Anatomy
    catch: Catch | None
    samples: Samples
    """Of the plant in motion, before any law was bred."""
    case_steps: int


@dataclass(frozen=True)
class Job:
    kind: Kind
    seed: int
    at_once: int
    """Cases for each candidate of the tuner."""
    parent: str = ""
    donor: str = ""
    failure_cost: float = math.inf
    failed: tuple[int, ...] = ()
    """The places in the pool of cases that the parent fails."""
    most_bytes: float = math.inf
    """A child that is larger is pruned and tuned again."""
    tries: int = 1
    """A smaller child is the most promising of so many."""


class Nursery:
    """Does one job."""

    def __init__(self, stock: Stock, trainer: Trainer, record: Recorder) -> None:
        self._stock = stock
        self._trainer = trainer
        self._record = record
        self._rng = trainer.rng
        self._law: Expression | None = None

    def raised(self, job: Job) -> list[str]:
        """The child's formula at each size, tuned for as long as the allowance lasted."""
        formulas: list[str | None] = []
        with contextlib.suppress(Spent):
            (self._vary if job.parent else self._found)(job)
            # New terms that gained nothing would only be pruned again.
            is_hopeless = job.kind == "larger child" and self._trainer.last_gain < LEAST_GAIN_OF_GROWTH
            for _ in range(0 if is_hopeless else MOST_PRUNINGS):
                formula = self._formula()
                if not formula or len(compiled(self._stock.language, formula).image) <= job.most_bytes:
                    break
                formulas.append(formula)
                self._vary(replace(job, kind="smaller child", parent=formula))
        return [each for each in dict.fromkeys([*formulas, self._formula()]) if each]

    def _formula(self) -> str | None:
        if not self._law:
            return None
        self._law.drop_idle_filters(IDLE_FILTER * self._stock.language.interface.period)
        self._law.flatten()
        formula = self._law.text()
        return formula if compiled(self._stock.language, formula).image else None

    def _found(self, job: Job) -> None:
        stock = self._stock
        inventor = self._inventor(stock.samples)
        law = founder(stock.language.interface, inventor, stock.catch, job.kind == "linear founder")
        self._train(law, stock.samples, FROM_NOTHING)
        # Its own runs show the signals' sizes better, and reading it again frees the gains of its catch.
        self._train(self._read(law.text()), self._samples(law.text(), WIDER_SHARE_AT_FIRST), SETTLING)

    def _vary(self, job: Job) -> None:
        samples = self._samples(
            job.parent, WIDER_SHARE_AT_FIRST if job.kind == "saturated child" else WIDER_SHARE
        )
        inventor, donor = self._inventor(samples), self._read(job.donor)
        operators, effort = CHILDREN[job.kind]

        def varied() -> Expression:
            for _ in range(ATTEMPTS):
                law = self._read(job.parent)
                operator = inventor.pick(list(operators), list(operators.values()))
                if operator(Variation(law, donor, self._stock.language, inventor, self._trainer)):
                    break
            law.flatten(keeps_zeros=True)
            return law

        laws = [varied() for _ in range(job.tries if job.kind == "smaller child" else 1)]
        self._train(self._least_missed(job.parent, laws) if laws[1:] else laws[0], samples, effort)

    def _least_missed(self, parent: str, laws: Sequence[Expression]) -> Expression:
        """The one that loses least for each byte that it saves."""
        texts = [parent, *(each.text() for each in laws)]
        images = Images.of([compiled(self._stock.language, each).image for each in texts])
        costs, sizes = self._trainer.costs(images, self._trainer.draw(BATCHES)), np.diff(images.starts)
        with np.errstate(invalid="ignore"):
            losses = (costs[1:] - costs[0]) / np.maximum(sizes[0] - sizes[1:], 1)
        return laws[int(np.where((sizes[1:] < sizes[0]) & np.isfinite(losses), losses, np.inf).argmin())]

    def _train(self, law: Expression, samples: Samples, effort: Effort) -> None:
        self._law = law
        train(law, self._stock.language, samples, self._trainer, effort.schedule(self._rng))

    def _read(self, formula: str) -> Expression:
        return Expression.read(
            formula, len(self._stock.language.interface.actuators), self._stock.anatomy.held
        )

    def _inventor(self, samples: Samples) -> Inventor:
        stock = self._stock
        duration = stock.case_steps * stock.language.interface.period
        return Inventor(stock.anatomy, stock.functions, samples, duration, self._rng)

    def _samples(self, formula: str, wider_share: float) -> Samples:
        stock = self._stock
        if not (image := compiled(stock.language, formula).image):
            return stock.samples
        count = min(math.ceil(SAMPLED_STEPS / stock.case_steps), MOST_SAMPLED_CASES, self._trainer.at_once)
        recordings = [
            self._record(image, case, MOST_FRAMES) for case in self._rng.choice(self._trainer.pool, count)
        ]
        self._trainer.work.steps += sum(int(each.ticks[-1]) for each in recordings)
        return Samples.of(recordings, stock.language.interface).beside(stock.samples, wider_share)
