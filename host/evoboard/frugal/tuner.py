"""An evolution strategy with mirrored pairs, which needs fewer noisy episodes than CMA-ES does."""

import math
from typing import NamedTuple

import numpy as np

from evoboard_sim.evaluator import Floats, Integers

PATH_RATE, STEP_RATE = 0.3, 0.2
GROWTH_ON_A_PLATEAU = 1.3


class Pace(NamedTuple):
    """A step of 1 is a large change."""

    first_step: float
    shortest_step: float
    longest_step: float
    candidates: int
    """In a generation."""
    learning_rate: float = 1.0
    lone_share: float = 0.0
    """Of the pairs, that put their whole step into one kind of term. Such leaps get out of local optima."""


class MirroredTuner:
    """It searches around the origin. `kinds` has a number for each gain, the same for those of like terms."""

    def __init__(
        self, kinds: Integers, pace: Pace, step: float, path: Floats, rng: np.random.Generator
    ) -> None:
        self.centre = np.zeros(len(kinds))
        self.step = step
        self.path = path if len(path) == len(kinds) else np.zeros(len(kinds))
        """Where it has lately gone. The step grows while that is one way, and shrinks while it zigzags."""
        self._kinds = kinds
        self._pace = pace
        self._rng = rng

    def ask(self) -> Floats:
        """A row for each candidate. Each is followed by its mirror image."""
        rng, kinds, pairs = self._rng, self._kinds, self._pace.candidates // 2
        self._directions = rng.standard_normal((pairs, len(kinds)))
        for pair in np.flatnonzero(rng.random(pairs) < self._pace.lone_share):
            is_moved = kinds == rng.choice(kinds)
            self._directions[pair] *= is_moved / math.sqrt(is_moved.mean())
        both = np.stack([self._directions, -self._directions], axis=1)
        return self.centre + self.step * both.reshape(-1, len(kinds))

    def tell(self, weights: Floats) -> None:
        """How good each candidate is, on a scale of about 1."""
        pace = self._pace
        leads = weights[::2] - weights[1::2]
        if not leads.any():
            growth = GROWTH_ON_A_PLATEAU
        else:
            heading = leads @ self._directions
            self.centre = self.centre + pace.learning_rate * self.step * heading / len(weights)
            # By chance alone, each part of the path has a variance of 1.
            news = math.sqrt(PATH_RATE * (2 - PATH_RATE)) * heading / np.linalg.norm(leads)
            self.path = (1 - PATH_RATE) * self.path + news
            growth = math.exp(STEP_RATE * min(float(np.mean(self.path**2)) - 1, 1))
        self.step = min(max(self.step * growth, pace.shortest_step), pace.longest_step)


def weights_by_rank(costs: Floats) -> Floats:
    """Most goes to the best few and none to the worse half, as in CMA-ES. Equal costs get equal weights."""
    ranks = 1 + (costs[:, None] > costs).sum(axis=1)
    weights = np.maximum(np.log((len(costs) + 1) / 2 / ranks), 0)
    return np.asarray(weights / (weights.std() or 1.0))
