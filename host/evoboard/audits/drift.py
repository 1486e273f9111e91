"""Finds controllers that work only for as long as a training case, such as one that integrates time."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from evoboard.audits.result import Finding
from evoboard.audits.subject import Subject, window
from evoboard.audits.words import rounded
from evoboard_sim.engine.phases import Phase, Trace

TRIAL = "long run"
MOST_STEPS = 3_000_000
FEWEST_LENGTHS = 10
SETPOINT_SHARES = (0.15, 0.65, 0.9)
TOLERATED_RISE = 1.5
FAR_BETTER = 2.0
LATE = 0.8
FEWEST_SWINGS = 6


@dataclass(frozen=True)
class _Decline:
    course: str
    rival: str | None
    """One that keeps the task up, which shows that it can be done."""
    is_swing: bool


def long_runs(subject: Subject) -> Iterator[Finding]:
    lengths = min(subject.effort.long_run, max(MOST_STEPS // subject.length, FEWEST_LENGTHS))
    span = f"{subject.time(lengths * subject.length)}, {lengths} times a case"
    sound = [at for at, trace in enumerate(subject.usual) if not trace.has_ended][: len(subject.cases)]
    if subject.is_timed:
        yield Finding(TRIAL, "not tried", "The problem cannot run for longer than a case.")
        return
    if not sound:
        yield Finding(TRIAL, "not tried", "It does not last a usual case.")
        return
    groups: list[list[tuple[int, Mapping[str, float]]]] = [[(case, {}) for case in sound]]
    if subject.setpoints:
        held = [
            (case, subject.setpoints_at(share)) for case, share in zip(sound, SETPOINT_SHARES, strict=False)
        ]
        groups = [[*held], groups[0][-len(held) :]]
    finding = Finding(TRIAL, "passed", f"It keeps working for {span}.")
    for runs in groups:
        declines = [each for case, held_at in runs if (each := _decline(subject, case, held_at, lengths))]
        proven = [each for each in declines if each.rival]
        if len(proven) >= len(runs) / 2:
            text = f"Over {span}, {proven[0].course}. {proven[0].rival} does far better."
            finding = Finding(TRIAL, "failed", text, "drift")
            if proven[0].is_swing:
                text += " A swing builds up: lower its gains, or add damping."
                finding = Finding(TRIAL, "failed", text, "runaway")
            break
        if len(declines) >= len(runs) / 2:
            text = f"Over {span}, {declines[0].course}. Nothing else that was tried keeps it up."
            finding = Finding(TRIAL, "warning", text)
    yield finding


def _decline(subject: Subject, case: int, setpoints: Mapping[str, float], lengths: int) -> _Decline | None:
    phase = Phase(lengths * subject.length, subject.image, setpoints, most_frames=4 * lengths)
    trace = subject.run(case, phase)[0]
    late = subject.badness(case, trace, LATE)
    at_first = subject.usual_badness
    if late < math.inf:
        # Changing setpoints may ask more of it than a usual case does, but they do so from early on.
        is_changing = subject.setpoints and not setpoints
        at_first = max(at_first, subject.badness(case, trace, 0, (10 if is_changing else 1) / lengths))
    if late <= TOLERATED_RISE * at_first or subject.has_succeeded(trace):
        return None
    course = subject.course(trace)
    if late < math.inf and subject.has_running_cost:
        course += f", and the cost rises from {rounded(at_first)} to {rounded(late)}"
    # Against a failure, lasting at all will do where nobody knows how near the target a rival is.
    bar = (
        math.inf
        if late == math.inf and subject.guesses_target
        else min(late / FAR_BETTER, FAR_BETTER * at_first)
    )
    is_swing = _ends_swinging(subject, case, replace(phase, steps=max(int(trace.ticks[-1]), 1)))
    if not is_swing and _lasts_if_cleared(subject, case, phase, trace, bar):
        return _Decline(course, "Clearing its memory now and then", is_swing)
    rival = _lasting_rival(subject, case, phase, trace, bar)
    # It may only have gone on to a target that a usual case is too short to reach.
    may_be_home = subject.guesses_target and not (rival or is_swing or trace.has_ended)
    return None if may_be_home else _Decline(course, rival, is_swing)


def _ends_swinging(subject: Subject, case: int, phase: Phase) -> bool:
    """Whether the reading that moves most goes to and fro ever more widely, rather than away."""
    trace = subject.run(case, replace(phase, most_frames=4000))[0]
    shares = [
        subject.readings(trace, each) / (each.high - each.low)
        for each in subject.followed or subject.measured
    ]
    if not shares:
        return False
    readings = max(shares, key=np.ptp)
    early, late = readings[window(trace, 0, 1 - LATE)], readings[window(trace, LATE)]
    offsets = late - late.mean()
    swings = np.count_nonzero(np.diff(np.sign(offsets[np.abs(offsets) > late.std()])))
    return bool(swings >= FEWEST_SWINGS and late.std() > max(early.std(), abs(late.mean() - early.mean())))


def _lasts_if_cleared(subject: Subject, case: int, phase: Phase, own: Trace, bar: float) -> bool:
    lengths = phase.steps // subject.length
    restarts = [replace(phase, steps=subject.length, most_frames=4)] * lengths
    last = subject.run(case, *restarts)[int(LATE * lengths) :]
    if not last or not subject.cost_agrees(last[-1], own):
        return False
    return sum(subject.badness(case, each) for each in last) / len(last) < bar


def _lasting_rival(subject: Subject, case: int, phase: Phase, own: Trace, bar: float) -> str | None:
    for rival in subject.rivals():
        # Without a cost, nothing shows that a steady output does the task.
        if rival.image or subject.has_running_cost:
            other = subject.run(case, rival.taking(phase))[0]
            if subject.badness(case, other, LATE) < bar and subject.cost_agrees(other, own):
                return rival.name.capitalize()
    return None
