"""Finds a controller that passes every other trial by not doing its task."""

from collections.abc import Iterator, Sequence

import numpy as np

from evoboard.audits.result import Finding
from evoboard.audits.subject import Rival, Subject, is_far_better
from evoboard_sim.engine.phases import Phase, Trace

TRIAL = "doing the task"
NO_BETTER = 0.97


def against_doing_nothing(subject: Subject) -> Iterator[Finding]:
    finding = _judge(subject, subject.usual[: len(subject.cases)])
    # A steady output may be lucky in a few cases.
    yield finding if finding.outcome == "passed" else _judge(subject, subject.usual)


def _judge(subject: Subject, usual: Sequence[Trace]) -> Finding:
    def shortfall_of(rival: Rival) -> float:
        phase = rival.taking(Phase(subject.case_steps, subject.image))
        return _shortfall(subject, [subject.run(case, phase)[0] for case in range(len(usual))])

    own = _shortfall(subject, usual)
    if own == np.inf:
        return Finding(TRIAL, "not tried", "It does not last a usual case.")
    idlers = subject.doing_nothing(), _at_its_mean(subject, usual), *subject.steady_outputs()
    # A cost of unknown shape may have any offset, so no share of it is small.
    share = 1.0 if subject.guesses_target else NO_BETTER
    equal = next((each for each in idlers if own >= share * shortfall_of(each)), None)
    if not equal:
        return Finding(TRIAL, "passed", "It does better than doing nothing, or a steady output.")
    if better := next((each for each in subject.rivals() if is_far_better(shortfall_of(each), own)), None):
        text = f"It does no better than {equal.name}. " * (better.name != equal.name)
        text += f"{better.name.capitalize()} does far better."
        return Finding(TRIAL, "failed", text, "no control")
    return Finding(
        TRIAL, "warning", f"It does no better than {equal.name}, but nothing tried does far better."
    )


def _at_its_mean(subject: Subject, usual: Sequence[Trace]) -> Rival:
    means = np.concatenate([each.commands[1:] for each in usual]).mean(axis=0).tolist()
    names = [each.name for each in subject.problem.actuators]
    return Rival("its mean output, held steady", forced=dict(zip(names, means, strict=True)))


def _shortfall(subject: Subject, traces: Sequence[Trace]) -> float:
    """The median over the cases. The error comes before the cost, which may also charge for effort."""
    followed = [each for each in subject.task.setpoints if each.followed_by]

    def of_case(case: int, trace: Trace) -> float:
        if subject.guesses_target and not subject.has_failed(trace):
            return float(trace.costs[-1])
        if not followed or subject.has_failed(trace):
            return subject.badness(case, trace)
        return sum(subject.tracking_error(trace, slice(None), each) for each in followed)

    return float(np.median([of_case(case, trace) for case, trace in enumerate(traces)]))
