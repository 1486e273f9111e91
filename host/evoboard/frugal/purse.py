"""Pays for episodes, and never starts one that it might not be able to pay for."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from evoboard.frugal.context import FrugalContext
from evoboard.laws.compiled import compiled
from evoboard.tuning.trainer import Spent, Work
from evoboard_sim.engine.outside.simulation import WorkerEvaluator, steps_taken
from evoboard_sim.engine.recording import Recording
from evoboard_sim.evaluator import Images, Integers, Scores

RECORDED_STEPS, MOST_FRAMES = 1000, 1000


class Purse:
    def __init__(
        self, context: FrugalContext, rng: np.random.Generator, allowance: Work, is_late: Callable[[], bool]
    ) -> None:
        self.rng = rng
        self.allowance = allowance
        self.work = Work()
        self.was_short_of_steps = False
        self._context = context
        self._is_late = is_late

    @property
    def steps_left(self) -> float:
        return self.allowance.steps - self.work.steps

    @contextlib.contextmanager
    def keeping(self, steps: float) -> Iterator[None]:
        self.allowance.steps -= steps
        yield
        self.allowance.steps += steps

    def draw(self, count: int) -> Integers:
        """Places among the fresh cases."""
        pool = self._context.fresh_cases
        return self.rng.choice(len(pool), count, replace=count > len(pool))

    def try_out(self, images: Images, places: Integers, horizon: int) -> Scores:
        """Each image on the case at its own place, for at most `horizon` steps if that can be had.

        Each is an evaluation. One is kept back, for judging what comes of them.
        """
        evaluator, cases = self._context.evaluator, self._context.fresh_cases[places]
        allowed = 0 if self._is_late() else self.allowance.evaluations - self.work.evaluations - 1
        count = int(min(images.total, allowed))
        if count > 0:
            self._require(count * horizon)
            if isinstance(evaluator, WorkerEvaluator):
                scores = evaluator.evaluate_each(images, cases[:count], horizon)
            else:
                ones = (Images.of([images.image(at)]) for at in range(count))
                scores = Scores.join(
                    [evaluator.evaluate(each, cases[at, None]) for at, each in enumerate(ones)]
                )
            self.work.steps += steps_taken(scores, horizon)
            self.work.evaluations += count
        if count < images.total:
            raise Spent
        return scores

    def score(self, images: Images, places: Integers) -> Scores:
        """Every image on every one of these cases, to its end."""
        case_steps = self._context.stock.case_steps
        self._require(images.total * len(places) * case_steps)
        scores = self._context.evaluator.evaluate(images, self._context.fresh_cases[places])
        self.work.steps += steps_taken(scores, case_steps)
        return scores

    def _require(self, steps: int) -> None:
        if steps > self.steps_left:
            self.was_short_of_steps = True
            raise Spent

    def recordings(self, formulas: Sequence[str], lengths: int = 1) -> list[Recording]:
        """A run of each law, to its end, until they add up to about so many lengths of a case."""
        context, recordings = self._context, list[Recording]()
        until = self.work.steps + lengths * min(RECORDED_STEPS, context.stock.case_steps)
        for formula, case in zip(formulas, context.fresh_cases[self.draw(len(formulas))], strict=True):
            image = compiled(context.stock.language, formula).image
            if image and self.work.steps < until and context.stock.case_steps <= self.steps_left:
                recordings.append(context.record(image, case, MOST_FRAMES))
                self.work.steps += int(recordings[-1].ticks[-1])
        return recordings
