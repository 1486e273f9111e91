"""One stretch of tuning a law's gains, at one episode a candidate."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoboard.frugal.purse import Purse
from evoboard.frugal.tuner import MirroredTuner, Pace, weights_by_rank
from evoboard.tuning.template import Template
from evoboard.tuning.trainer import Spent
from evoboard_sim.evaluator import Floats, Images, Integers

GROUP = 4
"""So many candidates share a case."""
MOST_GENERATIONS = 300
ROOM_FOR_ENDINGS, LATE_ENDING, ENDINGS_KEPT = 1.8, 0.8, 60
"""An episode may last so many times this quantile of the latest that ended by themselves."""
AVERAGED = 0.4
"""The result is the mean centre over this last share of the generations, or all of them when settling."""
SPREAD_RATE = 0.1
TELLING = 2.0
"""A case is met again if it spreads its group's costs by this many times what most do."""
TELLING_SHARE, MOST_TELLING, FADING = 0.3, 8, 0.8


@dataclass(frozen=True)
class Stretch:
    steps: float
    """It ends with the generation that passes this."""
    pace: Pace
    horizons: tuple[int, int]
    """The fewest and the most steps after which an episode is cut off."""
    wage: float
    """Added to an episode's cost for each step that it lasts."""
    is_settling: bool
    is_wary: bool
    """Then costs count by their size, and telling cases come back. Ranks alone let rare failures creep in."""


class Memory(NamedTuple):
    """What the next stretch goes on from, as plain data."""

    step: float
    path: Sequence[float] = ()
    endings: Sequence[int] = ()
    spread: float = 0.0
    """Of the costs within a group, lately."""
    telling: Sequence[Sequence[float]] = ()
    """The spread and the place of each case to meet again, the most telling first."""


class Climb:
    """The gains are `start + axes @ point`, for the tuner's points."""

    def __init__(self, purse: Purse, stretch: Stretch, memory: Memory, kinds: Integers) -> None:
        self._purse = purse
        self._stretch = stretch
        self._tuner = MirroredTuner(kinds, stretch.pace, memory.step, np.array(memory.path), purse.rng)
        self._endings = [*memory.endings]
        self._spread = memory.spread
        self._telling = [(spread, int(place)) for spread, place in memory.telling]

    @property
    def memory(self) -> Memory:
        return Memory(self._tuner.step, self._tuner.path.tolist(), self._endings, self._spread, self._telling)

    def gains(self, template: Template, start: Floats, axes: Floats) -> Floats | None:
        """Rows: the best guess, the centre to go on from, and then candidates such as it would try next.

        None if not one generation was paid for.
        """
        purse, tuner = self._purse, self._tuner
        centres, until = list[Floats](), purse.work.steps + self._stretch.steps
        with contextlib.suppress(Spent):
            while len(centres) < MOST_GENERATIONS and purse.work.steps < until:
                tuner.tell(self._weights(self._costs(template.images(start + tuner.ask() @ axes.T))))
                centres.append(tuner.centre)
        if not centres:
            return None
        averaged = centres if self._stretch.is_settling else centres[-math.ceil(AVERAGED * len(centres)) :]
        best_guess = np.mean(averaged, axis=0)
        return np.asarray(start + np.vstack([best_guess, tuner.centre, tuner.ask()[::2]]) @ axes.T)

    def _horizon(self) -> int:
        least, most = self._stretch.horizons
        wanted = ROOM_FOR_ENDINGS * np.quantile(self._endings or [0], LATE_ENDING)
        return min(max(least, round(wanted)), most)

    def _costs(self, images: Images) -> Floats:
        """Each beside the mean of its group, which takes out the luck of the case."""
        horizon, groups = self._horizon(), images.total // GROUP
        places = self._purse.draw(groups)
        again = self._telling[: int(TELLING_SHARE * groups + self._purse.rng.random())]
        places[: len(again)] = [place for _, place in again]
        scores = self._purse.try_out(images, places.repeat(GROUP), horizon)
        self._endings = (self._endings + scores.steps[scores.steps < horizon].tolist())[-ENDINGS_KEPT:]
        costs = scores.cost + self._stretch.wage * scores.steps
        finite = costs[np.isfinite(costs)]
        worst = finite.max() + np.ptp(finite) + 1.0 if len(finite) else 0.0
        costs = np.minimum(costs, worst).reshape(groups, GROUP)
        if self._stretch.is_wary:
            self._note_telling(places, costs.std(axis=1), len(again))
        return np.asarray(costs - costs.mean(axis=1, keepdims=True)).ravel()

    def _note_telling(self, places: Integers, spreads: Floats, met_again: int) -> None:
        telling = np.flatnonzero(spreads > TELLING * np.median(spreads))
        found = [(float(spreads[at]), int(places[at])) for at in telling]
        waiting = [(FADING * spread, place) for spread, place in self._telling[met_again:]]
        self._telling = sorted(found + waiting, reverse=True)[:MOST_TELLING]

    def _weights(self, costs: Floats) -> Floats:
        if not self._stretch.is_wary:
            return weights_by_rank(costs)
        spread = float(costs.std())
        self._spread += (spread - self._spread) * (SPREAD_RATE if self._spread else 1.0)
        return -costs / (self._spread or 1.0)
