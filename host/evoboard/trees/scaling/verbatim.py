"""Most formulas suit the machine as they are written, and then they are compiled so."""

from evoboard.trees.scaling import terms
from evoboard.trees.scaling.demands import GAIN_PRECISION
from evoboard.trees.scaling.forms import AQ_LIMIT, like, rounded, without_own_limit
from evoboard.trees.scaling.hazards import Record
from evoboard.trees.scaling.terms import LEAST_BIT, LIMIT, Term, Tree
from evoboard.trees.scaling.units import finest_unit, integral_window
from evoboard.trees.syntax import Form

ROUNDING = {"*", "%", "AQ", "SQ", "CUB", "SRT", "EXP", "SREXPT", "INTEGRAL", "BOUNDED-INTEGRAL", "LOWPASS"}
WITH_A_RATE = {"INTEGRAL", "BOUNDED-INTEGRAL", "DERIVATIVE", "LOWPASS"}


def verbatim(tree: Tree) -> tuple[str, Record] | None:
    """The machine's program, unless a term needs scaling."""
    is_scaled = any(each.scale != 1 and each.wrapper == "clip" for each in tree.interface.actuators)
    if is_scaled or not all(_suits(term, tree) for term in tree.terms):
        return None
    forms: dict[Term, Form] = {}
    record = Record()
    for term in tree.terms:
        forms[term] = without_own_limit(like(term, [forms[each] for each in term.arguments]))
        record.note(term, 1.0, error=0.0)
    return tree.rewritten(forms, [forms[root] for root in tree.roots]), record


def has_exact_rate(period: float) -> bool:
    return abs(rounded(1 / period) * period - 1) <= GAIN_PRECISION


def _error(term: Term) -> float:
    if term.operation == terms.GIVEN and term.constant is not None:
        return abs(rounded(term.constant) - term.constant)
    is_exact = term.operation == "*" and any(
        each.constant is not None and each.constant.is_integer() for each in term.arguments
    )
    return LEAST_BIT if term.operation in ROUNDING and not is_exact else 0.0


def _suits(term: Term, tree: Tree) -> bool:
    period = tree.interface.period
    if term.scale != 1 or finest_unit(term) > 1 or _error(term) > term.tolerance:
        return False
    if term.operation in WITH_A_RATE and not has_exact_rate(period):
        return False
    match term.operation, [each.range for each in term.arguments]:
        case terms.GIVEN, []:
            return term.range.reach <= LIMIT or term.is_sensor
        case "AQ", [_, b]:
            return b.reach <= AQ_LIMIT
        case "ATG", [y, x]:
            return y.reach + x.reach <= LIMIT
        case "INTEGRAL", [_]:
            return integral_window(term, tree).finest <= 1 and _adds_evenly(term, period)
        case "BOUNDED-INTEGRAL", _:
            return _adds_evenly(term, period)
        case "DERIVATIVE", [a]:
            return period <= 1 or (a.width <= LIMIT and term.tolerance >= LEAST_BIT)
        case "LOWPASS", [a, seconds]:
            return max(a.width, a.reach) <= LIMIT and seconds.reach / period + 1 <= LIMIT
    return True


def _adds_evenly(integral: Term, period: float) -> bool:
    """Unless the rate is whole, the remainder that is carried can be a bit too large in every tick."""
    return rounded(1 / period).is_integer() or integral.arguments[0].tolerance >= LEAST_BIT
