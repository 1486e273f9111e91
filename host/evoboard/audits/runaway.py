"""Usual cases, setpoint steps and strange starts, after each of which the loop must come back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evoboard.audits.result import Finding
from evoboard.audits.subject import Subject, window
from evoboard.audits.words import amount
from evoboard_sim.declarations import Setpoint
from evoboard_sim.engine.phases import Phase, Trace

MOST_AVOIDABLE_FAILURES = 0.1
RECOVERY_LENGTHS = 3
PATIENCE = 4
"""Before it is called a runaway, a loop gets this many times as long to come back."""
FAR_BETTER = 3.0
FAR_OFF = 0.1
"""Of a setpoint's range."""
FLAT_OUT = 0.8
SWINGING_COMMAND, SWINGING_READING = 0.3, 0.15
"""A command's deviation and a reading's spread, as shares of their ranges."""
STEPS = ((0.0, 1.0), (1.0, 0.0), (0.4, 0.6), (0.6, 0.4))
OTHER_SIDES = ((0.6, 0.5), (0.4, 0.5), (1.0, 0.1), (0.0, 0.9))
"""Where the machine is brought, and then its target, as shares of the setpoint's range."""
PUSHES = (0.5, 0.8)
"""As shares of the time for which an actuator can be at its limit before a reading leaves its range."""
SHORTEST_PUSH = 0.2
"""In lengths of a case. A plant that is lost sooner may be beyond saving well before that."""


@dataclass(frozen=True)
class _Situation:
    description: str
    phases: Sequence[Phase]
    """The last one is judged."""


def usual_cases(subject: Subject) -> Iterator[Finding]:
    trial, total = "usual cases", len(subject.usual)
    failed = [at for at, trace in enumerate(subject.usual) if subject.has_failed(trace)]
    if not failed:
        yield _judge(
            subject,
            trial,
            [_Situation("From a usual start", [_recovery(subject, fresh=True)])],
            f"None of {total} fails.",
        )
        return
    phase = Phase(subject.case_steps, subject.image)
    avoidable = [
        at
        for at in failed
        if any(not subject.run(at, rival.taking(phase))[0].has_ended for rival in subject.rivals())
    ]
    text = (
        f"{len(failed)} of {total} fail. In one, {subject.course(subject.usual[(avoidable or failed)[0]])}."
    )
    if len(avoidable) > MOST_AVOIDABLE_FAILURES * total or len(failed) > total / 2:
        yield Finding(trial, "failed", text, "runaway")
    else:
        yield Finding(trial, "warning", text)


def setpoint_steps(subject: Subject) -> Iterator[Finding]:
    trial = "setpoint steps"
    situations = [
        _Situation(f"After a step of {each.name} from {before} to {after}", phases)
        for each in subject.setpoints
        for before, after, phases in (_change(subject, each, shares, fresh=False) for shares in STEPS)
    ]
    if situations:
        finding = _judge(
            subject, trial, situations, "It comes through steps both ways, over the whole range."
        )
        yield _unless_off_target(subject, finding, STEPS[:2], fresh=False)
    elif subject.task.setpoints:
        yield Finding(trial, "not tried", "An outside simulator cannot be given setpoints.")
    else:
        yield Finding(trial, "not tried", "The problem declares no setpoint.")


def _unless_off_target(
    subject: Subject, finding: Finding, changes: Sequence[tuple[float, float]], fresh: bool
) -> Finding:
    shortfall = finding.outcome == "passed" and next(_shortfalls(subject, changes, fresh), None)
    return Finding(finding.trial, "warning", shortfall) if shortfall else finding


def _shortfalls(subject: Subject, changes: Sequence[tuple[float, float]], fresh: bool) -> Iterator[str]:
    """A loop that stays off its target, or hunts about it, is no runaway but is of little use."""
    for setpoint in subject.setpoints:
        for shares in changes if setpoint.followed_by and setpoint.low < setpoint.high else ():
            sensor = subject.sensor(str(setpoint.followed_by))
            before, after, phases = _change(subject, setpoint, shares, fresh)
            traces = [each for case in subject.cases if (each := subject.finale(case, *phases))]
            errors = [subject.tracking_error(each, window(each, 0.75), setpoint) for each in traces]
            error = float(np.median(errors or [0])) * (sensor.high - sensor.low)
            if error > FAR_OFF * (setpoint.high - setpoint.low):
                start = f"Started near {before} with" if fresh else "With"
                yield f"{start} {setpoint.name} at {after}, {sensor.name} stays {amount(error, sensor)} off."


def other_starts(subject: Subject) -> Iterator[Finding]:
    trial = "other starts"
    situations = [
        _Situation(f"Started near {before} with {each.name} at {after}", phases)
        for each in subject.setpoints
        for before, after, phases in (_change(subject, each, shares, fresh=True) for shares in OTHER_SIDES)
    ]
    success = "It comes back from starts on both sides of its target."
    if not situations or not subject.followed:
        success = "It does not run away from any start that was tried."
    situations += _pushes(subject)
    if situations:
        yield _unless_off_target(
            subject, _judge(subject, trial, situations, success), OTHER_SIDES, fresh=True
        )
    else:
        yield Finding(trial, "not tried", "The machine is lost too soon to be driven to another start.")


def _recovery(subject: Subject, fresh: bool) -> Phase:
    return Phase(subject.steps(RECOVERY_LENGTHS), subject.image if fresh else None)


def _change(
    subject: Subject, setpoint: Setpoint, shares: tuple[float, float], fresh: bool
) -> tuple[str, str, list[Phase]]:
    before, after = (subject.setpoints_at(share)[setpoint.name] for share in shares)
    phases = [
        Phase(subject.length, subject.image, subject.setpoints_at(0.5) | {setpoint.name: before}),
        replace(_recovery(subject, fresh), setpoints={setpoint.name: after}),
    ]
    sensor = subject.sensor(setpoint.name)
    return amount(before, sensor), amount(after, sensor), phases


