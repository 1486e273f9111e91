"""The picture of a fit: the log, and what the model makes of it."""

import io
import math

import numpy as np
from matplotlib.figure import Figure

from evoboard.reality.identify.checking import Check
from evoboard.reality.identify.solver import Solution
from evoboard_sim.interface import Signal

MOST_POINTS = 3000
MOST_WINDOWS = 40


def fit_plot(solution: Solution, check: Check) -> bytes:
    """A PNG. The model's lines break between windows."""
    predictor = solution.predictor
    problem, windows = predictor.model.replay.problem, predictor.windows
    rows = np.flatnonzero(~predictor.is_lead[: windows.row_edges[min(MOST_WINDOWS, len(windows))]])
    rows = rows[:: math.ceil(len(rows) / MOST_POINTS)]
    ticks = windows.rows[rows]
    times = (np.cumsum(~windows.series.is_lead)[ticks] - 1) * problem.period
    breaks = np.searchsorted(rows, windows.row_edges[1:MOST_WINDOWS])
    is_held = check.is_held[rows]
    sensors = [
        sensor for sensor, is_used in zip(problem.sensors, predictor.model.used, strict=True) if is_used
    ]
    count = len(sensors) + len(problem.actuators)
    figure = Figure(figsize=(10, 1 + 2 * count), layout="constrained")
    panels = figure.subplots(count, sharex=True)
    for column, (panel, sensor) in enumerate(zip(panels, sensors, strict=False)):
        readings = predictor.readings[rows, column]
        for label, shown, colour in (("measured", ~is_held, "black"), ("held out", is_held, "C2")):
            panel.plot(times[shown], readings[shown], ".", color=colour, markersize=3, label=label)
        panel.set_ylim(panel.get_ylim())
        for label, misses, style in (
            ("before the fit", check.before, "C1--"),
            ("fitted", solution.misses, "C0-"),
        ):
            broken = (np.insert(each, breaks, np.nan) for each in (times, readings + misses[rows, column]))
            panel.plot(*broken, style, linewidth=1.3, label=label)
        panel.set_ylabel(_label(sensor), parse_math=False)
    outputs = windows.series.outputs[ticks]
    for panel, actuator, values in zip(panels[len(sensors) :], problem.actuators, outputs.T, strict=True):
        panel.step(times, values, "grey", where="post")
        panel.set_ylabel(_label(actuator), parse_math=False)
    panels[-1].set_xlabel("time (s)")
    panels[0].set_title(f"{problem.name}: the log and the model", loc="left", parse_math=False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _label(signal: Signal) -> str:
    return f"{signal.name} ({signal.unit})" if signal.unit else signal.name
