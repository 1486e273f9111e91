"""Shortest paths through corridors on a grid whose edges wrap round."""

from dataclasses import dataclass

import numpy as np

from evoboard_sim.evaluator import Flags, Integers
from evoboard_sim.noise import Noise

CLOCKWISE = ((-1, 0), (0, 1), (1, 0), (0, -1))
FAR = 99
"""The distance to what is not in the labyrinth. Every path must be shorter."""


@dataclass
class Walker:
    cell: int
    heading: int = 0


class Labyrinth:
    """Open cells are numbered row by row; one more, `nowhere`, stands for walls and for absent things."""

    def __init__(self, is_open: Flags) -> None:
        self.nowhere = count = int(is_open.sum())
        self.cell_at = np.full(is_open.shape, count)
        self.cell_at[is_open] = range(count)
        self.ahead = np.stack(
            [np.roll(self.cell_at, (-down, -right), (0, 1))[is_open] for down, right in CLOCKWISE], -1
        )
        self.distance = np.full((count + 1, count + 1), FAR)
        np.fill_diagonal(self.distance[:count], 0)
        for _ in range(FAR):
            self.distance[:count] = np.minimum(self.distance[:count], self.distance[self.ahead].min(1) + 1)
        apart = np.abs(np.argwhere(is_open)[:, None] - np.argwhere(is_open))
        self.in_sight = (apart.min(2) == 0) & (apart.max(2) == self.distance[:count, :count])

    def nearest_first(self, is_wanted: Flags) -> Integers:
        """For each cell, a row of the wanted cells."""
        wanted = np.flatnonzero(is_wanted)
        return wanted[self.distance[:, wanted].argsort(kind="stable")]

    def approach(self, walker: Walker, target: int, sign: int) -> None:
        """Step toward the target, or away if the sign is -1. Of equal ways, take the first from north."""
        if target == self.nowhere:
            return
        least = FAR
        for heading, cell in enumerate(self.ahead[walker.cell]):
            if cell != self.nowhere and sign * self.distance[target, cell] < least:
                least, walker.heading = sign * self.distance[target, cell], heading
        walker.cell = self.ahead[walker.cell, walker.heading]

    def wander(self, walker: Walker, noise: Noise) -> None:
        """Step any way but back, unless it is a dead end."""
        back = walker.heading ^ 2
        ways = [cell != self.nowhere and way != back for way, cell in enumerate(self.ahead[walker.cell])]
        choice, walker.heading = noise.below(sum(ways)), back
        for heading, is_way in enumerate(ways):
            choice -= is_way
            if is_way and choice == -1:
                walker.heading = heading
        walker.cell = self.ahead[walker.cell, walker.heading]
