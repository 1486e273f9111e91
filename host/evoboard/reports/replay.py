"""A recorded case as moving charts: the problem's scene, and a time plot for each sensor and output."""

import importlib
import inspect
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoboard.reports import scenes
from evoboard.reports.drawing import Axis, Chart, Colour, Mark, moving, number, stairs, xy
from evoboard_sim import problems
from evoboard_sim.engine.recording import Recording
from evoboard_sim.errors import error_in_users_file
from evoboard_sim.evaluator import Floats, Integers, Words
from evoboard_sim.interface import Actuator, Interface, Signal
from evoboard_sim.problem import Problem
from evoboard_vm import fixed

MOST_FRAMES = 601
MOST_SENSORS = 7
STRIP = (500, 140)


@dataclass(frozen=True)
class Replay:
    title: str
    caption: str
    clock: Sequence[str]
    """The time of each frame."""
    scene: Sequence[Chart]
    plots: Sequence[Chart]


def _times(interface: Interface, ticks: Integers) -> tuple[Floats, Axis]:
    is_timed = interface.period != 1
    times = ticks.astype(np.float64) * interface.period
    return times, Axis("time (s)" if is_timed else "step", (0, float(times[-1]) or 1))


def clock_of(interface: Interface, ticks: Integers) -> list[str]:
    if interface.period == 1:
        return [f"step {tick:,}" for tick in ticks.tolist()]
    decimals = max(int(np.ceil(-np.log10(interface.period))), 0)
    return [f"{tick * interface.period:,.{decimals}f} s" for tick in ticks.tolist()]


def time_plot(interface: Interface, signal: Signal | None, ticks: Integers, rows: Sequence[Floats]) -> Chart:
    """`rows` are each frame's value, least and most. With no signal, they are the numbers of actions."""
    (times, time_axis), (values, least, most) = _times(interface, ticks), rows
    is_output = signal is None or isinstance(signal, Actuator)
    colour: Colour = "orange" if is_output else "blue"
    marks = [Mark((stairs if is_output else xy)(times, values), colour, width=1.5)]
    if (least != most).any():
        marks.insert(0, Mark(np.vstack([stairs(times, least), stairs(times, most)[::-1]]), "faint", "fill"))
    marks.append(moving(xy(times, values), "ink", "dots", 8))
    if signal:
        readouts = [f"{number(value)} {signal.unit}".strip() for value in values.tolist()]
        return Chart(signal.name, marks, time_axis, Axis(signal.unit), size=STRIP, readouts=readouts)
    names = ["none", *(action.name for action in interface.actions)]
    return Chart(
        "Action",
        marks,
        time_axis,
        Axis("", (-0.5, len(names) - 0.5), names=names),
        size=(STRIP[0], max(STRIP[1], 50 + 15 * len(names))),
        readouts=[names[int(value)] for value in values],
    )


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


def _scene(problem: Problem[Any], states: Any) -> Sequence[Chart]:
    if inspect.ismethod(own := getattr(problem, "scene", None)):
        try:
            return list(own(states))
        except Exception as error:
            raise error_in_users_file(error, own.__func__.__code__.co_filename) from error
    package, _, name = type(problem).__module__.rpartition(".")
    if package != problems.__name__ or name not in {
        each.name for each in pkgutil.iter_modules(scenes.__path__)
    }:
        return []
    return list(importlib.import_module(f"{scenes.__name__}.{name}").scene(problem, states))


def _with_setpoints(problem: Problem[Any], plots: list[Chart], times: Floats, values: Floats) -> list[Chart]:
    """Draw each command on the plot of the sensor that should follow it."""
    names = [each.name for each in problem.sensors]
    commands = {
        each.followed_by: Mark(
            stairs(times, values[:, names.index(each.name)]), "green", "dashed", 1.5, each.name
        )
        for each in problem.control_task.setpoints
        if each.followed_by
    }
    return [
        replace(plot, marks=[commands[plot.title], *plot.marks]) if plot.title in commands else plot
        for plot in plots
    ]


def replay_of(problem: Problem[Any], program: str, recording: Recording, title: str, caption: str) -> Replay:
    interface, ticks = problem.interface, recording.ticks
    rows = [physical(interface, wires) for wires in (recording.wires, recording.least, recording.most)]
    shown = plotted(interface, program)
    plots = [
        time_plot(interface, signal, ticks, [each[:, column] for each in rows]) for column, signal in shown
    ]
    plots = _with_setpoints(problem, plots, _times(interface, ticks)[0], rows[0])
    if len(ticks) <= ticks[-1]:
        caption += f" A frame is {ticks[1]:,} steps; grey bands show the range in between."
    return Replay(title, caption, clock_of(interface, ticks), _scene(problem, recording.states), plots)
