"""Scored programs, and the best of each size found so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evoboard.trees.programs import Programs
from evoboard_sim.evaluator import Integers, Scores


@dataclass(frozen=True)
class Population:
    """Programs, each with its scores, its number of nodes and the size of its image."""

    programs: Programs
    scores: Scores
    sizes: Integers
    image_bytes: Integers
    formulas: Sequence[str] = ()
    """What the programs were compiled from, if they were bred as formulas."""

    def __len__(self) -> int:
        return len(self.sizes)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            Programs.join([part.programs for part in parts]),
            Scores.join([part.scores for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.image_bytes for part in parts]),
            [formula for part in parts for formula in part.formulas],
        )

    def take(self, members: Integers) -> Self:
        return type(self)(
            self.programs.take(members),
            self.scores.take(members),
            self.sizes[members],
            self.image_bytes[members],
            [self.formulas[at] for at in members] if self.formulas else (),
        )

    def best_first(self) -> Integers:
        """By cost, then by size."""
        return np.lexsort((self.sizes, self.scores.cost))

    def front(self) -> Self:
        return self.take(self.front_members())

    def front_members(self) -> Integers:
        """Those that no other beats in both bytes and cost, smallest first. Of equals, the earliest."""
        order = np.lexsort((self.scores.cost, self.image_bytes))
        order = order[self.image_bytes[order] > 0]
        costs = self.scores.cost[order]
        is_gain = costs < np.minimum.accumulate(np.append(np.inf, costs[:-1]))
        return order[is_gain]

    def front_with(self, newcomers: Self) -> Self:
        """This front, with the newcomers that earn a place on it."""
        places = np.searchsorted(self.image_bytes, newcomers.image_bytes, "right")
        bars = np.append(np.inf, self.scores.cost)[places]
        earned = np.flatnonzero(newcomers.scores.cost < bars)
        return self.join([self, newcomers.take(earned)]).front() if len(earned) else self
