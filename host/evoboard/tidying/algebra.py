"""School algebra on programs: true of real numbers, and so of fixed point only up to its last bits."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from evoboard.tidying.sums import Bounds, Sum, Term, Writer, single, total
from evoboard.trees.language import Language
from evoboard.trees.meanings import meanings_for
from evoboard.trees.primitives import TRUTH
from evoboard.trees.syntax import Form, Function, Outline

NOT_NEGATIVE = Bounds(0, math.inf)
BOUNDS = {
    **dict.fromkeys(("ABS", "SQ", "SRT", "EXP", "SREXPT"), NOT_NEGATIVE),
    **dict.fromkeys(("SIN", "COS", "TANH", "SIG", "GT"), Bounds(-1, 1)),
    **dict.fromkeys(("NOT", "LT", "EQ"), Bounds(0, 1)),
    **dict.fromkeys(("ATG", "WRAP"), Bounds(-math.pi, math.pi)),
    "ACOS": Bounds(0, math.pi),
}
FACTOR_OUT: dict[str, Callable[[float], float | None]] = {
    "ABS": abs,
    "SQ": lambda weight: weight**2,
    "CUB": lambda weight: weight**3,
    **dict.fromkeys(("AQ", "DELAY", "DERIVATIVE", "LOWPASS"), float),
    # A small weight stays inside, where it keeps the running sum small.
    "INTEGRAL": lambda weight: weight if abs(weight) >= 1 else None,
}
"""What a weight on the first argument becomes outside the primitive."""
IGNORES_SIGN = {"COS": 0, "SRT": 0, "RLOG": 0, "SREXPT": 0, "AQ": 1, "LOWPASS": 1}
"""Of which argument."""
ZERO_OF_ZERO = ("AQ", "DELAY", "DERIVATIVE", "INTEGRAL", "LOWPASS")
LARGEST_FOLDED = 1e30


class Algebra:
    def __init__(self, language: Language, outline: Outline) -> None:
        self._outline = outline
        self._meanings = meanings_for(language.interface)
        named = {name: language.primitives[number] for name, number in language.numbers.items()}
        self._effects = {name for name, each in named.items() if each.has_effect}
        self._truths = {name for name, each in named.items() if language.typed and each.result == TRUTH}
        for name, function in outline.functions.items():
            if any(each.name in self._effects or each.name == name for each in function.body.walk()):
                self._effects.add(name)
        self._forms = [each for form in outline.forms() for each in form.walk()]
        divisors = [each.arguments[1].number for each in self._forms if each.name == "%"]
        self._writer = Writer({abs(each) for each in divisors if each})

    def tidied(self) -> Outline:
        filters = [each for each in self._forms if each.name in self._meanings and self._is_filter(each)]
        if any(map(self._has_effect, filters)):
            # Filters run first and in order, so here neither their order nor their number may change.
            return self._outline
        functions = {
            name: Function(parameters, self._tidied(body))
            for name, (parameters, body) in self._outline.functions.items()
        }
        return Outline(functions, list(map(self._tidied, self._outline.bodies)))

    def _is_filter(self, form: Form) -> bool:
        return self._meanings[form.name].update is not None

    def _has_effect(self, form: Form) -> bool:
        return any(each.name in self._effects for each in form.walk())

    def _tidied(self, body: Form) -> Form:
        def step(form: Form, parts: list[tuple[Sum, bool]]) -> tuple[Sum, bool]:
            arguments = [value for value, _ in parts]
            has_effect = form.name in self._effects or any(effect for _, effect in parts)
            if form.number is not None:
                return Sum(constant=form.number), False
            if has_effect or not arguments or form.name not in self._meanings:
                return self._kept(form.name, arguments), has_effect
            return self._applied(form.name, arguments), False

        return self._writer.form(body.fold(step)[0])

    def _kept(self, name: str, arguments: list[Sum], bounds: Bounds | None = None) -> Sum:
        return single(
            Form(name, list(map(self._writer.form, arguments))),
            bounds or (BOUNDS.get(name) if arguments else None),
        )

    def _applied(self, name: str, arguments: list[Sum]) -> Sum:
        first, last = arguments[0], arguments[-1]
        meaning = self._meanings[name]
        if meaning.tested is not None:
            return self._chosen(name, arguments)
        if meaning.floats and name not in self._truths and not any(each.weights for each in arguments):
            with np.errstate(all="ignore"):
                value = float(meaning.floats(*(np.float64(each.constant) for each in arguments)))
            return Sum(constant=value) if abs(value) < LARGEST_FOLDED else self._kept(name, arguments)
        if name in ("+", "-"):
            return total([first, last if name == "+" else last.scaled(-1)])
        if name == "NEG":
            return first.scaled(-1)
        if name == "*":
            return self._product(first, last)
        if name in ("%", "AQ") and not last.weights:
            divisor = last.constant if name == "%" else math.hypot(1, last.constant)
            return self._times(first, 1 / divisor) if divisor else Sum(constant=1)
        if name in ("MIN", "MAX"):
            return self._extreme(name, first, last)
        if name == "CLIP":
            return self._clipped(*arguments)
        if name in ("GT", "SIG") and (above := _is_above(first, last if name == "GT" else Sum())) is not None:
            return Sum(constant=1 if above else -1)
        return self._function(name, arguments)

    def _times(self, value: Sum, factor: float) -> Sum:
        if abs(factor) in (0, 1) or not value.weights:
            return value.scaled(factor)
        weight, term = self._writer.factored(value)
        return total([Sum({term: weight}).scaled(factor)])

    def _product(self, first: Sum, second: Sum) -> Sum:
        if not first.weights:
            return self._times(second, first.constant)
        if not second.weights:
            return self._times(first, second.constant)
        (weight, term), (other_weight, other) = map(self._writer.factored, (first, second))
        if term == other and (len(term.factors) > 1 or term.factors[0].arguments):
            return self._kept("SQ", [Sum({term: 1.0})]).scaled(weight * other_weight)
        factors = (*term.factors, *other.factors)
        counts = Counter(map(str, factors))
        is_square = all(count % 2 == 0 for count in counts.values())
        product = Term(
            " * ".join(sorted(counts.elements())), factors, NOT_NEGATIVE if is_square else Bounds()
        )
        return Sum({product: weight}).scaled(other_weight)

    def _chosen(self, name: str, arguments: list[Sum]) -> Sum:
        *tested, yes, no = arguments
        if name == "IFLTE":
            above = _is_above(*tested)
            holds = None if above is None else not above
        else:
            holds = _is_above(tested[0] if name == "IF" else tested[0].scaled(-1), Sum())
        if holds is not None or yes == no:
            return no if holds is False else yes
        bounds = Bounds(min(yes.bounds.low, no.bounds.low), max(yes.bounds.high, no.bounds.high))
        return self._kept(name, arguments, bounds)

    def _extreme(self, name: str, first: Sum, second: Sum) -> Sum:
        gap = _gap(first, second)
        if gap.low >= 0 or gap.high <= 0:
            return first if (gap.low >= 0) == (name == "MAX") else second
        bounds = Bounds(*map(max if name == "MAX" else min, first.bounds, second.bounds))
        return self._kept(name, [first, second], bounds)

    def _clipped(self, value: Sum, low: Sum, high: Sum) -> Sum:
        if _gap(value, low).low >= 0:
            return self._extreme("MIN", value, high)
        if _gap(value, high).high <= 0 <= _gap(high, low).low:
            return self._extreme("MAX", value, low)
        bounds = Bounds(*map(min, map(max, value.bounds, low.bounds), high.bounds))
        return self._kept("CLIP", [value, low, high], bounds)

    def _function(self, name: str, arguments: list[Sum]) -> Sum:
        if name in IGNORES_SIGN:
            signed = arguments[IGNORES_SIGN[name]]
            if max([signed.constant, *signed.weights.values()]) <= 0:
                arguments[IGNORES_SIGN[name]] = signed.scaled(-1)
        first, *rest = arguments
        if name == "DERIVATIVE":
            first = Sum(first.weights)
        if name in ZERO_OF_ZERO and first == Sum():
            return first
        if (name == "LOWPASS" and rest == [Sum()]) or (name == "ABS" and first.bounds.low >= 0):
            return first
        if name in FACTOR_OUT and first.is_single:
            weight, term = self._writer.factored(first)
            if abs(weight) < LARGEST_FOLDED and (outside := FACTOR_OUT[name](weight)):
                return self._kept(name, [Sum({term: 1.0}), *rest]).scaled(outside)
        return self._kept(name, [first, *rest])


def _gap(first: Sum, second: Sum) -> Bounds:
    return total([first, second.scaled(-1)]).bounds


def _is_above(first: Sum, second: Sum) -> bool | None:
    """None unless it is the same whatever the sensors read."""
    gap = _gap(first, second)
    return True if gap.low > 0 else False if gap.high <= 0 else None
