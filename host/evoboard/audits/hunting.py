"""Tells a loop that swings by itself from one that noise and disturbances move.

Runs of one case meet the same noise and disturbances. So a stable loop forgets how it was stirred, and its
runs come together; those of a loop that hunts stay out of step, even where limits bound the swing.
"""

import functools
from dataclasses import replace

import numpy as np

from evoboard.audits.subject import Subject, errors_of, window
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.evaluator import Floats

CASES = 3
MOST_FRAMES = 4000
LATE = 0.6
STIRS = ((0.5, 1.0), (0.7, 0.0), (0.57, 0.6))
"""The setpoints before the test, or with none a short push, as shares of their ranges."""
HUNTING_RISE = 3.0
SMALLEST_HUNTING, SMALLEST_GAP = 0.1, 0.04
"""The deviation of a command, and of the gap between two runs' commands, as shares of its range."""
SMALLEST_SWAY = 0.003
"""The deviation of a reading, as a share of its range."""
LASTING = 0.7
"""The share of a swing that is left after 0.8 lengths, if it is not dying out."""


class StirredLoop:
    """The settled loop, which a change of setpoint or a short push then stirs up."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._test = Phase(subject.steps(2), setpoints=subject.setpoints_at(0.6), most_frames=MOST_FRAMES)
        self._cases = subject.cases[:CASES]
        self._calm = {case: trace for case in self._cases if (trace := self._run(case, self._test))}

    @property
    def fails(self) -> bool:
        return len(self._calm) < len(self._cases) / 2

    @functools.cached_property
    def hunts(self) -> bool:
        return not self.fails and not self.is_steady()

    def is_steady(self, gain: float = 1.0, delay: int = 0) -> bool:
        """In most cases."""
        test = replace(self._test, gain=gain, delay=delay)
        return sum(self._is_steady(case, test) for case in self._calm) > len(self._calm) / 2

    def _is_steady(self, case: int, test: Phase) -> bool:
        trace = self._run(case, test)
        if not trace or self._sways_more(trace, self._calm[case], test.gain):
            return False
        # A switch hunts by nature, so only a wider swing counts against it.
        if any(each.wrapper == "bang-bang" for each in self._subject.problem.actuators):
            return True
        twins = (self._run(case, test, stir) for stir in STIRS[1:])
        return not any(twin and self._stay_apart(trace, twin) for twin in twins)

    def _run(self, case: int, test: Phase, stir: tuple[float, float] = STIRS[0]) -> Trace | None:
        subject, (setpoint, push) = self._subject, stir
        phases = [Phase(subject.length, subject.image, subject.setpoints_at(setpoint))]
        if not subject.setpoints:
            forced = {
                each.name: each.low + push * (each.high - each.low) for each in subject.problem.actuators
            }
            phases.append(Phase(1, forced=forced))
        trace = subject.finale(case, *phases, test)
        return trace if trace and not trace.has_ended else None

    def _sways_more(self, trace: Trace, calm: Trace, gain: float) -> bool:
        """More gain passes more noise to the commands, which alone is not hunting."""
        subject, late = self._subject, window(trace, LATE)

        def deviations(run: Trace) -> tuple[Floats, Floats]:
            readings = run.readings / [each.high - each.low or 1 for each in subject.problem.sensors]
            measured = readings[late][:, [subject.columns[each.name] for each in subject.measured]]
            return _deviations(run.commands[late] / subject.spans), _deviations(measured)

        (commands, readings), (calm_commands, calm_readings) = deviations(trace), deviations(calm)
        return bool(
            (commands > np.maximum(max(HUNTING_RISE, 2 * gain) * calm_commands, SMALLEST_HUNTING)).any()
            or (readings > np.maximum(HUNTING_RISE * calm_readings, SMALLEST_SWAY)).any()
        )

    def _stay_apart(self, trace: Trace, twin: Trace) -> bool:
        subject, late = self._subject, window(trace, LATE)
        gaps = (trace.commands - twin.commands) / subject.spans
        earlier = _deviations(gaps[window(trace, 2 * LATE - 1, LATE)])
        if not (_deviations(gaps[late]) > np.maximum(SMALLEST_GAP, LASTING * earlier)).any():
            return False
        return any(
            _exceeds_rounding(
                errors_of(each, subject.readings(trace, each), subject.readings(twin, each))[late]
            )
            for each in subject.measured
        )


def _deviations(columns: Floats) -> Floats:
    """Of each column, about its trend."""
    line = np.vander(np.arange(len(columns), dtype=float), 2)
    return np.asarray((columns - line @ np.linalg.lstsq(line, columns, rcond=None)[0]).std(axis=0))


def _exceeds_rounding(gaps: Floats) -> bool:
    """A coarse sensor keeps two runs a count or so apart for ever, though they often read the same."""
    sizes = np.abs(gaps[gaps != 0])
    return len(sizes) == len(gaps) or bool(len(sizes) and gaps.std() > 1.5 * sizes.min())
