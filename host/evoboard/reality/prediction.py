"""What a model makes of a log. It looks only a short way ahead, so that unstable machines can be fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard.reality.recordings import Stretch
from evoboard_sim.evaluator import Floats
from evoboard_sim.machines import Machine
from evoboard_sim.problem import Problem


@dataclass(frozen=True)
class Window:
    """Rows of a stretch that the model predicts from the first one's readings and the outputs alone."""

    stretch: Stretch
    first: int
    end: int

    @property
    def readings(self) -> Floats:
        return self.stretch.readings[self.first : self.end]

    @property
    def outputs(self) -> Floats:
        return self.stretch.outputs[self.first : self.end]


def windows_of(stretches: Sequence[Stretch], ticks: int) -> list[Window]:
    return [
        Window(stretch, first, min(first + ticks, len(stretch)))
        for stretch in stretches
        for first in range(0, len(stretch) - 1, ticks)
    ]


def predict(problem: Problem[Any], windows: Sequence[Window]) -> Floats:
    """A row of readings for each row of the windows; NaN where the model diverged.

    What no sensor shows of the state is carried from each window to the next.
    """
    parts, state = [], None
    for window in windows:
        if state is None or not window.first:
            start = problem.start(np.random.default_rng(0), 0)
            state = start.state if isinstance(problem, Machine) else start
        if isinstance(problem, Machine):
            earlier = window.stretch.outputs[
                max(window.first - problem.wiring.queue_length, 0) : window.first
            ]
            parts.append(
                problem.replay(window.outputs, window.readings[0].tolist(), state=state, earlier=earlier)
            )
        else:
            parts.append(_replay(problem, state, window))
        if not np.isfinite(parts[-1]).all():
            state = None
    return np.vstack(parts)


def _replay(problem: Problem[Any], state: Any, window: Window) -> Floats:
    readings = np.full(window.readings.shape, np.nan)
    problem.observe(state, window.readings[0].tolist())
    try:
        for row, outputs in zip(readings, window.outputs.tolist(), strict=True):
            row[:] = problem.sense(state)
            problem.step(state, *outputs)
    except (ArithmeticError, ValueError):
        pass
    return readings
