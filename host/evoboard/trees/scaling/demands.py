"""From the outputs down: how much of each term's range matters, and how finely it must be computed."""

import functools
import math
import operator

from evoboard.trees.primitives import SIGMA_TERMS
from evoboard.trees.scaling import terms
from evoboard.trees.scaling.intervals import EVERYTHING, LARGEST, ZERO, Interval, around_zero, between
from evoboard.trees.scaling.ranges import USUAL_SECONDS, USUAL_TICKS, find_ranges, usual_least
from evoboard.trees.scaling.terms import LEAST_BIT, Quantity, Term, Tree
from evoboard_sim.interface import Actuator

PRECISION = 1 / 4096
"""The share of an output's size that one rounding may cost."""
THRESHOLD_PRECISION = 1 / 256
"""The same for the smaller side of a comparison."""
GAIN_PRECISION = 1 / 1000
"""The share of a constant factor or a time constant that its rounding may cost."""
SIGN = ZERO
"""The need of a value of which only the sign counts."""
ANY_EXPONENT = around_zero(2 * math.log(LARGEST))
STRICTLY = between(1.0, 1 + 1e-9)
"""A clipped value must still tell beyond from equal."""
ROUNDS_WITH_CELLS = 3


def analysed(tree: Tree) -> Tree:
    find_ranges(tree)
    _find_demands(tree)
    return tree


def _find_demands(tree: Tree) -> None:
    """A cell passes the demands of its readers to its writers in the next round."""
    for _ in range(ROUNDS_WITH_CELLS if tree.cells else 1):
        _demand_at_roots(tree)
        for term in reversed(tree.terms):
            for argument, need in zip(term.arguments, _needs(tree, term), strict=True):
                argument.need = need
            tolerances = _tolerances(tree, term)
            for argument, tolerance in zip(term.arguments, tolerances, strict=True):
                argument.tolerance = tolerance
        for cell in tree.cells:
            cell.need = functools.reduce(operator.or_, (each.need for each in cell.readers), ZERO)
            cell.tolerance = min((each.tolerance for each in cell.readers), default=math.inf)


def output_range(actuator: Actuator) -> Interval:
    return between(actuator.low - actuator.safe, actuator.high - actuator.safe)


def _demand_at_roots(tree: Tree) -> None:
    for name, body in tree.functions.items():
        body.need, body.tolerance = tree.result_of(name).need, tree.result_of(name).tolerance
    for root in tree.roots:
        root.need = SIGN
    for root, actuator in zip(tree.roots, tree.interface.actuators, strict=False):
        if actuator.wrapper == "clip":
            root.need = output_range(actuator)
            root.tolerance = max(PRECISION * root.size, LEAST_BIT * actuator.scale)
        else:
            root.tolerance = _for_a_sign(root)


def _cells_written(tree: Tree, term: Term) -> list[Quantity]:
    assert term.cell
    return [term.cell] if term.operation == terms.SET else [*tree.parameters_of(term.form.name)]


def _needs(tree: Tree, term: Term) -> list[Interval]:
    need, count = term.need, len(term.arguments)
    match term.operation, [each.range for each in term.arguments]:
        case terms.SET | terms.CALL, _:
            return [cell.need for cell in _cells_written(tree, term)]
        case terms.SEQUENCE, _:
            return [*[SIGN] * (count - 1), need]
        case terms.BRANCH, [a, b, _, _]:
            return [b * STRICTLY, a * STRICTLY, need, need]
        case terms.BRANCH, _:
            return [*[SIGN] * (count - 2), need, need]
        case "GT" | "LT" | "EQ", [a, b]:
            return [b * STRICTLY, a * STRICTLY]
        case "SIG" | "NOT" | "DU", _:
            return [SIGN] * count
        case "+", [a, b]:
            return [(need - b) * STRICTLY, (need - a) * STRICTLY]
        case "-", [a, b]:
            return [(need + b) * STRICTLY, (a - need) * STRICTLY]
        case "*" | "%" | "AQ" | "SQ" | "CUB" | "SRT", _ if need == SIGN:
            return [SIGN] * count
        case "*", [a, b]:
            return [need * b.inverse() | ZERO, need * a.inverse() | ZERO]
        case "%", [_, b]:
            return [need * b | ZERO, EVERYTHING]
        case "AQ", [_, b]:
            return [need * between(0.0, math.hypot(1, b.reach)), EVERYTHING]
        case "MIN" | "AND", [a, b]:
            return [need.minimum(between(b.high)), need.minimum(between(a.high))]
        case "MAX" | "OR", [a, b]:
            return [need.maximum(between(b.low)), need.maximum(between(a.low))]
        case "CLIP", [_, low, high]:
            return [need.maximum(between(low.low)).minimum(between(high.high)), need, need]
        case "NEG", [_]:
            return [-need]
        case "DELAY", [_]:
            return [need]
        case "ABS", [_]:
            return [around_zero(need.reach)]
        case "SQ" | "CUB" | "SRT", [_]:
            return [_root_of(need, {"SQ": 2, "CUB": 3, "SRT": 0.5}[term.operation])]
        case "SREXPT", [_, b] if b.width == 0 and b.low > 0 and need != SIGN:
            return [_root_of(need, b.low), EVERYTHING]
        case "FLOOR", [_]:
            return [need + around_zero(1.0)]
        case "EXP", [_]:
            return [ANY_EXPONENT]
        case "TANH", [_]:
            return [around_zero(6.0)]
        case "ACOS", [_]:
            return [around_zero(1.0)]
    return [EVERYTHING] * count


