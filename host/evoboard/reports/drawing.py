"""Charts as plain data, so that the page and the picture files show the same thing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from evoboard_sim.evaluator import Floats, Integers

Colour = Literal["ink", "grey", "faint", "paper", "blue", "orange", "green", "mint", "sky", "red", "violet"]
Style = Literal["line", "dashed", "fill", "dots"]
# On a light page, and on a dark one.
PALETTE: dict[Colour, tuple[str, str]] = {
    "ink": ("#1c2433", "#e6eaf2"),
    "grey": ("#6b7689", "#929db1"),
    "faint": ("#e4e8ef", "#2c3444"),
    "paper": ("#ffffff", "#1a202c"),
    "blue": ("#2563eb", "#6ea3ff"),
    "orange": ("#e8620c", "#ff9a4d"),
    "green": ("#0d9464", "#3ecf96"),
    "mint": ("#c5efdc", "#1c4b3d"),
    "sky": ("#d9e6fd", "#243a63"),
    "red": ("#d1242f", "#ff7b83"),
    "violet": ("#a23bd6", "#d59bf6"),
}
MARGIN = 0.05
FARTHEST = 1e100
FEW_DECADES = 3
"""A logarithmic axis shorter than this has ticks at 2 and 5 too."""


@dataclass(frozen=True)
class Mark:
    points: Floats
    """Rows of x and y. A row that is not finite lifts the pen."""
    colour: Colour
    style: Style = "line"
    width: float = 2.0
    label: str = ""
    spans: Integers | None = None
    """In a replay, the slice of the points that each frame shows."""
    is_overlay: bool = False
    """It belongs to the baseline: the page can hide it, and pictures leave it out."""


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str
    colour: Colour = "ink"


@dataclass(frozen=True)
class Axis:
    label: str = ""
    ends: tuple[float, float] | None = None
    """By default, a little beyond the marks."""
    log: bool = False
    whole: bool = False
    """It counts something, so no tick falls between whole numbers."""
    names: Sequence[str] = ()
    """Written at 0, 1, 2 and so on, in place of numbers."""
    zero_at: float | None = None
    """Where a logarithmic axis, which has no place for 0, draws it."""

    def scaled(self, values: ArrayLike) -> Floats:
        numbers = np.asarray(values, float)
        return (
            np.log10(np.where(numbers <= 0, self.zero_at or 1 / FARTHEST, numbers)) if self.log else numbers
        )

    def around(self, values: Floats) -> tuple[float, float]:
        if self.ends:
            return self.ends
        has_place = (values > 0) | bool(self.zero_at) | (not self.log)
        values = self.scaled(values[(np.abs(values) < FARTHEST) & has_place])
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
        room = MARGIN * (high - low) if high - low > 1e-9 * abs(high) else 0.1 * abs(high) or 1.0
        return (10 ** (low - room), 10 ** (high + room)) if self.log else (low - room, high + room)


@dataclass(frozen=True)
class Chart:
    title: str
    marks: Sequence[Mark]
    x: Axis | None = None
    y: Axis | None = None
    """A chart without axes is a picture; an axis without a label only sets the ends."""
    to_scale: bool = False
    """A unit is as long across as it is up."""
    size: tuple[int, int] = (500, 290)
    """In pixels."""
    texts: Sequence[Text] = ()
    readouts: Sequence[str] = ()
    """In a replay, what to write beside the title in each frame."""

    @property
    def has_axes(self) -> bool:
        return bool(self.x and self.x.label)

    def ends(self) -> tuple[tuple[float, float], tuple[float, float]]:
        points = np.vstack([np.empty((0, 2)), *(mark.points for mark in self.marks)])
        return (self.x or Axis()).around(points[:, 0]), (self.y or Axis()).around(points[:, 1])


def xy(x: ArrayLike, y: ArrayLike) -> Floats:
    """Join coordinates along a new last axis."""
    return np.stack(np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float)), -1)


def apart(shapes: ArrayLike) -> Floats:
    """Shapes of equally many points, as one list with the pen lifted after each."""
    points = np.asarray(shapes, float)
    gaps = np.full((*points.shape[:-2], 1, 2), np.nan)
    return np.concatenate([points, gaps], -2).reshape(-1, 2)


def box(left: float, bottom: float, right: float, top: float) -> Floats:
    return xy([left, right, right, left, left], [bottom, bottom, top, top, bottom])


def circle(radius: float, sides: int = 24) -> Floats:
    angles = np.linspace(0, math.tau, sides + 1)
    return radius * xy(np.cos(angles), np.sin(angles))


def placed(shape: ArrayLike, x: ArrayLike, y: ArrayLike, angle: ArrayLike = 0.0) -> Floats:
    """A copy of the shape for each x and y, turned anticlockwise by the angle."""
    outline = np.asarray(shape, float) @ [1, 1j]
    with np.errstate(invalid="ignore"):
        turn, place = np.exp(1j * np.asarray(angle, float)), xy(x, y) @ [1, 1j]
        points = outline * turn[..., None] + place[..., None]
    return xy(points.real, points.imag)


def moving(shapes: Floats, colour: Colour, style: Style = "fill", width: float = 2.0) -> Mark:
    """One shape, or one dot, for each frame."""
    points = shapes.reshape(-1, 2)
    each = len(points) // len(shapes)
    starts = each * np.arange(len(shapes))
    return Mark(points, colour, style, width, spans=np.column_stack([starts, starts + each]))


def growing(mark: Mark, counts: ArrayLike | None = None) -> Mark:
    """Show more of the points in each frame: `counts` of them, or one more each time."""
    shown = np.arange(len(mark.points)) + 1 if counts is None else np.asarray(counts)
    return replace(mark, spans=np.column_stack([np.zeros_like(shown), shown]))


def appearing(shapes: Floats, is_shown: ArrayLike, colour: Colour, label: str = "") -> Mark:
    """Shapes that stay once they are there. `is_shown` has a row per frame and a column per shape."""
    shown = np.asarray(is_shown, bool)
    order = np.argsort(-shown.sum(axis=0), kind="stable")
    mark = Mark(apart(shapes[order]), colour, "fill", label=label)
    return growing(mark, shown.sum(axis=1) * (shapes.shape[1] + 1))


def stairs(x: ArrayLike, y: ArrayLike) -> Floats:
    """Each y holds until the next x."""
    return xy(np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1])


def number(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "diverged"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0.0:.4g}"