def _pushes(subject: Subject) -> Iterator[_Situation]:
    """Whatever state an actuator can bring about is one in which the machine may be switched on."""
    safe = {each.name: float(each.safe) for each in subject.problem.actuators}
    for actuator in subject.problem.actuators:
        for limit in sorted({actuator.low, actuator.high} - {actuator.safe}):
            forced = safe | {actuator.name: limit}
            push = Phase(subject.length, subject.image, subject.setpoints_at(0.5), forced=forced)
            longest = min(_steps_in_range(subject, subject.run(case, push)[0]) for case in subject.cases)
            for share in PUSHES if longest >= SHORTEST_PUSH * subject.length else ():
                steps = math.ceil(share * longest)
                yield _Situation(
                    f"Started after {subject.time(steps)} with {actuator.name} at {amount(limit, actuator)}",
                    [replace(push, steps=steps), _recovery(subject, fresh=True)],
                )


def _steps_in_range(subject: Subject, trace: Trace) -> int:
    is_outside = trace.ticks == trace.ticks[-1]
    for sensor in subject.measured:
        readings = subject.readings(trace, sensor)
        is_outside |= (readings < sensor.low) | (readings > sensor.high)
    return int(trace.ticks[is_outside.argmax()])


def _judge(subject: Subject, trial: str, situations: Sequence[_Situation], success: str) -> Finding:
    """A runaway counts if it happens in half of the cases, and a rival shows that it need not."""
    doubt, was_reached = None, False
    for situation in situations:
        runs = [(case, subject.finale(case, *situation.phases)) for case in subject.cases]
        was_reached |= any(trace for _, trace in runs)
        astray = [(case, trace) for case, trace in runs if trace and _is_astray(subject, case, trace)]
        if len(astray) < len(runs) / 2:
            continue
        proofs = [
            (trace, name) for case, trace in astray if (name := _coping(subject, situation, case, trace))
        ]
        if len(proofs) >= len(runs) / 2:
            trace, rival = proofs[0]
            text = f"{situation.description}, {subject.course(trace)}. {rival.capitalize()} does far better."
            if _stays_astray(subject, situation):
                return Finding(trial, "failed", text, "runaway")
            doubt = f"{text} It does come back in the end."
        for trace in [trace for _, trace in astray if subject.has_failed(trace)][:1]:
            doubt = f"{situation.description}, {subject.course(trace)}. It may be unavoidable."
    if not was_reached:
        return Finding(trial, "not tried", "The case fails before the trial begins.")
    return Finding(trial, "warning", doubt) if doubt else Finding(trial, "passed", success)


def _stays_astray(subject: Subject, situation: _Situation) -> bool:
    """A loop that is only slow, or that a limit holds back, is on its way home."""
    if subject.is_timed:
        return True
    *before, last = situation.phases
    longer = replace(situation, phases=[*before, replace(last, steps=PATIENCE * last.steps)])
    runs = [(case, subject.finale(case, *longer.phases)) for case in subject.cases]
    lost = sum(
        subject.has_failed(trace)
        or bool(_is_astray(subject, case, trace) and _coping(subject, longer, case, trace))
        for case, trace in runs
        if trace
    )
    return lost >= len(runs) / 3


def _is_astray(subject: Subject, case: int, trace: Trace) -> bool:
    """It fails, or ends far worse than it began, or does badly while flat out or swinging widely."""
    if subject.has_succeeded(trace):
        return False
    late = subject.badness(case, trace, 0.75)
    if late > max(2 * subject.usual_badness, 1.5 * subject.badness(case, trace, 0, 0.02)) or late == math.inf:
        return True
    return late > 0.7 * subject.usual_badness and (_is_flat_out(subject, trace) or _swings(subject, trace))


def _is_flat_out(subject: Subject, trace: Trace) -> bool:
    late = window(trace, 0.75)
    is_one_way = (
        np.ptp(np.sign(trace.commands[late] - [each.safe for each in subject.problem.actuators]), axis=0) == 0
    )
    return bool((is_one_way & (subject.efforts(trace)[late] > FLAT_OUT).all(axis=0)).any())


def _swings(subject: Subject, trace: Trace) -> bool:
    """A relay's command swings too, but what it controls does not."""
    late = window(trace, 0.75)
    return bool((trace.commands[late].std(axis=0) > SWINGING_COMMAND * subject.spans).any()) and any(
        np.ptp(subject.readings(trace, each)[late]) > SWINGING_READING * (each.high - each.low)
        for each in subject.followed or subject.measured
    )


def _coping(subject: Subject, situation: _Situation, case: int, trace: Trace) -> str | None:
    """The name of a rival that takes over for the last phase and does far better."""
    *before, last = situation.phases
    if subject.has_failed(trace) and _wears_out(subject, situation, case, trace):
        return None
    bar = subject.badness(case, trace, 0.75) / FAR_BETTER
    for rival in subject.rivals():
        other = subject.finale(case, *before, rival.taking(last))
        if other and subject.badness(case, other, 0.75) < bar and subject.cost_agrees(other, trace):
            return rival.name
    return None


def _wears_out(subject: Subject, situation: _Situation, case: int, trace: Trace) -> bool:
    """Whether it fails after a case's length even when left alone. That is for the long run to judge."""
    lifetime = sum(each.steps for each in situation.phases[:-1]) + int(trace.ticks[-1])
    return (
        lifetime > subject.case_steps and subject.run(case, Phase(2 * lifetime, subject.image))[0].has_ended
    )
