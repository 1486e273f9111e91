"""Tunes a template on a plant, within an allowance, for as long as that pays."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evoboard.tuning.template import Template
from evoboard.tuning.tuner import Tuner
from evoboard_sim.evaluator import Evaluator, Floats, Images, Integers

GENERATIONS_PER_ROUND = 8
CHECKED_BATCHES = 8
"""After each round the tuner's centre is checked on this many times the cases of a generation."""
FINALISTS, FINAL_BATCHES = 3, 24
"""The result is chosen on more cases, among the start, the best centre, and the last ones that came close."""
CLOSE = 0.02
SHAKE, SHAKEN_WEIGHT = 0.02, 0.1
"""Constants that fail when they are moved a little leave no margin for cases that were never drawn."""
SMALLEST_GAIN = 0.003
CATCHING_UP = 0.25
"""The share of its lag behind the best constants that a round must make up."""
FAILURE = 7.0
FORGETTING, MOST_DANGERS = 0.2, 64
FIRST_DANGER = 0.05
"""That of a case which is known to be hard, until candidates show how many of them fail it."""


class Spent(Exception):
    """The allowance has run out."""


@dataclass
class Work:
    evaluations: float = 0
    steps: float = 0
    """Of the plant."""


@dataclass(frozen=True)
class Schedule:
    step: float
    """How far tuning first looks, along the axes that it is given."""
    patience: int = 2
    """It stops after this many rounds without a gain."""
    rounds: int = 12
    candidates: int | None = None
    """In a generation, if not the usual number."""


def failure_cost(costs: Floats) -> float:
    """From one law's costs on usual cases: a case that costs more than this has failed."""
    ordered = np.sort(costs)
    low, middle, high = (float(ordered[int(share * len(ordered))]) for share in (0.1, 0.5, 0.9))
    return high + FAILURE * max(high - low, abs(middle)) if high < math.inf else math.inf


