"""Chooses the result of a search: the best member of its front that passes the audit."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from evoboard.audits.auditor import Auditor, NothingPassed
from evoboard.audits.result import Audit
from evoboard.controller import Controller
from evoboard.scoring import Score
from evoboard_sim.evaluator import Scores

NEGLIGIBLE_GAIN = 0.002


@dataclass(frozen=True)
class Candidate:
    """A controller on the front: no smaller one did as well in training."""

    controller: Controller
    size: int
    training: Score
    validation: Score | None

    @property
    def cost(self) -> float:
        return (self.validation or self.training).cost

    def with_verdict_of(self, audit: Audit) -> "Candidate":
        return replace(self, controller=audit.stamped(self.controller))

    def to_dict(self) -> dict[str, Any]:
        return {
            "program": self.controller.program,
            "size": self.size,
            "bytes": len(self.controller.image),
            **asdict(self.training),
            "validation": self.validation and asdict(self.validation),
            "verdict": self.controller.verdict,
        }


def smallest_as_good_as_best(validation: Scores) -> int:
    """Extra bytes must earn a gain that is above both the noise of the cases and a negligible share."""
    best = int(validation.cost.argmin())
    with np.errstate(invalid="ignore"):
        losses = validation.case_costs - validation.case_costs[best]
        noise = losses.std(axis=1) / np.sqrt(losses.shape[1])
        negligible = NEGLIGIBLE_GAIN * validation.magnitude(best) / losses.shape[1]
        as_good = losses.mean(axis=1) <= np.maximum(noise, negligible)
    return int(as_good.argmax()) if as_good.any() else len(as_good) - 1


def _preferred_order(count: int, validation: Scores | None) -> list[int]:
    """Places on the front: first the choice, then the choice among the rest, and so on."""
    left, order = list(range(count)), []
    while left:
        order.append(
            left.pop(smallest_as_good_as_best(validation.take(np.array(left))) if validation else -1)
        )
    return order


def choose(
    auditor: Auditor,
    front: Sequence[Candidate],
    validation: Scores | None,
    as_candidate: Callable[[Controller], Candidate],
) -> tuple[Candidate, list[Candidate]]:
    """The choice, and the front with those that failed marked so.

    If the favourite fails, a baseline that passes competes with the rest, lest the choice be a member
    that passes by doing next to nothing.
    """
    order = _preferred_order(len(front), validation)
    favourite, marked = front[order[0]], list(front)
    if auditor.exemption(favourite.controller) or not (
        failure := auditor.first_failure(favourite.controller)
    ):
        return favourite, marked
    baseline = auditor.baseline
    fallback = as_candidate(baseline) if baseline and not auditor.first_failure(baseline) else None
    for at in order:
        if at == order[0] or not fallback or front[at].cost <= fallback.cost:
            if not (found := auditor.first_failure(front[at].controller)):
                return front[at], marked
            marked[at] = front[at].with_verdict_of(Audit([found]))
    if not fallback:
        raise NothingPassed(marked[order[0]].controller, failure)
    return fallback, marked
