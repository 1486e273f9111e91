"""A room of square tiles, and what a ring of twelve sonars reads in it. Lengths are in feet."""

import math
from collections.abc import Sequence

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Flags, Floats

TILE = 2.3
DIRECTIONS = 12
"""Headings are multiples of 30 degrees anticlockwise from east; ray k points 15 degrees further."""
HEADINGS = tuple((math.cos(k * math.pi / 6), math.sin(k * math.pi / 6)) for k in range(DIRECTIONS))
RAYS = tuple(
    (math.cos((k + 0.5) * math.pi / 6), math.sin((k + 0.5) * math.pi / 6)) for k in range(DIRECTIONS)
)
# Closes the joint between two walls against a ray that meets it exactly.
OVERLAP = 1e-9


def koza_walls() -> Flags:
    """12 tiles square, with protrusions from the east and south walls. Top row first."""
    walls = np.zeros((12, 12), np.bool_)
    walls[4:6, 9:] = walls[9:, 4:6] = True
    return walls


def _faces(is_face: Flags) -> Floats:
    """Rows of (position, middle, half length) for each unbroken run along the second axis."""
    line, ends = np.nonzero(np.diff(is_face, axis=1, prepend=False, append=False))
    first, last = ends[0::2], ends[1::2]
    tiles: Floats = np.column_stack([line[0::2], (first + last) / 2 - 1, (last - first) / 2 + OVERLAP])
    return tiles * TILE


class Room:
    """The floor's south-west corner is (0, 0), and a wall runs round the outside."""

    def __init__(self, walls: Flags) -> None:
        rows, columns = np.nonzero(~walls)
        if not len(rows):
            raise EvoboardError("the room has no floor; mark floor tiles with .")
        inside = walls[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        self.height, self.width = (TILE * side for side in inside.shape)
        self.is_wall: Flags = np.pad(inside[::-1].T, 1, constant_values=True)
        """Indexed by `tile_at`."""
        around = np.lib.stride_tricks.sliding_window_view(np.pad(self.is_wall, 1), (3, 3))
        self.is_edge: Flags = around.any(axis=(2, 3)) & ~self.is_wall
        self.faces = [
            (axis, sign, _faces(np.diff(np.moveaxis(self.is_wall, axis, 0).astype(int), axis=0) == sign))
            for axis in (0, 1)
            for sign in (1, -1)
        ]

    def tile_at(self, x: float, y: float) -> tuple[int, int]:
        return int(x / TILE + 1), int(y / TILE + 1)

    def cast(self, x: float, y: float) -> Sequence[float]:
        """The distance to the nearest wall along each of the twelve rays."""
        ranges = [self.width + self.height for _ in RAYS]
        for axis, sign, faces in self.faces:
            across, along = (x, y) if axis == 0 else (y, x)
            for position, middle, half_length in faces:
                gap = position - across
                if gap * sign >= 0:
                    ranges = [
                        _shorten(length, gap, along - middle, half_length, ray[axis], ray[1 - axis])
                        if ray[axis] * sign > 0
                        else length
                        for length, ray in zip(ranges, RAYS, strict=True)
                    ]
        return ranges


def _shorten(
    length: float, gap: float, offset: float, half_length: float, toward: float, aside: float
) -> float:
    distance = gap * (1 / toward)
    return min(length, distance if abs(offset + distance * aside) <= half_length else math.inf)
