"""Finds where in a room a real robot's ring of sonars was read."""

import math
from collections.abc import Sequence

import numpy as np

from evoboard_sim.evaluator import Floats
from evoboard_sim.problems.common.room import DIRECTIONS, TILE, Room

BEARINGS = np.radians(75 - 30 * np.arange(DIRECTIONS))
REACH = np.array([1.5, 1.5, math.radians(36)])
"""How far one action may leave the robot from where the model puts it, in feet and radians."""
GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 3), -1).reshape(-1, 3)
ZOOMS = (1, 0.25, 0.06)
WORST_MISS = 0.3
"""As a share of the range. A lost echo counts for no more."""
DRIFT_COST = 0.003
"""Settles what the sonars cannot, such as the place along a corridor, in favour of the model."""


def locate(room: Room, guess: Sequence[float], sonars: Sequence[float]) -> list[float] | None:
    """The x, y and heading in radians, near the guess, that explain the sonars best; None if none do."""
    best = np.array(guess)
    for zoom in ZOOMS:
        poses = best + zoom * REACH * GRID
        misses = np.minimum(np.abs(sonars / _ranges(room, poses) - 1), WORST_MISS).mean(axis=1)
        misses += DRIFT_COST * np.abs((poses - guess) / REACH).sum(axis=1)
        tiles = (poses[:, :2] / TILE + 1).astype(int).T
        misses[room.is_wall.flat[np.ravel_multi_index(tuple(tiles), room.is_wall.shape, "clip")]] = np.inf
        best = poses[misses.argmin()]
    return best.tolist() if misses.min() < WORST_MISS / 2 else None


def _ranges(room: Room, poses: Floats) -> Floats:
    """`Room.cast` for many poses at once, and for headings between the model's twelve."""
    rays = np.cos(poses[:, 2:] + BEARINGS), np.sin(poses[:, 2:] + BEARINGS)
    ranges = np.full(rays[0].shape, np.inf)
    for axis, sign, faces in room.faces:
        toward = np.where(rays[axis] * sign > 0, rays[axis], np.nan)
        for position, middle, half_length in faces:
            distance = (position - poses[:, axis, None]) / toward
            aside = poses[:, 1 - axis, None] + distance * rays[1 - axis] - middle
            np.minimum(ranges, distance, out=ranges, where=(distance > 0) & (np.abs(aside) <= half_length))
    return ranges
