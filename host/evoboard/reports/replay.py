"""A recorded case as moving charts: the problem's scene, and a time plot for each sensor and output."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evoboard.reports import scenes
from evoboard.reports.drawing import Chart
from evoboard.reports.overlay import overlaid_plot, overlaid_scene
from evoboard.reports.scene import Scene
from evoboard.reports.time_plots import physical, plotted, setpoint_marks, time_plot, trace, with_limits
from evoboard.reports.timeline import Timeline
from evoboard_sim import problems
from evoboard_sim.engine.recording import Recording
from evoboard_sim.errors import error_in_users_file
from evoboard_sim.evaluator import Floats
from evoboard_sim.problem import Problem

MOST_FRAMES = 601


@dataclass(frozen=True)
class Replay:
    """Charts that move together under one slider."""

    title: str
    caption: str
    timeline: Timeline
    scene: Sequence[Chart]
    plots: Sequence[Chart]
    overlay: str = ""
    """What is laid over it, such as "baseline"."""


@dataclass(frozen=True)
class Footage:
    """What a controller did, a row per frame."""

    timeline: Timeline
    states: Any
    values: Floats
    """A column per sensor and output, in its own units."""
    least: Floats
    most: Floats

    @classmethod
    def of_case(cls, problem: Problem[Any], recording: Recording) -> Self:
        rows = (
            physical(problem.interface, each) for each in (recording.wires, recording.least, recording.most)
        )
        timeline = Timeline.of_ticks(recording.ticks, problem.period, problem.control_task.is_continuing)
        return cls(timeline, recording.states, *rows)

    @classmethod
    def of_single_steps(cls, problem: Problem[Any], recordings: Sequence[Recording]) -> Self:
        """A frame for each case: what was read and answered, and the state that came of it."""
        values = physical(problem.interface, np.array([each.wires[0] for each in recordings]))
        states = np.concatenate([each.states[-1:] for each in recordings])
        return cls(Timeline.of_cases(len(recordings)), states, values, values, values)


def scene_function(problem: Problem[Any]) -> Callable[..., Any] | None:
    if inspect.ismethod(own := getattr(problem, "scene", None)):
        return own
    package, _, name = type(problem).__module__.rpartition(".")
    drawn = {each.name for each in pkgutil.iter_modules(scenes.__path__)}
    if package != problems.__name__ or name not in drawn:
        return None
    return functools.partial(importlib.import_module(f"{scenes.__name__}.{name}").scene, problem)


def _charts(drawn: Any) -> list[Chart]:
    views = drawn if np.iterable(drawn) else [drawn]
    charts = [each.chart() if isinstance(each, Scene) else each for each in views]
    if not all(isinstance(each, Chart) for each in charts):
        raise TypeError("scene() must return a Scene, or several")
    return charts


def _scene(problem: Problem[Any], footage: Footage) -> list[Chart]:
    if not (draw := scene_function(problem)):
        return []
    names = [each.name for each in (*problem.sensors, *problem.actuators)]
    signals = {"time": footage.timeline.times, **dict(zip(names, footage.values.T, strict=False))}
    extras = {"signals": signals} if "signals" in inspect.signature(draw).parameters else {}
    try:
        # The last states of a plant that diverged are not finite.
        with np.errstate(all="ignore"):
            return _charts(draw(footage.states, **extras))
    except Exception as error:
        if not inspect.ismethod(draw):
            raise
        raise error_in_users_file(error, draw.__func__.__code__.co_filename) from error


def _plots(problem: Problem[Any], program: str, footage: Footage, other: Footage | None) -> list[Chart]:
    times = footage.timeline.times
    plots = []
    for column, signal in plotted(problem.interface, program):
        rows = [each[:, column] for each in (footage.values, footage.least, footage.most)]
        plot = time_plot(problem.interface, signal, footage.timeline, rows)
        if signal:
            plot = replace(plot, marks=[*setpoint_marks(problem, signal, times, footage.values), *plot.marks])
            plot = with_limits(plot, problem, signal)
        if other:
            plot = overlaid_plot(plot, trace(signal, other.timeline.times, other.values[:, column]), times)
        plots.append(plot)
    return plots


def replay_of(
    problem: Problem[Any],
    program: str,
    footage: Footage,
    title: str,
    caption: str,
    overlay: tuple[str, Footage] | None = None,
) -> Replay:
    """`overlay` names another controller, and gives its run of the same case."""
    name, other = overlay or ("", None)
    scene = _scene(problem, footage)
    if other:
        frames = np.searchsorted(other.timeline.times, footage.timeline.times, "right") - 1
        ghosts = {chart.title: chart for chart in _scene(problem, other)}
        scene = [overlaid_scene(chart, ghosts.get(chart.title, chart), frames) for chart in scene]
    return Replay(title, caption, footage.timeline, scene, _plots(problem, program, footage, other), name)
