"""Chooses the result of a search: the best member of its front that passes the audit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from evoboard.audits.auditor import Auditor, NothingPassed
from evoboard.audits.result import Audit, Finding
from evoboard.controller import Controller
from evoboard.laws.context import size_charge
from evoboard.scoring import Score
from evoboard.search.settings import Settings
from evoboard_sim.evaluator import Scores

NEGLIGIBLE_GAIN = 0.002
WORSE_WORST_CASE = 0.02
"""The share of its cost that a law must save if its worst case is worse than the baseline's."""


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

    @property
    def worst_case_cost(self) -> float:
        return (self.validation or self.training).worst_case_cost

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


def _order_of_laws(
    front: Sequence[Candidate], baseline: Candidate | None, magnitude: float, settings: Settings
) -> list[int]:
    """By cost, with the charge for size that they were bred under. Any that the baseline beats is out."""
    bar = baseline.worst_case_cost if baseline else math.inf
    shares = size_charge(settings, np.array([each.size for each in front]))
    shares += [WORSE_WORST_CASE * (each.worst_case_cost > bar) for each in front]
    # Training counts too, since it has the rare cases that validation is likely to miss.
    charged = [each.training.cost + each.cost for each in front] + magnitude * shares
    return [at for at in np.argsort(charged).tolist() if not baseline or front[at].cost <= baseline.cost]


def remedy(settings: Settings) -> str:
    """For a search of which nothing passes the audit."""
    if settings.form == "constants":
        return "Other constants did not cure that, so change the law's structure."
    if settings.max_bytes:
        return f"Allow more than {settings.max_bytes} bytes, or search for longer."
    return "Search for longer, or start from your own law."


def choose(
    auditor: Auditor,
    front: Sequence[Candidate],
    validation: Scores | None,
    as_candidate: Callable[[Controller], Candidate],
    settings: Settings,
    laws: Scores | None,
) -> tuple[Candidate, list[Candidate]]:
    """The choice, and the front with those that failed marked so. `laws` has their training scores, if laws.

    A baseline that passes competes with laws. It competes with trees if the favourite fails, lest the
    choice be a member that passes by doing next to nothing.
    """

    def failure_of(controller: Controller) -> Finding | None:
        return None if auditor.exemption(controller) else auditor.first_failure(controller)

    marked = list(front)
    if not laws:
        order = _preferred_order(len(front), validation)
        if not failure_of(front[order[0]].controller):
            return front[order[0]], marked
    # Tuning gives the user's own law or nothing.
    baseline = None if settings.form == "constants" else auditor.baseline
    fits = baseline and len(baseline.image) <= (settings.max_bytes or math.inf)
    fallback = as_candidate(baseline) if baseline and fits and not failure_of(baseline) else None
    if laws:
        magnitude = laws.magnitude(-1) + (validation.magnitude(-1) if validation else laws.magnitude(-1))
        order = _order_of_laws(front, fallback, magnitude, settings)
    failures: list[Finding] = []
    for at in order:
        if at == order[0] or not fallback or front[at].cost <= fallback.cost:
            # One that only seems exempt because it ends its cases early must not slip through.
            check = auditor.first_failure if failures else failure_of
            if not (failure := check(front[at].controller)):
                return front[at], marked
            failures.append(failure)
            marked[at] = front[at].with_verdict_of(Audit([failure]))
    if not fallback:
        raise NothingPassed(marked[order[0]].controller, failures[0], remedy(settings))
    return fallback, marked
