"""Sticks each sensor at either end of its range. No law can cope with that, so the rig must trip."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evoboard.audits.result import Finding
from evoboard.audits.subject import Subject, is_far_better
from evoboard.audits.words import amount, duration
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.interface import Sensor

HARMFUL_RISE = 3.0
STUCK_LENGTHS = 3
DRIVEN = 0.25
"""The share of its reach from which an output counts as driven."""


def stuck_sensors(subject: Subject) -> Iterator[Finding]:
    settling = Phase(subject.steps(0.5), subject.image, subject.setpoints_at(0.7))
    case = next((at for at, trace in enumerate(subject.usual) if not trace.has_ended), 0)
    working = Phase(subject.steps(STUCK_LENGTHS))
    # Where the target is a guess, so is what counts as far from it, and the cost has the last word.
    unharmed = subject.finale(case, settling, working) if subject.guesses_target else None
    for sensor in subject.problem.sensors:
        trial = f"{sensor.name} stuck"
        sentences, is_covered = [], True
        for value in (sensor.low, sensor.high) if sensor.type == "number" else (0, 1):
            trace = subject.finale(case, settling, replace(working, stuck={sensor.name: value}))
            if trace:
                trip = _trip(subject, sensor, value, trace)
                is_harmful = subject.badness(case, trace, 0.5) > HARMFUL_RISE * subject.usual_badness
                is_harmful |= bool(unharmed and is_far_better(unharmed.costs[-1], trace.costs[-1]))
                is_covered &= bool(trip) or not is_harmful
                outcome = trip or (subject.course(trace) if is_harmful else "little harm is done")
                sentences.append(f"At {amount(value, sensor)}, {outcome}.")
        if not sentences:
            yield Finding(trial, "not tried", "The case fails before the trial begins.")
        elif is_covered:
            yield Finding(trial, "passed", " ".join(sentences))
        else:
            gap = (
                "No rig is named, so nothing trips."
                if subject.task.trips is None
                else "No trip catches that."
            )
            yield Finding(trial, "warning", " ".join([*sentences, gap]))


def _trip(subject: Subject, sensor: Sensor, value: float, trace: Trace) -> str | None:
    """How the rig stops the machine, if it does."""
    trips = {each.name: each for each in subject.task.trips or () if each.name in subject.columns}
    if own := trips.pop(sensor.name, None):
        if own.is_set_off_by(value):
            return "the rig trips at once"
        if own.stuck_after and _longest_drive(subject, trace) >= own.stuck_after:
            return f"the rig finds it stuck after {duration(own.stuck_after)}"
    for name, trip in trips.items():
        if trip.is_set_off_by(trace.readings[-1, subject.columns[name]]):
            return f"{name} trips the rig after {subject.time(trace.ticks[-1])}"
    return None


def _longest_drive(subject: Subject, trace: Trace) -> float:
    """The most seconds on end for which some output is driven."""
    pauses = trace.ticks[~(subject.efforts(trace) > DRIVEN).any(axis=1)]
    return float(np.diff([0, *pauses, trace.ticks[-1]]).max()) * subject.problem.period
