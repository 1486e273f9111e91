"""Overshoot, settling time, steady error and chatter."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evoboard.audits.result import Figure
from evoboard.audits.subject import Subject, errors_of, window
from evoboard.audits.words import amount, duration, rounded
from evoboard_sim.declarations import Setpoint
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Sensor

STEPS = ((0.3, 0.7), (0.7, 0.3))
BAND = 0.05
"""Of the step."""
WIDEST_NOISE = 0.25
MOST_CHATTER_STEPS = 2000


@dataclass(frozen=True)
class _Response:
    overshoot: float
    settling_steps: float
    steady_error: float
    miss: float
    """The steady error, as a share of what counts as on target."""


def response_figures(subject: Subject, hunts: bool) -> Iterator[Figure]:
    followed = [each for each in subject.setpoints if each.followed_by and each.low < each.high]
    for setpoint in followed:
        sensor = subject.sensor(str(setpoint.followed_by))
        directions = [list(_step_responses(subject, setpoint, sensor, shares)) for shares in STEPS]
        yield from _figures(subject, sensor, directions, hunts, has_target=True)
    if not followed and len(subject.measured) == 1:
        yield from _figures(
            subject, subject.measured[0], [list(_start_responses(subject))], hunts, has_target=False
        )
    elif not followed:
        for name in ("overshoot", "settling time", "steady error"):
            yield Figure(name, None, "", "no sensor follows a setpoint")


def _step_responses(
    subject: Subject, setpoint: Setpoint, sensor: Sensor, shares: tuple[float, float]
) -> Iterator[_Response]:
    before, after = (subject.setpoints_at(share)[setpoint.name] for share in shares)
    settling = Phase(subject.steps(2), subject.image, subject.setpoints_at(0.5) | {setpoint.name: before})
    step = Phase(subject.steps(2), setpoints={setpoint.name: after}, most_frames=2000)
    # A twin that was at the new setpoint all along meets the same disturbances, so the gap is the step's own.
    already_there = replace(settling, setpoints={**settling.setpoints, setpoint.name: after})
    for case in subject.cases:
        trace, twin = (subject.finale(case, first, step) for first in (settling, already_there))
        if trace and not trace.has_ended:
            readings = subject.readings(trace, sensor)
            errors = transient = errors_of(sensor, readings, after)
            if twin and not twin.has_ended:
                transient = errors_of(sensor, readings, subject.readings(twin, sensor))
            yield _response(trace, errors, transient, after - before)


def _start_responses(subject: Subject) -> Iterator[_Response]:
    """With no target declared, the value at which it comes to rest stands in for one."""
    for case in subject.cases:
        trace = subject.run(case, Phase(subject.steps(4), subject.image, most_frames=2000))[0]
        readings = subject.readings(trace, subject.measured[0])
        errors = readings - readings[window(trace, 0.75)].mean()
        if not trace.has_ended and errors[0]:
            yield _response(trace, errors, errors, -errors[0])


def _response(trace: Trace, errors: Floats, transient: Floats, step: float) -> _Response:
    late = window(trace, 0.75)
    outside = np.flatnonzero(np.abs(transient - transient[late].mean()) > _band(transient[late], step))
    settled = outside[-1] + 1 if len(outside) else 0
    steps = trace.ticks[settled] if settled < 0.9 * len(errors) else math.inf
    overshoot = max(float((transient[window(trace, 0, 0.5)] / step).max()), 0.0)
    error = abs(float(errors[late].mean()))
    return _Response(overshoot, float(steps), error, error / _band(errors[late], step))


def _band(late: Floats, step: float) -> float:
    """Noise goes on for ever, so the band allows for it unless it drowns the step."""
    return max(BAND * abs(step), min(4 * float(late.std()), WIDEST_NOISE * abs(step)))


def _figures(
    subject: Subject, sensor: Sensor, directions: Sequence[Sequence[_Response]], hunts: bool, has_target: bool
) -> Iterator[Figure]:
    """Each is the median over the cases, in the direction where that is worse."""
    names = [f"{sensor.name} {each}" for each in ("overshoot", "settling time", "steady error")]
    if not all(directions):
        yield from (Figure(name, None, "", "the case fails") for name in names)
        return
    medians = [np.median([[*vars(each).values()] for each in responses], axis=0) for responses in directions]
    overshoot, steps, error, miss = np.max(medians, axis=0).tolist()
    yield Figure(names[0], 100 * overshoot, "%", f"{overshoot:.0%} of the step")
    seconds = steps * subject.problem.period
    if miss > 1:
        yield Figure(names[1], None, "s", "it does not reach the target")
    elif seconds < math.inf and not hunts:
        yield Figure(names[1], seconds, "s", duration(seconds))
    else:
        yield Figure(names[1], None, "s", "it does not settle")
    if has_target:
        yield Figure(names[2], error, sensor.unit, amount(error, sensor))
    else:
        yield Figure(names[2], None, sensor.unit, "no target is declared")


def chatter_figures(subject: Subject) -> Iterator[Figure]:
    """How far each command moves in a step, once the loop has settled."""
    steps = min(subject.length, MOST_CHATTER_STEPS)
    phases = Phase(subject.length, subject.image, subject.setpoints_at(0.7)), Phase(steps, most_frames=steps)
    traces = [
        each for case in subject.cases if (each := subject.finale(case, *phases)) and not each.has_ended
    ]
    for at, actuator in enumerate(subject.problem.actuators):
        name = f"{actuator.name} chatter"
        if not traces:
            yield Figure(name, None, "%", "the case fails")
            continue
        travel = np.median([np.abs(np.diff(each.commands[:, at])).mean() for each in traces])
        percent = 100 * float(travel / subject.spans[at])
        yield Figure(name, percent, "%", f"{rounded(round(percent, 3), 2)}% of its range a step")
