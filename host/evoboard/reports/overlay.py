"""Lays the baseline's run of a case over the controller's."""

from dataclasses import replace

import numpy as np

from evoboard.reports.drawing import Axis, Chart, Mark
from evoboard_sim.evaluator import Floats, Integers

ROBOT_COLOURS = ("blue", "orange", "ink")
"""Marks in other colours are scenery, which is not drawn again for the baseline."""
SCENE_GROWTH, PLOT_GROWTH = 0.5, 4.0
"""How far a view grows to follow the baseline, each way, as a share of its own size."""


def _ghost(mark: Mark, frames: Integers) -> Mark:
    ghost = replace(mark, colour="violet", label="", is_overlay=True)
    if mark.spans is None:
        return ghost
    spans = mark.spans.take(frames, axis=0, mode="clip")
    return replace(ghost, points=mark.points[: spans.max()], spans=spans)


def _grown(axis: Axis | None, ends: tuple[float, float], values: Floats, share: float) -> Axis:
    axis = axis or Axis()
    low, high = ends
    room = share * (high - low)
    least, most = replace(axis, ends=None).around(values)
    if (values < low).any():
        low = max(least, low - room)
    if (values > high).any():
        high = min(most, high + room)
    return replace(axis, ends=(low, high))


def _overlaid(chart: Chart, ghosts: list[Mark], layer: int, growth: float) -> Chart:
    """A baseline that runs away leaves the view, where it would otherwise flatten the controller's run."""
    points = np.vstack([np.empty((0, 2)), *(each.points for each in ghosts)])
    axes = zip((chart.x, chart.y), chart.ends(), points.T, strict=True)
    x, y = (_grown(axis, ends, values, growth) for axis, ends, values in axes)
    return replace(chart, marks=[*chart.marks[:layer], *ghosts, *chart.marks[layer:]], x=x, y=y)


def overlaid_scene(chart: Chart, other: Chart, frames: Integers) -> Chart:
    """`frames` holds the other's frame for each of the chart's."""

    def differs(mark: Mark) -> bool:
        return not any(np.array_equal(mark.points, own.points, equal_nan=True) for own in chart.marks)

    ghosts = [_ghost(mark, frames) for mark in other.marks if mark.colour in ROBOT_COLOURS and differs(mark)]
    robot = [at for at, mark in enumerate(chart.marks) if mark.colour in ROBOT_COLOURS]
    layer = next((at for at in robot if chart.marks[at].spans is not None), len(chart.marks))
    return _overlaid(chart, ghosts, layer, SCENE_GROWTH)


def overlaid_plot(plot: Chart, trace: Mark, times: Floats) -> Chart:
    """The other's trace, for as long as the plot's `times` last."""
    points = trace.points[trace.points[:, 0] <= times[-1]]
    ghost = replace(trace, points=points, colour="violet", is_overlay=True)
    return _overlaid(plot, [ghost], sum(mark.style == "fill" for mark in plot.marks), PLOT_GROWTH)