def _root_of(need: Interval, power: float) -> Interval:
    return around_zero((need.log() * between(1 / power)).exp().high)


def _tolerances(tree: Tree, term: Term) -> list[float]:
    count, period = len(term.arguments), tree.interface.period

    def over(gain: float) -> float:
        """The tolerance of an argument that moves the term by `gain` times as much."""
        return term.tolerance / gain if gain and term.tolerance < math.inf else math.inf

    same = term.tolerance
    match term.operation, term.arguments:
        case terms.SET | terms.CALL, _:
            return [cell.tolerance for cell in _cells_written(tree, term)]
        case terms.SEQUENCE, _:
            return [*[math.inf] * (count - 1), same]
        case terms.BRANCH, [a, b, _, _]:
            return [*_for_a_comparison(a, b), same, same]
        case terms.BRANCH, [*tests, _, _]:
            return [*map(_for_a_sign, tests), same, same]
        case "GT" | "LT" | "EQ", [a, b]:
            return _for_a_comparison(a, b)
        case "SIG" | "NOT" | "DU" | terms.ACTION, _:
            return [_for_a_sign(each) for each in term.arguments]
        case "*", [a, b]:
            return [_as_a_gain(a, over(b.size)), _as_a_gain(b, over(a.size))]
        case "%" | "AQ", [a, b]:
            least = math.hypot(1, b.usual.least) if term.operation == "AQ" else usual_least(b.usual)
            least = least or math.inf
            return [_as_a_gain(a, over(1 / least)), _as_a_gain(b, over(term.size / least))]
        case "SQ", [a]:
            return [over(2 * a.size)]
        case "CUB", [a]:
            return [over(3 * a.size * a.size)]
        case "SRT" | "RLOG" | "SREXPT", [a, *_] if not a.usual.reach:
            return [math.inf] * count
        case "SRT", [a]:
            return [over(0.5 / math.sqrt(usual_least(a.usual)))]
        case "RLOG", [a]:
            return [over(1 / usual_least(a.usual))]
        case "SREXPT", [a, b]:
            return [over(b.size * term.size / usual_least(a.usual)), over(term.size)]
        case "EXP", [_]:
            return [over(term.size)]
        case "ATG", [y, x]:
            return [over(1 / (max(usual_least(y.usual), usual_least(x.usual)) or math.inf))] * 2
        case "FLOOR", [_]:
            return [PRECISION]
        case "SIGMA", [_]:
            return [over(SIGMA_TERMS)]
        case "INTEGRAL" | "BOUNDED-INTEGRAL", [a, *bounds]:
            # A rounding that leans one way adds up, but only counts beside what the input itself adds.
            drift = over(max(USUAL_TICKS * period, USUAL_SECONDS))
            return [max(drift, PRECISION * min(a.size, term.size)), *[same] * len(bounds)]
        case "DERIVATIVE", [_]:
            return [over(1 / period)]
        case "LOWPASS", [a, seconds]:
            smoothing = 1 + seconds.usual.least / period if a.operation == "DERIVATIVE" else 1
            return [over(1 / smoothing), GAIN_PRECISION * (seconds.size + period)]
    return [same] * count


def _as_a_gain(term: Term, tolerance: float) -> float:
    return min(tolerance, GAIN_PRECISION * abs(term.constant)) if term.constant else tolerance


def _for_a_sign(term: Term) -> float:
    return PRECISION * term.size or math.inf


def _for_a_comparison(a: Term, b: Term) -> list[float]:
    smaller, larger = sorted([a.usual.reach, b.usual.reach])
    return [min(PRECISION * larger or math.inf, THRESHOLD_PRECISION * smaller or math.inf)] * 2
