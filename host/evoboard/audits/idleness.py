"""Finds a controller that passes every other trial by not doing its task."""

from collections.abc import Iterator, Sequence

import numpy as np

from evoboard.audits.result import Finding
from evoboard.audits.subject import Rival, Subject
from evoboard_sim.engine.phases import Phase, Trace

TRIAL = "doing the task"
NO_BETTER = 0.97
FAR_BETTER = 2.0


def against_doing_nothing(subject: Subject) -> Iterator[Finding]:
    if not subject.followed and not subject.has_running_cost:
        yield Finding(TRIAL, "not tried", "It needs a setpoint to follow, or a cost that is a sum over time.")
        return

    def shortfall_of(rival: Rival) -> float:
        phase = rival.taking(Phase(subject.case_steps, subject.image))
        return _shortfall(subject, [subject.run(case, phase)[0] for case in subject.cases])

    rivals = subject.rivals()
    own = _shortfall(subject, subject.usual[: len(subject.cases)])
    if own == np.inf:
        yield Finding(TRIAL, "not tried", "It does not last a usual case.")
    elif own < NO_BETTER * shortfall_of(next(rivals)):
        yield Finding(TRIAL, "passed", "It does better than doing nothing.")
    elif better := next((each for each in rivals if FAR_BETTER * shortfall_of(each) < own), None):
        text = f"It does no better than doing nothing. {better.name.capitalize()} does far better."
        yield Finding(TRIAL, "failed", text, "no control")
    else:
        yield Finding(
            TRIAL, "warning", "It does no better than doing nothing, but nothing tried does far better."
        )


def _shortfall(subject: Subject, traces: Sequence[Trace]) -> float:
    """The median over the cases. The error comes before the cost, which may also charge for effort."""
    followed = [each for each in subject.task.setpoints if each.followed_by]

    def of_case(case: int, trace: Trace) -> float:
        if not followed or subject.has_failed(trace):
            return subject.badness(case, trace)
        return sum(subject.tracking_error(trace, slice(None), each) for each in followed)

    return float(np.median([of_case(case, trace) for case, trace in enumerate(traces)]))
