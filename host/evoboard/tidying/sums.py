"""Weighted sums of terms, in which like terms collect."""

import math
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from evoboard.trees.syntax import Form, number_form

CANCELLED = 1e-12
"""A total this small beside its parts is the rounding error of floats."""


class Bounds(NamedTuple):
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Term:
    key: str
    """Equal for terms that are the same."""
    factors: tuple[Form, ...] = field(compare=False)
    bounds: Bounds = field(default=Bounds(), compare=False)
    """Whatever the sensors read."""
    group: "Sum | None" = field(default=None, compare=False)
    """Set if the term is a sum in brackets."""


@dataclass(frozen=True)
class Sum:
    weights: dict[Term, float] = field(default_factory=dict)
    constant: float = 0.0

    @property
    def bounds(self) -> Bounds:
        ends = [sorted(weight * end for end in term.bounds) for term, weight in self.weights.items()]
        return Bounds(*(self.constant + sum(each[side] for each in ends) for side in (0, 1)))

    @property
    def is_single(self) -> bool:
        return len(self.weights) == 1 and not self.constant

    @property
    def is_difference(self) -> bool:
        """Such as TARGET - TEMP or TEMP - 20, which means more to a reader than its halves."""
        weights = sorted(self.weights.values())
        return weights in ([1], [-1]) if self.constant else weights == [-1, 1]

    def scaled(self, factor: float) -> "Sum":
        """The factor is multiplied into every term."""
        weights = {term: weight * factor for term, weight in self.weights.items() if weight * factor}
        return Sum(weights, self.constant * factor)


def single(form: Form, bounds: Bounds | None = None) -> Sum:
    return Sum({Term(str(form), (form,), bounds or Bounds()): 1.0})


def total(parts: Iterable[Sum]) -> Sum:
    """Brackets are opened where that lets terms collect."""
    result = _collected(parts)
    while opened := next((term for term in result.weights if _is_worth_opening(term, result)), None):
        result = _collected(
            [
                *(
                    term.group.scaled(weight) if term is opened and term.group else Sum({term: weight})
                    for term, weight in result.weights.items()
                ),
                Sum(constant=result.constant),
            ]
        )
    return result


def _collected(parts: Iterable[Sum]) -> Sum:
    weights: dict[Term, float] = {}
    constant = 0.0
    for part in parts:
        constant = _added(constant, part.constant)
        for term, weight in part.weights.items():
            weights[term] = _added(weights.get(term, 0.0), weight)
    return Sum({term: weight for term, weight in weights.items() if weight}, constant)


def _added(first: float, second: float) -> float:
    return 0.0 if abs(first + second) <= CANCELLED * abs(first) else first + second


def _is_worth_opening(term: Term, within: Sum) -> bool:
    group = term.group
    if group is None:
        return False
    others = [each for each in within.weights if each is not term]
    outside = {*others, *(inner for each in others if each.group for inner in each.group.weights)}
    shared = len(outside & group.weights.keys()) + bool(group.constant and within.constant)
    if abs(within.weights[term]) == 1:
        return True
    if group.is_difference:
        return shared == 2
    return shared > 0 or sum(abs(weight) == 1 for weight in group.weights.values()) <= 1


class Writer:
    """Turns sums back into forms. It divides by the `divisors` again, rather than by their reciprocals."""

    def __init__(self, divisors: Container[float]) -> None:
        self._divisors = divisors

    def factored(self, value: Sum) -> tuple[float, Term]:
        """A weight and one term, whose product is `value`."""
        if value.is_single:
            ((term, weight),) = value.weights.items()
            return weight, term
        sizes = {abs(weight) for weight in value.weights.values()}
        common = sizes.pop() if len(sizes) == 1 and not value.constant else 1.0
        if all(weight < 0 for weight in value.weights.values()) and value.constant <= 0:
            common = -common
        group = Sum(
            {term: weight / common for term, weight in value.weights.items()}, value.constant / common
        )
        key = " ".join(sorted(f"{weight!r} {term.key}" for term, weight in group.weights.items()))
        return common, Term(f"[{key} {group.constant!r}]", (self.form(group),), group.bounds, group)

    def form(self, value: Sum) -> Form:
        """Terms with the same weight share it, and the constant comes last."""
        by_size: dict[float | Term, dict[Term, float]] = {}
        for term, weight in value.weights.items():
            shares = abs(weight) != 1 and term.group is None
            by_size.setdefault(abs(weight) if shares else term, {})[term] = weight
        signed = [self._with_one_weight(weights) for weights in by_size.values()]
        if value.constant or not signed:
            signed.append((value.constant, ()))
        # Leading with a positive term saves a negation.
        if signed[0][0] == -1:
            leader = next((at for at, (weight, _) in enumerate(signed) if weight != -1), 0)
            signed.insert(0, signed.pop(leader))
        form = self._product(*signed[0])
        for weight, factors in signed[1:]:
            form = Form("+" if weight > 0 else "-", [form, self._product(abs(weight), factors)])
        return form

    def _with_one_weight(self, weights: dict[Term, float]) -> tuple[float, tuple[Form, ...]]:
        common = max(weights.values())
        if len(weights) == 1:
            return common, next(iter(weights)).factors
        return common, (self.form(Sum({term: weight / common for term, weight in weights.items()})),)

    def _product(self, weight: float, factors: tuple[Form, ...]) -> Form:
        if not factors:
            return number_form(weight)
        first, *rest = factors
        divisor = round(1 / weight, 9)
        if weight == -1:
            first = Form("NEG", [first])
        elif weight == 2 and not first.arguments:
            # A byte less than the product, and printed as one.
            first = Form("+", [first, first])
        elif weight != 1 and abs(divisor) in self._divisors:
            first = Form("%", [first, number_form(divisor)])
        elif weight != 1:
            first = Form("*", [number_form(float(f"{weight:.15g}")), first])
        for factor in rest:
            first = Form("*", [first, factor])
        return first
