"""Functions to wrap a subtree in, with first constants that suit its values whatever their units."""

import math
import random
from collections.abc import Callable, Collection
from typing import NamedTuple

from evoboard.regression import nodes as n
from evoboard.regression.nodes import Node


class Extent(NamedTuple):
    """Of the values to be wrapped."""

    low: float
    high: float

    @property
    def width(self) -> float:
        return (self.high - self.low) or 1.0

    def inside(self, rng: random.Random) -> float:
        return self.low + self.width * rng.uniform(0.1, 0.9)

    def clearance(self, rng: random.Random) -> float:
        return self.width * 10 ** rng.uniform(-1.3, 0.7)


Shape = Callable[[Extent, random.Random], list[Node]]
"""Gives the nodes to put before the subtree; none if the shape does not suit it."""


def _bare(kind: int) -> Shape:
    def shape(extent: Extent, rng: random.Random) -> list[Node]:
        reach = max(-extent.low, extent.high)
        suits = {
            n.INVERSE: extent.low * extent.high > 0,
            n.ROOT: extent.low >= 0,
            n.LOG: extent.low > 0,
            n.ABS: extent.low < 0 < extent.high,
            n.SQUARE: True,
        }
        return [(kind, 0.0)] if suits.get(kind, reach < 30) else []

    return shape


def _beyond_its_pole(kind: int) -> Shape:
    def shape(extent: Extent, rng: random.Random) -> list[Node]:
        if rng.random() < 0.6:
            return [(kind, 0.0), (n.SHIFT, extent.clearance(rng) - extent.low)]
        if kind == n.INVERSE:
            return [(kind, 0.0), (n.SHIFT, -extent.clearance(rng) - extent.high)]
        return [(kind, 0.0), (n.SHIFT, extent.clearance(rng) + extent.high), (n.SCALE, -1.0)]

    return shape


def _about_a_point(kind: int) -> Shape:
    return lambda extent, rng: [(kind, 0.0), (n.SHIFT, -extent.inside(rng))]


def _limit(kind: int) -> Shape:
    return lambda extent, rng: [(kind, extent.inside(rng))]


def _growth(extent: Extent, rng: random.Random) -> list[Node]:
    rate = rng.choice((-1, 1)) * 10 ** rng.uniform(-0.3, 1) / extent.width
    return [(n.EXP, 0.0), (n.SCALE, rate)] if abs(rate) * max(-extent.low, extent.high) < 60 else []


def _frequency(extent: Extent, rng: random.Random) -> Node:
    return n.SCALE, 10 ** rng.uniform(0.2, 1.5) / extent.width


def _wave(extent: Extent, rng: random.Random) -> list[Node]:
    return [(rng.choice((n.SIN, n.COS)), 0.0), _frequency(extent, rng)]


def _wave_with_phase(extent: Extent, rng: random.Random) -> list[Node]:
    return [(n.SIN, 0.0), (n.SHIFT, rng.uniform(0, math.pi)), _frequency(extent, rng)]


def _power(extent: Extent, rng: random.Random) -> list[Node]:
    return [(n.POWER, rng.choice((-2, -0.5, 0.5, 1.01, 1.5, 3)))] if extent.low > 0 else []


def _shift(extent: Extent, rng: random.Random) -> list[Node]:
    return [(n.SHIFT, rng.gauss(0, 0.01) * extent.width)]


def _scale(extent: Extent, rng: random.Random) -> list[Node]:
    return [(n.SCALE, 1.0)]


def _bell(extent: Extent, rng: random.Random) -> list[Node]:
    radius = extent.width * rng.uniform(0.1, 0.5)
    square = _about_a_point(n.SQUARE)(extent, rng)
    if rng.random() < 0.5:
        return [(n.EXP, 0.0), (n.SCALE, -(radius**-2)), *square]
    return [(n.INVERSE, 0.0), (n.SHIFT, radius**2), *square]


def _logistic(extent: Extent, rng: random.Random) -> list[Node]:
    growth = _growth(extent, rng)
    return growth and [(n.INVERSE, 0.0), (n.SHIFT, math.exp(growth[1][1] * extent.inside(rng))), *growth]


BARE = [_bare(kind) for kind in (n.INVERSE, n.SQUARE, n.ROOT, n.LOG, n.EXP, n.SIN, n.COS, n.ABS)]
SHAPES: list[Shape] = [
    *BARE,
    *(_beyond_its_pole(kind) for kind in (n.INVERSE, n.INVERSE, n.LOG, n.ROOT)),
    *(_about_a_point(kind) for kind in (n.SQUARE, n.ABS)),
    *(_limit(kind) for kind in (n.AT_LEAST, n.AT_MOST)),
    *(
        _growth,
        _growth,
        _wave,
        _wave,
        _wave_with_phase,
        _power,
        _power,
        _shift,
        _shift,
        _scale,
        _bell,
        _logistic,
    ),
]


def wrapping(
    extent: Extent, allowed: Collection[int], rng: random.Random, shape: Shape | None = None
) -> list[Node]:
    """Of this shape, or of one that is drawn; none if it does not suit or is not allowed."""
    nodes = (shape or rng.choice(SHAPES))(extent, rng)
    return nodes if all(kind in allowed for kind, _ in nodes) else []
