"""Works out where a chart's parts go in pixels; page/chart.html writes them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoboard.reports.drawing import FEW_DECADES, Axis, Chart, Mark, Text
from evoboard_sim.evaluator import Floats

LEFT, TOP, RIGHT, BOTTOM = 76, 10, 24, 44
LETTER = 9
"""The width of one, in the larger type of a narrow screen."""
LETTERS_LEFT = 6
PIXELS_PER_TICK = (85, 48)
OUT_OF_SIGHT = 9999

Tick = tuple[float, str]


@dataclass(frozen=True)
class Stroke:
    mark: Mark
    path: str
    """As it looks in the last frame."""
    steps: str
    """For a mark that moves: a path command for each point, between spaces."""
    spans: str


@dataclass(frozen=True)
class Sheet:
    frame: tuple[int, int, int, int]
    """The left, top, width and height of the area that holds the marks."""
    strokes: Sequence[Stroke]
    texts: Sequence[Text]
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]


def _short(value: float) -> str:
    size, suffix = next((each for each in ((1e6, "M"), (1e3, "k")) if 1e4 <= abs(value) >= each[0]), (1, ""))
    return f"{value / size + 0.0:.6g}{suffix}" if abs(value) < 1e9 else f"{value:.2g}"


def ticks_between(axis: Axis, low: float, high: float, most: int) -> list[Tick]:
    """Round values between two ends, all as `Axis.scaled` gives them."""
    if axis.names:
        return list(enumerate(axis.names))
    if axis.zero_at:
        zero = math.log10(axis.zero_at)
        return [(zero, "0"), *ticks_between(Axis(log=True), zero + (high - zero) / 8, high, most)]
    if axis.log and high - low < FEW_DECADES:
        decades = range(math.floor(low), math.ceil(high))
        values = [factor * 10.0**decade for decade in decades for factor in (1, 2, 5)]
        return [(math.log10(each), _short(each)) for each in values if low <= math.log10(each) <= high]
    rough = (high - low) / max(most, 3)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = min((unit * factor for factor in (1, 2, 5, 10)), key=lambda each: abs(math.log(each / rough)))
    step = max(step, 1) if axis.log or axis.whole else step
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    values = [step * count for count in counts]
    return [(value, _short(10**value if axis.log else value)) for value in values]


def _stroke(mark: Mark, pixels: Floats) -> Stroke:
    steps, is_down = [], False
    for x, y in pixels.clip(-OUT_OF_SIGHT, OUT_OF_SIGHT).round(1).tolist():
        if math.isnan(x + y):
            steps.append("")
        else:
            steps.append(f"M{x:g},{y:g}h0" if mark.style == "dots" else f"{'ML'[is_down]}{x:g},{y:g}")
        is_down = bool(steps[-1])
    if mark.spans is None:
        return Stroke(mark, "".join(steps), "", "")
    path = "".join(steps[slice(*mark.spans[-1])])
    return Stroke(mark, path and "M" + path[1:], " ".join(steps), " ".join(map(str, mark.spans.ravel())))


def lay_out(chart: Chart) -> Sheet:
    sheet = _laid_out(chart, LEFT)
    excess = max((len(text) for _, text in sheet.y_ticks), default=0) - LETTERS_LEFT
    return _laid_out(chart, min(LEFT + LETTER * excess, chart.size[0] * 3 // 4)) if excess > 0 else sheet


def _laid_out(chart: Chart, left: int) -> Sheet:
    axes, (width, height) = (chart.x or Axis(), chart.y or Axis()), chart.size
    frame = (0, 0, width, height)
    if chart.has_axes:
        frame = (left, TOP, width - left - RIGHT, height - TOP - BOTTOM)
    ends = np.array([axis.scaled(each) for axis, each in zip(axes, chart.ends(), strict=True)])
    lengths, middles = np.array(frame[2:], float), ends.mean(axis=1)
    scales = lengths / (ends[:, 1] - ends[:, 0])
    scales = np.full(2, scales.min()) if chart.to_scale else scales
    centre = np.array(frame[:2]) + lengths / 2

    def pixel(at: int, scaled: Floats | float) -> Floats:
        position: Floats = centre[at] + (scaled - middles[at]) * scales[at] * (-1 if at else 1)
        return position

    def pixels(points: Floats) -> Floats:
        points = np.where(np.isfinite(points), points, np.nan)
        with np.errstate(over="ignore"):
            return np.column_stack([pixel(at, axes[at].scaled(points[:, at])) for at in (0, 1)])

    def ticks(at: int) -> list[Tick]:
        reach = lengths[at] / scales[at] / 2
        most = round(lengths[at] / PIXELS_PER_TICK[at])
        low, high = middles[at] - reach, middles[at] + reach
        found = ticks_between(axes[at], low, high, most) if chart.has_axes else []
        return [(round(float(pixel(at, value)), 1), text) for value, text in found]

    places = pixels(np.array([(text.x, text.y) for text in chart.texts]).reshape(-1, 2)).round(1).tolist()
    texts = [Text(x, y, text.text, text.colour) for (x, y), text in zip(places, chart.texts, strict=True)]
    return Sheet(
        frame, [_stroke(mark, pixels(mark.points)) for mark in chart.marks], texts, ticks(0), ticks(1)
    )
