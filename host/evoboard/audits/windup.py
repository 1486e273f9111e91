"""Blocks an actuator and frees it. What the controller gathered meanwhile must do no great harm.

The yardstick is the same controller switched on afresh at that moment, so the state itself is no excuse
and no blame.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evoboard.audits.result import Finding
from evoboard.audits.subject import Subject, window
from evoboard.audits.words import amount
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Sensor
from evoboard_vm import opcodes as op

RECOVERY_LENGTHS = 3
SETPOINT_SHARES = (0.9, 0.1)
HARM_IF_UNBOUNDED, HARM_IF_BOUNDED = 0.5, 6.0
"""The extra cost of recovering that counts as wind-up, as a multiple of a usual case's or a fresh start's."""
LONGER_BLOCKAGE = 5
HARM_WORTH_A_WARNING = 2.0


@dataclass(frozen=True)
class _Release:
    blocked_steps: int
    wound: Trace
    fresh: Trace
    harm: float
    is_wound_up: bool


def blockages(subject: Subject) -> Iterator[Finding]:
    actuators = subject.problem.actuators
    groups = [[each] for each in actuators] + [list(actuators)] * (len(actuators) > 1)
    for group in groups:
        trial = f"{group[0].name if len(group) == 1 else 'all outputs'} blocked"
        if not subject.image[op.AT_CELLS]:
            yield Finding(trial, "passed", "It has no memory, so nothing can wind up.")
            continue
        forced = {each.name: float(each.safe) for each in group}
        yield _judge(
            subject, trial, Phase(subject.steps(subject.effort.blockage), subject.image, forced=forced)
        )


def _judge(subject: Subject, trial: str, blockage: Phase) -> Finding:
    releases = _releases(subject, blockage)
    if len(releases) >= len(subject.cases) / 2:
        if text := _story(subject, [each for each in releases if each.is_wound_up]):
            return Finding(trial, "failed", f"Freed {text} {_remedy(subject)}", "wind-up")
        if text := _story(subject, [each for each in releases if each.harm > HARM_WORTH_A_WARNING]):
            return Finding(trial, "warning", f"Freed {text} A tighter bound would help.")
        longest = subject.time(max(each.blocked_steps for each in releases))
        return Finding(trial, "passed", f"Freed after {longest}, it recovers.")
    excuse = "No controller could save the machine from that."
    held = _releases(subject, replace(blockage, forced={}, is_held=True)) if subject.has_state else []
    if text := _story(subject, [each for each in held if each.is_wound_up]):
        return Finding(trial, "warning", f"{excuse} Held still and let go {text}")
    if len(held) >= len(subject.cases) / 2:
        return Finding(trial, "passed", f"{excuse} Held still and let go, it recovers.")
    return Finding(trial, "not tried", excuse)


def _remedy(subject: Subject) -> str:
    program = subject.controller.program
    if "(BOUNDED-INTEGRAL " not in program:
        return "Bound what it integrates."
    if "(INTEGRAL " in program:
        return "Bound each integral to what the actuator needs."
    return "Its integral's bounds are too wide: narrow them to what the actuator needs."


def _story(subject: Subject, harmful: list[_Release]) -> str | None:
    """The worst of these, if they are a third of the cases: wind-up may show on one side only."""
    if len(harmful) < len(subject.cases) / 3:
        return None
    worst = max(harmful, key=lambda each: each.harm)
    outcome = _difference(subject, worst.wound, worst.fresh)
    if worst.harm < HARM_IF_UNBOUNDED and _unwinds_from_overflow(worst.wound):
        outcome = "it recovers only because its integral has overflowed"
    return f"after {subject.time(worst.blocked_steps)}, {outcome}."


def _difference(subject: Subject, wound: Trace, fresh: Trace) -> str:
    if wound.has_ended or fresh.has_ended or not subject.measured:
        return f"{subject.course(wound)}, which a fresh start avoids"

    def gaps(sensor: Sensor) -> Floats:
        return np.abs(subject.readings(wound, sensor) - subject.readings(fresh, sensor))

    sensor = max(
        subject.followed or subject.measured, key=lambda each: gaps(each).max() / (each.high - each.low)
    )
    frame = gaps(sensor).argmax()
    value, otherwise = (amount(subject.readings(each, sensor)[frame], sensor) for each in (wound, fresh))
    delay = subject.time(wound.ticks[frame])
    return f"{sensor.name} is {value} {delay} later, against {otherwise} from a fresh start"


def _releases(subject: Subject, blockage: Phase) -> list[_Release]:
    """One for each case that can be saved afterwards."""
    found = (_release(subject, case, blockage) for case in subject.cases)
    return [each for each in found if each]


def _release(subject: Subject, case: int, blockage: Phase) -> _Release | None:
    blockage = replace(blockage, setpoints=subject.setpoints_at(SETPOINT_SHARES[case % 2]))
    recovery = Phase(subject.steps(RECOVERY_LENGTHS))
    blocked, *freed = subject.run(case, blockage, recovery)
    if not freed:
        blockage = replace(blockage, steps=int(blocked.ticks[-1]) // 2)
        if blockage.steps < subject.length / 2:
            return None
        blocked, *freed = subject.run(case, blockage, recovery)
    fresh = subject.finale(case, blockage, replace(recovery, image=subject.image))
    if not freed or not fresh or subject.has_failed(fresh):
        return None
    extra = RECOVERY_LENGTHS * (subject.badness(case, freed[0]) - subject.badness(case, fresh))
    extra = extra if subject.cost_agrees(fresh, freed[0]) else 0.0
    harm = extra / max(subject.badness(case, fresh, 0, 1 / RECOVERY_LENGTHS), subject.usual_badness)
    share = extra / subject.usual_badness
    is_wound_up = (
        harm > HARM_IF_BOUNDED
        or _unwinds_from_overflow(freed[0])
        or (share > HARM_IF_UNBOUNDED and _grows_without_bound(subject, case, blockage, blocked))
    )
    return _Release(blockage.steps, freed[0], fresh, harm, is_wound_up)


def _unwinds_from_overflow(freed: Trace) -> bool:
    """Only the largest number stopped that integral, so its formula is still wound up. A clock stays put."""
    sizes = np.abs(freed.cells)
    return bool(((sizes[0] == 1) & (sizes.min(axis=0) < 0.99)).any())


def _grows_without_bound(subject: Subject, case: int, blockage: Phase, blocked: Trace) -> bool:
    """A slow integral may only not have reached its bound yet, so it gets longer, if the machine lasts."""
    if not _is_growing(blocked):
        return False
    longer = subject.run(case, replace(blockage, steps=LONGER_BLOCKAGE * blockage.steps))[0]
    return _is_growing(longer)


def _is_growing(blocked: Trace) -> bool:
    """Whether some cell is still growing in every quarter, or has reached the largest number."""
    quarters = [np.abs(blocked.cells[window(blocked, at / 4, (at + 1) / 4)]) for at in range(4)]
    sizes = np.array([np.median(each, axis=0) for each in quarters])
    is_growing = (sizes[1:] > 1.2 * sizes[:-1]).all(axis=0)
    return bool((is_growing | (sizes[-1] == 1)).any())
