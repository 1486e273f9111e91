"""The picture of a fit: the held-out part of a log, and what the model predicts for it."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from evoboard.reality.identify.prediction import Window
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Signal
from evoboard_sim.problem import Problem

MOST_ROWS = 1200


def held_out_plot(
    problem: Problem[Any], held: Sequence[Window], before: Floats, after: Floats, used: list[bool]
) -> bytes:
    """A PNG. The model's lines break between windows. `before` and `after` are its misses."""
    readings = np.vstack([window.readings for window in held])[:MOST_ROWS]
    outputs = np.vstack([window.outputs for window in held])[:MOST_ROWS]
    times = np.arange(len(readings)) * problem.period
    starts = np.cumsum([len(window.outputs) for window in held])
    starts = starts[starts < len(times)]
    sensors = np.flatnonzero(used).tolist()
    figure = Figure(figsize=(10, 1 + 2 * (len(sensors) + outputs.shape[1])), layout="constrained")
    panels = figure.subplots(len(sensors) + outputs.shape[1], sharex=True)
    for column, (panel, at) in enumerate(zip(panels, sensors, strict=False)):
        panel.plot(times, readings[:, at], ".", color="black", markersize=3, label="measured")
        panel.set_ylim(panel.get_ylim())
        for label, misses, style in (("before the fit", before, "C1--"), ("fitted", after, "C0-")):
            predicted = readings[:, at] + misses[:MOST_ROWS, column]
            broken = (np.insert(each, starts, np.nan) for each in (times, predicted))
            panel.plot(*broken, style, linewidth=1.3, label=label)
        panel.set_ylabel(_label(problem.sensors[at]), parse_math=False)
    for panel, actuator, values in zip(panels[len(sensors) :], problem.actuators, outputs.T, strict=True):
        panel.step(times, values, "grey", where="post")
        panel.set_ylabel(_label(actuator), parse_math=False)
    panels[-1].set_xlabel("time (s)")
    panels[0].set_title(f"{problem.name}: predictions for the held-out part", loc="left", parse_math=False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _label(signal: Signal) -> str:
    return f"{signal.name} ({signal.unit})" if signal.unit else signal.name
