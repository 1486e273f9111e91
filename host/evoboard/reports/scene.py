"""The drawing that a problem's `scene` method makes for the replay."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evoboard.reports import drawing
from evoboard.reports.drawing import PALETTE, Axis, Chart, Colour, Mark, Style, placed, xy
from evoboard_sim.evaluator import Floats

WIDTH = 500
LEAST_HEIGHT, MOST_HEIGHT = 200, 360
AXIS_HEIGHT = 50

Point = tuple[ArrayLike, ArrayLike]


class Scene:
    """One view of a replay, to scale, with x to the right and y up. Later shapes cover earlier ones.

    Each coordinate and angle is a number, or an array with a value for each frame, which makes it move.
    With a `unit`, the view has axes. `readouts` are texts to show beside the title, one for each frame.
    """

    def __init__(self, title: str, *, unit: str = "", readouts: Sequence[str] = ()) -> None:
        self._title = title
        self._unit = unit
        self._readouts = readouts
        self._marks: list[Mark] = []

    def line(
        self, *points: Point, colour: Colour = "blue", width: float = 2, dashed: bool = False, label: str = ""
    ) -> None:
        """Join the points, with a stroke `width` pixels wide."""
        corners = np.stack(np.broadcast_arrays(*(xy(*point) for point in points)), -2)
        self._add(corners, colour, "dashed" if dashed else "line", width, label)

    def disc(self, centre: Point, radius: float, *, colour: Colour = "blue", label: str = "") -> None:
        """A filled circle."""
        is_still = xy(*centre).ndim == 1
        outline = drawing.circle(radius, 96 if is_still else 16)
        self._add(placed(outline, *centre), colour, "fill", 0, label)

    def box(
        self,
        centre: Point,
        width: float,
        height: float,
        *,
        angle: ArrayLike = 0.0,
        colour: Colour = "blue",
        label: str = "",
    ) -> None:
        """A filled rectangle, turned anticlockwise by `angle` radians."""
        outline = drawing.box(-width / 2, -height / 2, width / 2, height / 2)
        self._add(placed(outline, *centre, angle), colour, "fill", 0, label)

    def curve(self, points: Point, *, colour: Colour = "grey", width: float = 2, label: str = "") -> None:
        """A line that stands still, through an array of x and one of y."""
        self._add(xy(*points).reshape(-1, 2), colour, "line", width, label)

    def trail(self, point: Point, *, colour: Colour = "blue", width: float = 1.5, label: str = "") -> None:
        """Where a moving point has been so far."""
        self.curve(point, colour=colour, width=width, label=label)
        self._marks[-1] = drawing.growing(self._marks[-1])

    def _add(self, points: Floats, colour: Colour, style: Style, width: float, label: str) -> None:
        if colour not in PALETTE:
            raise ValueError(f"there is no colour {colour!r}; use one of {', '.join(PALETTE)}")
        if points.ndim > 3:
            raise ValueError("a coordinate has several values for each frame; draw each shape by itself")
        spans = drawing.moving(points, colour).spans if points.ndim == 3 else None
        self._marks.append(Mark(points.reshape(-1, 2), colour, style, width, label, spans))

    def chart(self) -> Chart:
        """As tall as its shapes need."""
        (left, right), (bottom, top) = Chart("", self._marks).ends()
        needed = WIDTH * (top - bottom) / (right - left) + AXIS_HEIGHT * bool(self._unit)
        size = (WIDTH, round(min(max(needed, LEAST_HEIGHT), MOST_HEIGHT)))
        axis = Axis(self._unit)
        return Chart(self._title, self._marks, axis, axis, to_scale=True, size=size, readouts=self._readouts)
