"""Where the machine's numbers can part from the formula, though the readings keep within their ranges."""

import math
from dataclasses import dataclass
from typing import Literal

from evoboard.trees.scaling import terms
from evoboard.trees.scaling.terms import LEAST_BIT, LIMIT, Term, Tree
from evoboard.trees.scaling.units import TOO_COARSE

LONGEST_QUOTE = 60
SLACK = 1 + 1e-6
OWN_ERRORS = {
    **dict.fromkeys(["SIN", "COS", "TANH", "ATG", "RLOG"], 0.00025),
    "WRAP": LEAST_BIT,
    "ACOS": 0.001,
}
ERROR_PER_RADIAN = 2e-6
"""From the rounding of a whole turn."""
SENSOR_STEPS = 0.05
"""A reading's last bit counts for less than a rounding of ours: real sensors are coarser still."""
FEWEST_OUTPUT_STEPS = 100
TOO_COARSE_REASON = (
    "is computed too coarsely for the gain that follows it, which can move an output by 1% or more; "
    "lower that gain, or narrow the sensors' ranges"
)


@dataclass(frozen=True)
class Hazard:
    kind: Literal["saturation", "wind-up", "underflow", "crossed bounds"]
    """Wind-up is the saturation of an integral, long after the output has reached its limit."""
    term: str
    """As an S-expression."""
    reason: str
    """What can happen, and the remedy."""

    def __str__(self) -> str:
        quote = self.term if len(self.term) <= LONGEST_QUOTE else f"{self.term[: LONGEST_QUOTE - 3]}..."
        return f"{quote} {self.reason}"


class Record:
    """How the machine holds each term, in the formula's units."""

    def __init__(self) -> None:
        self.limits: dict[Term, float] = {}
        """The narrowest that it passes through."""
        self.own_limits: dict[Term, float] = {}
        """Where it is computed."""
        self.errors: dict[Term, float] = {}

    def note(self, term: Term, unit: float, error: float) -> None:
        self.own_limits.setdefault(term, LIMIT * abs(unit))
        self.limits[term] = min(self.limits.get(term, math.inf), LIMIT * abs(unit))
        self.errors[term] = max(self.errors.get(term, 0.0), error)


def find_hazards(tree: Tree, record: Record) -> list[Hazard]:
    """Only the innermost of terms that share a fault is named."""
    hazards = []
    inside: dict[Term, set[str]] = {}
    for term in tree.terms:
        inside[term] = {kind for each in term.arguments for kind in inside[each]}
        if term.operation in ("CLIP", "BOUNDED-INTEGRAL"):
            low, high = (each.range for each in term.arguments[1:])
            if low.low > high.high:
                reason = "has its bounds the wrong way round, so it always gives the last; swap them"
                hazards.append(Hazard("crossed bounds", str(term.form), reason))
        if term not in record.limits:
            continue
        for hazard in (_saturation(term, record), _underflow(term, record.errors[term])):
            if hazard and hazard.kind not in inside[term]:
                hazards.append(hazard)
                inside[term].add(hazard.kind)
    for root, actuator in zip(tree.roots, tree.interface.actuators, strict=False):
        step = LEAST_BIT * actuator.scale
        if actuator.wrapper == "clip" and root.range.width and root.range.reach < FEWEST_OUTPUT_STEPS * step:
            reason = f"stays within {root.range.reach:.3g}, and {actuator.name} moves in steps of {step:.3g}"
            hazards.append(Hazard("underflow", str(root.form), f"{reason}; declare a narrower range for it"))
    return list(dict.fromkeys(hazards))


def _saturation(term: Term, record: Record) -> Hazard | None:
    limit = record.limits[term]
    if term.held <= limit * SLACK:
        limit = record.own_limits[term]
        if term.operation != "INTEGRAL" or term.usual.reach <= limit * SLACK:
            return None
        reason = f"can wind up to {limit:.6g}, where the board's numbers stop it; use BOUNDED-INTEGRAL"
        return Hazard("wind-up", str(term.form), reason)
    growth = "can grow without bound" if math.isinf(term.held) else f"can reach {term.held:.3g}"
    remedy = {"INTEGRAL": "use BOUNDED-INTEGRAL", terms.READ: "CLIP what is put in it"}.get(
        term.operation, "limit it with CLIP"
    )
    cause = " as its divisor nears 0" if term.operation == "%" and not term.arguments[1].range.least else ""
    reason = f"{growth}{cause}, and the board's numbers stop it at {limit:.6g}; {remedy}"
    return Hazard("saturation", str(term.form), reason)


def _underflow(term: Term, error: float) -> Hazard | None:
    error = max(error, OWN_ERRORS.get(term.operation, 0.0))
    if term.operation in ("SIN", "COS", "WRAP"):
        error += ERROR_PER_RADIAN * min(term.arguments[0].size, LIMIT)
    if term.is_sensor:
        error = max(error, SENSOR_STEPS * LEAST_BIT * term.scale)
    if error <= TOO_COARSE * term.tolerance:
        return None
    return Hazard("underflow", str(term.form), TOO_COARSE_REASON)
