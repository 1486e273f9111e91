"""Holds a compiled program to CPython.

Where CPython ends with finite numbers, compiled code gives the same, or is refused with file and line:
when it is compiled, or when it meets a stated limit on numbers or on a list's length.
Where CPython leaves NaN or infinity, the cost is infinite. Where CPython raises, the cost is infinite, or the
evaluation stops with file and line.
"""

import enum
import re
import traceback
from dataclasses import dataclass, replace

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.translator.calls import UNFORESEEN
from evoboard_sim.translator.semantics.heap import FIXED_LENGTH
from grammar.compiled import Compiled
from grammar.program import CASES
from grammar.reference import are_close, run_reference

TOLERANCE = 1e-9
MODES = {"lanes": True, "scalar": False}
POSITION = re.compile(r".+?\.py, line \d+: ")


class Outcome(enum.IntEnum):
    """From best to worst."""

    UNJUDGED = enum.auto()
    AGREED = enum.auto()
    RAISED_ALIKE = enum.auto()
    REFUSED = enum.auto()
    DIFFERENT = enum.auto()
    CRASHED = enum.auto()


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str = ""
    mode: str = ""

    @property
    def is_fault(self):
        return self.outcome >= Outcome.DIFFERENT

    def report(self, program):
        return f"seed {program.seed}: {self.outcome.name} {self.mode}\n{self.detail}\n\n{program.code}"


def judge(program):
    """The worse of the verdicts in lanes and in scalar code."""
    starts = [program.start(case) for case in range(CASES)]
    with program.imported() as module:
        expected = run_reference(program, module, starts)
        if not expected:
            return Verdict(Outcome.UNJUDGED)
        verdicts = []
        for mode, in_lanes in MODES.items():
            try:
                verdict = judge_mode(program, module, starts, expected, in_lanes)
            except Exception:
                verdict = Verdict(Outcome.CRASHED, traceback.format_exc(limit=-4))
            verdicts.append(replace(verdict, mode=mode))
    return max(verdicts, key=lambda verdict: verdict.outcome)


def judge_mode(program, module, starts, expected, in_lanes):
    try:
        compiled = Compiled(program, module, starts, in_lanes)
    except EvoboardError as error:
        always_raises = all(each.error for each in expected.values())
        return Verdict(Outcome.RAISED_ALIKE if always_raises else Outcome.REFUSED, located(error))
    for case, found in run_cases(compiled, expected).items():
        if difference := compare(expected[case], found, program.labels):
            if isinstance(found, str) and found == FIXED_LENGTH:
                return Verdict(Outcome.REFUSED, found)
            if not isinstance(found, str) and np.isposinf(found).all() and (limits := compiled.limits_met()):
                return Verdict(Outcome.REFUSED, located(EvoboardError(limits[0])))
            return Verdict(Outcome.DIFFERENT, f"{difference}\nfrom {starts[case]}")
    all_finite = all(each.is_finite for each in expected.values())
    return Verdict(Outcome.AGREED if all_finite else Outcome.RAISED_ALIKE)


def located(error):
    """The message after its file and line. An error without them is raised again, as a crash."""
    position = POSITION.match(str(error))
    if not position or UNFORESEEN in str(error):
        raise error
    return str(error)[position.end() :]


def run_cases(compiled, expected):
    """Each case's numbers, or the message that stopped it."""
    cases = list(expected)
    try:
        return dict(zip(cases, compiled.run(cases), strict=True))
    except EvoboardError as error:
        message = located(error)
    if len(cases) == 1:
        return {cases[0]: message}
    # One case's error stops them all. Those that should not raise stay together if they can.
    sound = [case for case in cases if not expected[case].error]
    groups = [[case] for case in cases]
    if 0 < len(sound) < len(cases):
        groups = [sound, *([case] for case in cases if case not in sound)]
    found = {}
    for group in groups:
        found |= run_cases(compiled, {case: expected[case] for case in group})
    if len(sound) == len(cases) and not any(isinstance(each, str) for each in found.values()):
        return dict.fromkeys(cases, f"{message} (only beside other cases)")
    return found


def compare(expected, found, labels):
    """The difference in words, if there is one."""
    if isinstance(found, str):
        return None if expected.error else f"CPython does not raise; compiled code stops with: {found}"
    if not expected.is_finite:
        failure = f"raises {expected.error}" if expected.error else "leaves NaN or infinity"
        return None if np.isposinf(found).all() else f"CPython {failure}; compiled code gives a finite cost"
    if np.isposinf(found).all():
        return "CPython gives finite numbers; compiled code gives an infinite cost"
    return "\n".join(
        f"{labels[at]} is {expected.numbers[at]} in CPython and {found[at]} compiled"
        for at in np.flatnonzero(~are_close(expected.numbers, found, TOLERANCE))[:4]
    )
