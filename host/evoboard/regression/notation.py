"""A sum of terms as an S-expression, with its products and sums gathered as one would write them."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evoboard.regression import nodes as n
from evoboard.regression.nodes import Sum, Tree
from evoboard.trees.notation import exact_text

POWERS = {1: "{}", 2: "(SQ {})", 3: "(CUB {})", 4: "(SQ (SQ {}))"}


class _Product(NamedTuple):
    factor: float
    powers: Counter[str]
    """Of each base, a whole number."""

    def times(self, other: "_Product", power: int = 1) -> "_Product":
        powers = self.powers.copy()
        powers.update({base: power * own for base, own in other.powers.items()})
        return _Product(self.factor * other.factor**power, powers)

    def __str__(self) -> str:
        above, below = (
            [_raised(base, power) for base, power in part.items()] for part in (+self.powers, -self.powers)
        )
        if abs(self.factor) != 1 or not above:
            above.insert(0, exact_text(float(f"{self.factor:.12g}")))
        elif self.factor == -1:
            above[0] = f"(NEG {above[0]})"
        numerator = functools.reduce("(* {} {})".format, above)
        return f"(% {numerator} {functools.reduce('(* {} {})'.format, below)})" if below else numerator


Terms = list[_Product]


def _raised(base: str, power: int) -> str:
    return (
        POWERS[power].format(base)
        if power in POWERS
        else f"(* {POWERS[4].format(base)} {_raised(base, power - 4)})"
    )


def _constant(value: float) -> _Product:
    return _Product(value, Counter())


def _text(terms: Terms) -> str:
    """A term that is added goes first, and the constant last unless it is the only such."""
    offset = sum(each.factor for each in terms if not each.powers)
    terms = [each for each in [*(each for each in terms if each.powers), _constant(offset)] if each.factor]
    first = next((each for each in terms if each.factor > 0), terms[0] if terms else _constant(0.0))
    text = str(first)
    for each in terms:
        if each is not first:
            text = f"({'+' if each.factor > 0 else '-'} {text} {each._replace(factor=abs(each.factor))})"
    return text


def _as_product(terms: Terms) -> _Product:
    terms = [each for each in terms if each.factor]
    return terms[0] if len(terms) == 1 else _Product(1.0, Counter([_text(terms)]))


def _terms(tree: Tree, names: Sequence[str]) -> Terms:
    stack: list[Terms] = []
    for kind, constant in reversed(tree):
        arguments = [stack.pop() for _ in range(n.arity(kind))]
        stack.append(
            _applied(kind, constant, *arguments)
            if arguments
            else [_Product(1.0, Counter([names[kind - n.INPUT]]))]
        )
    return stack[0]


def _applied(kind: int, constant: float, a: Terms, b: Sequence[_Product] = ()) -> Terms:
    if kind in (n.ADD, n.SUBTRACT):
        return [*a, *(each.times(_constant(1.0 if kind == n.ADD else -1.0)) for each in b)]
    if kind == n.SHIFT:
        return [*a, _constant(constant)]
    if kind == n.SCALE:
        return [each.times(_constant(constant)) for each in (a if abs(constant) == 1 else [_as_product(a)])]
    if kind in (n.MULTIPLY, n.DIVIDE):
        return [_as_product(a).times(_as_product(list(b)), 1 if kind == n.MULTIPLY else -1)]
    power = {n.INVERSE: -1.0, n.SQUARE: 2.0, n.POWER: constant}.get(kind)
    if power and power.is_integer() and abs(power) <= max(POWERS):
        base = _as_product(a)
        return [
            _constant(1.0).times(
                base if power == -1 or abs(base.factor) == 1 else _Product(1.0, Counter([str(base)])),
                int(power),
            )
        ]
    if power and abs(power) == 0.5:
        return [_Product(1.0, Counter({f"(SRT {_text(a)})": int(2 * power)}))]
    second = f" {exact_text(constant)}" if kind > n.SCALE else ""
    return [_Product(1.0, Counter([f"({n.PRIMITIVES[kind]} {_text(a)}{second})"]))]


def text_of(formula: Sum, names: Sequence[str]) -> str:
    weighted = zip(formula.weights, n.terms_of(formula.nodes), strict=False)
    terms = [each for weight, term in weighted for each in _applied(n.SCALE, weight, _terms(term, names))]
    return _text([*terms, _constant(formula.weights[-1])])
