"""Scores laws in the simulator, within a budget of evaluations."""

import math
from collections.abc import Sequence

import numpy as np

from evoboard.baseline.law import Law
from evoboard.baseline.tuner import tune
from evoboard_sim.evaluator import Floats, Images, Integers
from evoboard_sim.simulation import Simulation

POPULATION = 12
GAIN_CHARGE = 0.015
"""A loop gain e times as high must lower the cost by this share. It keeps margins where noise does not."""
JUDGED_CASES = 192
HARD_CASES = 3
HARD = 8.0
"""A case is hard if it costs this many times the median, as a failure does."""


class Trials:
    """Each generation is tuned on a few fresh cases, and laws are judged on more. Both add the hard ones."""

    def __init__(
        self, simulation: Simulation, pool: Integers, at_once: int, rng: np.random.Generator
    ) -> None:
        self.evaluations = 0
        self._simulation = simulation
        self._pool = pool
        self._at_once = min(at_once, len(pool))
        self._rng = rng
        self._hard = np.zeros(0, np.int64)

    def case_costs(self, laws: Sequence[Law], cases: int = JUDGED_CASES) -> Floats:
        return self._case_costs(Images.join([law.images([law.gains]) for law in laws]), cases)

    def _case_costs(self, images: Images, cases: int) -> Floats:
        self.evaluations += len(images)
        chosen = np.union1d(np.arange(min(cases, len(self._pool))), self._hard)
        return self._simulation.evaluate(images, self._pool[chosen]).case_costs

    def mean_cost(self, law: Law) -> float:
        return float(self.case_costs([law], len(self._pool)).mean())

    def judge(self, laws: Sequence[Law]) -> Floats:
        """Each law's mean cost, with the charge for its gain."""
        return _charged_means(laws, self.case_costs(laws))

    def screen(self, laws: Sequence[Law]) -> Floats:
        """Like `judge`, but quick enough for many."""
        return _charged_means(laws, self._case_costs(Law.rough_images(laws), self._at_once))

    def tuned(self, law: Law, budget: int, step: float) -> Law:
        """Never judged worse than the law that it starts from."""
        if budget < POPULATION or not law.constants:
            return law

        def scorer(gains: Sequence[Floats]) -> list[float]:
            drawn = self._rng.choice(len(self._pool), self._at_once, replace=False)
            cases = self._pool[np.union1d(drawn[len(self._hard) :], self._hard)]
            costs = self._simulation.evaluate(law.images(gains), cases).cost
            return [_charged(cost, law, each) for cost, each in zip(costs.tolist(), gains, strict=True)]

        self.evaluations += budget
        seed = int(self._rng.integers(2**31))
        result = tune(law, scorer, budget, seed=seed, step=step, population=POPULATION)
        finalists = [law, result.centre, result.law]
        return finalists[int(np.argmin(self.judge(finalists)))]

    def dwell_on_failures(self, law: Law) -> bool:
        """From now on, train on the few cases that this law does far worse on. False if it has none."""
        costs = self.case_costs([law], len(self._pool))[0]
        worst = np.argsort(-costs)[: min(HARD_CASES, self._at_once // 4)]
        usual = np.median(costs)
        hard = worst[costs[worst] > HARD * usual] if usual > 0 else worst[:0]
        self._hard = hard if len(hard) else self._hard
        return bool(len(hard))


def _charged_means(laws: Sequence[Law], case_costs: Floats) -> Floats:
    pairs = zip(case_costs.mean(axis=1), laws, strict=True)
    return np.array([_charged(cost, law, law.gains) for cost, law in pairs])


def _charged(cost: float, law: Law, gains: Floats) -> float:
    return cost * (1 + math.copysign(GAIN_CHARGE * math.log1p(law.loop_gain(gains)), cost))
