"""Gain and delay margins, found by raising each in the simulator until the loop hunts or fails."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from evoboard.audits.result import Figure
from evoboard.audits.subject import Subject, window
from evoboard.audits.words import duration, rounded
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.evaluator import Floats

MOST_GAIN = 16.0
MOST_DELAY_LENGTHS = 0.25
HALVINGS = 6
CASES = 3
HUNTING_RISE = 3.0
SMALLEST_HUNTING = 0.1
"""The deviation of a command, as a share of its range."""
SMALLEST_SWAY = 0.003
"""The same for a reading."""


def margin_figures(subject: Subject) -> Iterator[Figure]:
    loop = _Loop(subject)
    if not loop.calm:
        yield Figure("gain margin", None, "times", "the case fails")
        yield Figure("delay margin", None, "s", "the case fails")
        return
    if all(each.wrapper == "bang-bang" for each in subject.problem.actuators):
        yield Figure("gain margin", None, "times", "it only switches")
    elif gain := _largest(lambda gain: loop.is_steady(gain=gain), MOST_GAIN):
        yield Figure("gain margin", gain, "times", f"{rounded(gain, 2)} times")
    else:
        yield Figure("gain margin", None, "times", f"over {MOST_GAIN:g} times")
    most, period = subject.steps(MOST_DELAY_LENGTHS), subject.problem.period
    if steps := _largest(lambda steps: loop.is_steady(delay=int(steps) - 1), most + 1):
        seconds = (int(steps) - 1) * period
        yield Figure(
            "delay margin", seconds, "s", duration(seconds) if seconds else f"under {duration(period)}"
        )
    else:
        yield Figure("delay margin", None, "s", f"over {duration(most * period)}")


def _largest(holds: Callable[[float], bool], most: float) -> float | None:
    """The value from 1 up at which it stops holding, or None. It doubles, as a far one may hold by luck."""
    low, high = 1.0, min(2.0, most)
    while holds(high):
        if high == most:
            return None
        low, high = high, min(2 * high, most)
    for _ in range(HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


class _Loop:
    """The settled loop, which a change of setpoint or a short push then stirs up."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._settling = Phase(subject.length, subject.image, subject.setpoints_at(0.5))
        self._push = Phase(1, forced={each.name: each.high for each in subject.problem.actuators})
        self._test = Phase(subject.steps(2), setpoints=subject.setpoints_at(0.6))
        traces = {case: self._run(case, self._test) for case in subject.cases[:CASES]}
        self.calm = {case: self._deviations(trace) for case, trace in traces.items() if trace}
        actuators = len(subject.problem.actuators)
        self._floors = np.array([SMALLEST_HUNTING] * actuators + [SMALLEST_SWAY] * len(subject.measured))

    def _run(self, case: int, test: Phase) -> Trace | None:
        push = [] if self._subject.setpoints else [self._push]
        trace = self._subject.finale(case, self._settling, *push, test)
        return trace if trace and not trace.has_ended else None

    def _deviations(self, trace: Trace) -> Floats:
        """Of each command and then each reading, late in the test, about its trend."""
        subject, late = self._subject, window(trace, 0.6)
        columns = [*trace.commands.T, *(subject.readings(trace, each) for each in subject.measured)]
        signals = [*subject.problem.actuators, *subject.measured]
        shares = np.array(columns).T[late] / [each.high - each.low for each in signals]
        slopes, offsets = np.polyfit(trace.ticks[late], shares, 1)
        return np.asarray((shares - np.outer(trace.ticks[late], slopes) - offsets).std(axis=0))

    def is_steady(self, gain: float = 1.0, delay: int = 0) -> bool:
        """In most cases. More gain passes more noise to the commands, which alone is not hunting."""
        actuators, steady = len(self._subject.problem.actuators), 0
        for case, calm in self.calm.items():
            if trace := self._run(case, replace(self._test, gain=gain, delay=delay)):
                limits = np.maximum(HUNTING_RISE * calm, self._floors)
                limits[:actuators] = np.maximum(limits[:actuators], 2 * gain * calm[:actuators])
                steady += bool((self._deviations(trace) <= limits).all())
        return steady > len(self.calm) / 2
