"""A plot over time for each sensor and output, with its setpoint and its limits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evoboard.reports.drawing import Axis, Chart, Colour, Mark, apart, moving, number, stairs, xy
from evoboard.reports.timeline import Timeline
from evoboard_sim.evaluator import Floats, Words
from evoboard_sim.interface import Actuator, Interface, Signal
from evoboard_sim.problem import Problem
from evoboard_vm import fixed

MOST_SENSORS = 7
STRIP = (500, 150)
FARTHEST_LIMIT = 10
"""A limit further off than so many times the signal's own range would flatten it, and is only named."""


def physical(interface: Interface, wires: Words) -> Floats:
    """A column for each sensor, then for each actuator as it drives; or the action's number."""
    sensors = len(interface.sensors)
    scales = [1 if each.type == "bits" else each.scale / fixed.ONE for each in interface.sensors]
    columns = [wires[:, :sensors] * scales] + ([] if interface.actuators else [wires[:, sensors]])
    for each, words in zip(interface.actuators, wires[:, sensors:].T, strict=False):
        values = np.array([each.decode(word) for word in words.tolist()])
        columns.append(np.where(values > 0, each.high, each.low) if each.wrapper == "bang-bang" else values)
    return np.column_stack(columns)


def plotted(interface: Interface, program: str) -> list[tuple[int, Signal | None]]:
    """The columns of `physical` worth a plot. Of many sensors, only those that the program names."""
    words = set(program.replace("(", " ").replace(")", " ").split())
    sensors = list(enumerate(interface.sensors))
    if len(sensors) > MOST_SENSORS:
        sensors = [(at, each) for at, each in sensors if {each.name, f"IF-{each.name}"} & words]
    outputs: Sequence[Signal | None] = interface.actuators or [None]
    return [*sensors[:MOST_SENSORS], *enumerate(outputs, len(interface.sensors))]


def trace(signal: Signal | None, times: Floats, values: Floats) -> Mark:
    """An output holds until the next frame. With no signal, the values are the numbers of actions."""
    is_output = signal is None or isinstance(signal, Actuator)
    colour: Colour = "orange" if is_output else "blue"
    return Mark((stairs if is_output else xy)(times, values), colour, width=1.5)


def time_plot(
    interface: Interface, signal: Signal | None, timeline: Timeline, rows: Sequence[Floats]
) -> Chart:
    """`rows` are each frame's value, least and most."""
    times = timeline.times
    values, least, most = rows
    marks = [trace(signal, times, values), moving(xy(times, values), "ink", "dots", 8)]
    if (least != most).any():
        marks.insert(0, Mark(np.vstack([stairs(times, least), stairs(times, most)[::-1]]), "faint", "fill"))
    if signal:
        readouts = [f"{number(value)} {signal.unit}".strip() for value in values.tolist()]
        return Chart(signal.name, marks, timeline.axis, Axis(signal.unit), size=STRIP, readouts=readouts)
    names = ["none", *(action.name for action in interface.actions)]
    return Chart(
        "Action",
        marks,
        timeline.axis,
        Axis("", (-0.5, len(names) - 0.5), names=names),
        size=(STRIP[0], max(STRIP[1], 54 + 17 * len(names))),
        readouts=[names[int(value)] for value in values],
    )


def setpoint_marks(problem: Problem[Any], signal: Signal, times: Floats, values: Floats) -> list[Mark]:
    """The commands that this sensor should follow. `values` is as from `physical`."""
    names = [each.name for each in problem.sensors]
    return [
        Mark(stairs(times, values[:, names.index(each.name)]), "green", "dashed", 1.5, each.name)
        for each in problem.control_task.setpoints
        if each.followed_by == signal.name and not isinstance(signal, Actuator)
    ]


def with_limits(plot: Chart, problem: Problem[Any], signal: Signal) -> Chart:
    """Add how far an actuator can go, or the readings at which the rig trips."""
    name, limits = _limits(problem, signal)
    if not limits:
        return plot
    (start, end), (low, high) = plot.ends()
    reach = FARTHEST_LIMIT * (high - low)
    lines = [xy([start, end], each) for each in limits if low - reach <= each <= high + reach]
    is_symmetric = len(limits) == 2 and limits[0] == -limits[1]
    values = f"±{number(limits[1])}" if is_symmetric else " and ".join(map(number, limits))
    mark = Mark(apart(np.reshape(lines, (-1, 2, 2))), "red", "dashed", 1, f"{name} at {values}")
    return replace(plot, marks=[*plot.marks, mark])


def _limits(problem: Problem[Any], signal: Signal) -> tuple[str, Sequence[float]]:
    task = problem.control_task
    if isinstance(signal, Actuator):
        limits = task.output_limits.get(signal.name, (signal.low, signal.high))
        return "limits", limits if signal.wrapper == "clip" else ()
    trips = [(each.low, each.high) for each in task.trips or () if each.name == signal.name]
    return "trips", [end for ends in trips for end in ends if end is not None]