class Trainer:
    """Candidates meet fresh cases of the pool. Up to half are instead those that others have lately failed.

    The best constants often lie at the very edge of failing, and fresh cases alone seldom show where that is.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        pool: Integers,
        hard: Sequence[int],
        at_once: int,
        rng: np.random.Generator,
        may_go_on: Callable[[Work], float] = lambda work: math.inf,
        fresh: int | None = None,
    ) -> None:
        """`hard` holds places in the pool, and fresh cases come from its first `fresh`.

        `may_go_on` says how many more evaluations are allowed.
        """
        self._fresh = fresh or len(pool)
        self.rng = rng
        self.pool = pool
        self.work = Work()
        self._evaluator = evaluator
        self._dangers = dict.fromkeys(hard, FIRST_DANGER)
        self.at_once = at_once
        self._may_go_on = may_go_on
        self.last_gain = 0.0
        """The share of the cost that the last tuning saved."""
        self._failure_cost = math.inf
        self._dangerous_share = 1 / 8
        self._magnitude = 0.0
        """Of the best cost that was last seen: what shares are shares of."""

    def costs(self, images: Images, places: Sequence[int]) -> Floats:
        """Each image's, on the cases at these places in the pool."""
        allowed = int(min(images.total, self._may_go_on(self.work)))
        if allowed > 0:
            scores = self._evaluator.evaluate(
                Images(images.data, images.starts[: allowed + 1]), self.pool[list(places)]
            )
            self.work.evaluations += allowed
            self.work.steps += int(scores.steps.sum())
        if allowed < images.total:
            raise Spent
        self._note_failures(places, scores.case_costs)
        if scores.cost.min() < math.inf:
            self._magnitude = scores.magnitude(int(scores.cost.argmin()))
        return scores.cost

    def watch_for_failures(self, cost: float, known: Sequence[int]) -> None:
        """Cases that cost more than this fail, as those at the `known` places do."""
        self._failure_cost = cost
        self._dangers |= dict.fromkeys(known, 1.0)
        self._dangerous_share = 1 / 2 if known else 1 / 8

    def draw(self, batches: int = 1) -> list[int]:
        count = batches * self.at_once
        if count >= len(self.pool):
            return list(range(len(self.pool)))
        known = list(self._dangers)
        odds = np.array(list(self._dangers.values())) * self.rng.exponential(size=len(known))
        dangerous = [
            known[at] for at in np.argsort(-odds)[: min(count // 2, 2 + int(count * self._dangerous_share))]
        ]
        return [*dangerous, *self.rng.integers(self._fresh, size=count - len(dangerous)).tolist()]

    def _note_failures(self, places: Sequence[int], costs: Floats) -> None:
        shares = (costs > self._failure_cost).mean(axis=0)
        for place, share in zip(places, shares.tolist(), strict=True):
            # A case that every one of many candidates fails does not tell them apart.
            share = min(share, 1 - share + 1 / len(costs))
            if place in self._dangers:
                self._dangers[place] += FORGETTING * (share - self._dangers[place])
            elif share:
                self._dangers[place] = share
        if len(self._dangers) > MOST_DANGERS:
            self._dangers = dict(sorted(self._dangers.items(), key=lambda each: -each[1])[:MOST_DANGERS])

    def tune(
        self,
        template: Template,
        constants: Floats,
        axes: Floats,
        schedule: Schedule,
        charges: Callable[[Floats], Floats | float] = lambda rows: 0.0,
        limits: Floats | float = math.inf,
    ) -> None:
        """Improve the constants in place, so that nothing is lost when the allowance runs out.

        The columns of `axes` are large changes of them. `charges` gives a share to add to each row's cost,
        and `limits` their greatest magnitudes.
        """

        def charged(rows: Floats, places: Sequence[int]) -> Floats:
            plain = self.costs(template.images(rows.clip(-limits, limits)), places)
            return np.asarray(plain + self._magnitude * charges(rows))

        constants[:] = constants.clip(-limits, limits)
        start, checked = constants.copy(), self.draw(CHECKED_BATCHES)
        template.make_room(np.abs(start) + schedule.step * np.linalg.norm(axes, axis=1))
        tuner = Tuner(len(start), schedule.step, self.rng, schedule.candidates)
        at_start = least = float(charged(start[None], checked)[0])
        record, misses, finalists = math.inf, 0, [start]
        for _ in range(schedule.rounds):
            for _ in range(GENERATIONS_PER_ROUND):
                tuner.tell(charged(start + tuner.ask() @ axes.T, self.draw()).tolist())
            centre = (start + axes @ tuner.centre).clip(-limits, limits)
            cost = float(charged(centre[None], checked)[0])
            # A tuner first falls behind its start. It goes on for as long as it is catching up.
            wanted = max(SMALLEST_GAIN * self._magnitude, CATCHING_UP * (cost - at_start))
            misses = 0 if cost < math.inf and cost + wanted < record else misses + 1
            record = min(record, cost)
            if cost < least + CLOSE * self._magnitude:
                finalists.append(centre)
            if cost < least:
                constants[:], least = centre, cost
            if misses >= schedule.patience:
                break
        self.last_gain = 0.0
        if len(finalists) > 1:
            others = np.unique([constants, *finalists[-FINALISTS:]], axis=0)
            rows = np.vstack([start, others[(others != start).any(axis=1)]])
            costs = self._final_costs(rows, axes, charged)
            constants[:] = rows[costs.argmin()]
            if costs.argmin():
                self.last_gain = float(costs[0] - costs.min()) / (self._magnitude or 1.0)

    def _final_costs(
        self, rows: Floats, axes: Floats, costs: Callable[[Floats, Sequence[int]], Floats]
    ) -> Floats:
        shake = axes @ self.rng.normal(0, SHAKE, len(axes))
        few, many = self.draw(CHECKED_BATCHES), self.draw(FINAL_BATCHES)
        shaken = costs(np.vstack([rows + shake, rows - shake]), few).reshape(2, -1).mean(axis=0)
        return np.asarray(costs(rows, many) + SHAKEN_WEIGHT * shaken * len(many) / len(few))
