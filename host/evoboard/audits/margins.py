"""Gain and delay margins, found by raising each in the simulator until the loop hunts or fails."""

import functools
import math
from collections.abc import Callable, Collection

from evoboard.audits.hunting import StirredLoop
from evoboard.audits.result import Fault, Figure, Finding
from evoboard.audits.subject import Subject
from evoboard.audits.words import duration, rounded

TRIAL = "margins"
GAIN, DELAY = "gain margin", "delay margin"
MOST_GAIN = 16.0
THIN_GAIN = 1.5
MOST_DELAY_LENGTHS = 0.25
HALVINGS = 6


def margins(subject: Subject, loop: StirredLoop, faults: Collection[Fault]) -> tuple[Finding, list[Figure]]:
    if reason := _why_none(loop, faults):
        figures = [
            Figure(name, None, unit, f"none: {reason}") for name, unit in ((GAIN, "times"), (DELAY, "s"))
        ]
        remedy = " Lower its gains, or add damping." * loop.hunts
        return Finding(TRIAL, "warning", f"It has none: {reason}.{remedy}"), figures
    gain, delay = _gain_margin(subject, loop), _delay_margin(subject, loop)
    risks = []
    if gain.value is not None and gain.value < THIN_GAIN:
        risks.append(f"under {THIN_GAIN:g} times the gain")
    if delay.value == 0:
        risks.append("one more period of delay")
    if risks:
        finding = Finding(TRIAL, "warning", f"It hunts or fails with {', or with '.join(risks)}.")
    else:
        finding = Finding(TRIAL, "passed", "It has room for an error in the model's gain or delay.")
    return finding, [gain, delay]


def _why_none(loop: StirredLoop, faults: Collection[Fault]) -> str | None:
    if loop.fails:
        return "the case fails"
    if loop.hunts:
        return "it already hunts"
    if "runaway" in faults:
        return "it runs away"
    return "it does not control" if "no control" in faults else None


def _gain_margin(subject: Subject, loop: StirredLoop) -> Figure:
    if all(each.wrapper == "bang-bang" for each in subject.problem.actuators):
        return Figure(GAIN, None, "times", "it only switches")
    if gain := _largest(lambda gain: loop.is_steady(gain=gain), MOST_GAIN):
        return Figure(GAIN, gain, "times", f"{rounded(gain, 2)} times")
    return Figure(GAIN, None, "times", f"over {MOST_GAIN:g} times")


def _delay_margin(subject: Subject, loop: StirredLoop) -> Figure:
    most, period = subject.steps(MOST_DELAY_LENGTHS), subject.problem.period
    bears = functools.cache(lambda delay: loop.is_steady(delay=delay))
    if steps := _largest(lambda steps: bears(int(steps) - 1), most + 1):
        seconds = (int(steps) - 1) * period
        return Figure(DELAY, seconds, "s", duration(seconds) if seconds else f"under {duration(period)}")
    return Figure(DELAY, None, "s", f"over {duration(most * period)}")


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
