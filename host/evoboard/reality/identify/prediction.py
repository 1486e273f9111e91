"""What a model makes of a log, in windows short enough for an unstable machine.

Readings give only a first guess of the state in which a window starts. Taken as true, their errors would
grow along it, and the fit would favour a model too sluggish to let them. So each start is estimated too.
"""

import copy
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard.reality.identify.recordings import Stretch
from evoboard_sim.evaluator import Floats
from evoboard_sim.machines import Disturbance
from evoboard_sim.machines.wiring import field_of
from evoboard_sim.open_loop import infer_state, predict, some_state
from evoboard_sim.problem import Problem

DIVERGED = 1e3
"""Misses are cut off at this many times a sensor's spread."""
NUDGE, LEAST_NUDGE = 0.1, 0.003
DAMPING = 1e-3
MOST_PERSISTENCE = 0.9


@dataclass(frozen=True)
class Window:
    """A few consecutive periods of a log."""

    readings: Floats
    outputs: Floats
    earlier: Floats
    """The outputs before it, some of which are still on their way."""


def windows_of(stretches: Sequence[Stretch], ticks: int) -> list[Window]:
    windows = []
    for each in stretches:
        for first in range(0, len(each) - ticks // 2, ticks):
            rows = slice(first, first + ticks)
            windows.append(Window(each.readings[rows], each.outputs[rows], each.outputs[:first]))
    return windows


def _first_guesses(problem: Problem[Any], windows: Sequence[Window], used: list[bool]) -> list[Any]:
    """What no sensor shows of the state is carried on to the next window, unless the model went astray."""
    starts, state = [], None
    extents = np.ptp(np.vstack([window.readings for window in windows]), axis=0)
    for window in windows:
        if state is None or not len(window.earlier):
            state = some_state(problem)
        infer_state(problem, state, window.readings[0].tolist())
        starts.append(copy.deepcopy(state))
        predicted = predict(problem, state, window.outputs, window.earlier)
        if not (np.abs(predicted - window.readings) <= extents)[:, used].all():
            state = None
    return starts


def _nudges(problem: Problem[Any], starts: Sequence[Any]) -> dict[str, float]:
    """The fields of the state to estimate, and a small change of each. A lasting disturbance is one."""
    nudges = {
        field.name: max(NUDGE * float(np.std([getattr(start, field.name) for start in starts])), LEAST_NUDGE)
        for field in dataclasses.fields(starts[0])
        if field.type in (float, "float")
    }
    for setpoint in problem.control_task.setpoints:
        nudges.pop(field_of(setpoint.name), None)
    for each in problem.control_task.robustness:
        if isinstance(each, Disturbance):
            nudges[each.name] = NUDGE * each.size * (each.hold > 0)
    return {name: size for name, size in nudges.items() if size}


class Predictor:
    """Replays windows of a log through a model, and keeps an estimate of the state in which each starts."""

    def __init__(self, problem: Problem[Any], windows: Sequence[Window], used: list[bool]) -> None:
        """`used` says which sensors count."""
        self._windows, self._used = windows, used
        self._starts = _first_guesses(problem, windows, used)
        self._nudges = _nudges(problem, self._starts)
        spread = np.vstack([window.readings for window in windows])[:, used].std(axis=0)
        self._noise = self._spread = np.where(spread > 0, spread, 1.0)
        self._persistence = np.zeros(len(spread))
        self._levers: list[tuple[Floats, Floats]] = []
        """For each window, what its start does to its errors, and the change of start that cancels them."""

    def _miss(self, problem: Problem[Any], window: Window, start: Any) -> Floats:
        predicted = predict(problem, copy.deepcopy(start), window.outputs, window.earlier)
        miss = (predicted - window.readings)[:, self._used]
        limit = DIVERGED * self._spread
        return np.asarray(np.nan_to_num(miss, nan=np.inf).clip(-limit, limit))

    def misses(self, problem: Problem[Any]) -> list[Floats]:
        """For each window, the predictions less the readings, of the sensors that count."""
        return [self._miss(problem, *pair) for pair in zip(self._windows, self._starts, strict=True)]

    def _weighed(self, miss: Floats) -> Floats:
        news = miss.copy()
        news[1:] -= self._persistence * miss[:-1]
        return np.ravel(news / self._noise)

    def errors(self, problem: Problem[Any]) -> list[Floats]:
        """For each window, what no other start explains, in units of the noise. Call `settle` first."""
        weighed = map(self._weighed, self.misses(problem))
        return [
            errors - effects @ (remedy @ errors)
            for errors, (effects, remedy) in zip(weighed, self._levers, strict=True)
        ]

    def settle(self, problem: Problem[Any]) -> None:
        """Move each start a Gauss-Newton step toward the one that suits this model, and learn the noise."""
        misses = self.misses(problem)
        nudges = [{name: size} for name, size in self._nudges.items()]
        effects = [
            [self._miss(problem, window, self._moved(start, nudge)) - miss for nudge in nudges]
            for window, start, miss in zip(self._windows, self._starts, misses, strict=True)
        ]
        self._reweigh(self._corrected(misses, effects)[1])
        sizes = np.array(list(self._nudges.values()))
        self._starts = [
            self._moved(start, dict(zip(self._nudges, (steps * sizes).tolist(), strict=True)))
            for start, steps in zip(self._starts, self._corrected(misses, effects)[0], strict=True)
        ]

    def _corrected(
        self, misses: Sequence[Floats], effects: Sequence[Sequence[Floats]]
    ) -> tuple[list[Floats], list[Floats]]:
        """For each window, the best change of its start in nudges, and the misses that would be left."""
        self._levers, steps, left = [], [], []
        for miss, own in zip(misses, effects, strict=True):
            columns = np.reshape([self._weighed(effect) for effect in own], (len(own), miss.size)).T
            curvature = columns.T @ columns + DAMPING * np.eye(len(own))
            remedy = np.linalg.pinv(curvature, hermitian=True) @ columns.T
            self._levers.append((columns, remedy))
            steps.append(-remedy @ self._weighed(miss))
            left.append(miss + sum(step * effect for step, effect in zip(steps[-1], own, strict=True)))
        return steps, left

    def _reweigh(self, misses: Sequence[Floats]) -> None:
        """Errors that persist from row to row are discounted, which keeps them from hiding the delay."""
        earlier, later = (np.vstack([miss[part] for miss in misses]) for part in (slice(-1), slice(1, None)))
        correlation = (earlier * later).sum(axis=0) / np.maximum((earlier**2).sum(axis=0), 1e-300)
        self._persistence = correlation.clip(0, MOST_PERSISTENCE)
        usual_news = 1.25 * np.abs(later - self._persistence * earlier).mean(axis=0)
        self._noise = np.maximum(usual_news, 1e-4 * self._spread)

    @staticmethod
    def _moved(start: Any, changes: dict[str, float]) -> Any:
        moved = copy.copy(start)
        for name, change in changes.items():
            setattr(moved, name, getattr(start, name) + change)
        return moved


def misses_of(problem: Problem[Any], windows: Sequence[Window], used: list[bool]) -> Floats:
    """The model's predictions less the readings, row by row, from the starts that suit it best."""
    predictor = Predictor(problem, windows, used)
    for _ in range(2):
        predictor.settle(problem)
    return np.vstack(predictor.misses(problem))
