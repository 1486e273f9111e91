"""Finds a problem's own primitives in a program, where each use is written out, and names them again."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from evoboard.trees.definitions import Definition
from evoboard.trees.syntax import Form, number_form

SUMS, PRODUCTS = ("+", "-"), ("*", "NEG")
MOST_GUESSES = 200
"""At a function's arguments, in one place."""
MOST_DIGITS = 6
"""Of a gain that is left when a primitive's own is divided out."""


def with_names(bodies: Sequence[Form], definitions: Mapping[str, Definition]) -> tuple[list[Form], set[str]]:
    """The bodies, and the names that they need, directly or through others."""
    bodies, waiting, done = list(bodies), dict(definitions), {}
    for name in definitions:
        done[name] = primitive = waiting.pop(name)
        bodies = [_named(each, name, primitive) for each in bodies]
        waiting = {
            key: each._replace(body=_named(each.body, name, primitive)) for key, each in waiting.items()
        }
    used = {form.name for body in bodies for form in body.walk()}
    for name in reversed(done):
        used |= {form.name for form in done[name].body.walk()} if name in used else set()
    return bodies, used & set(definitions)


def _named(body: Form, name: str, definition: Definition) -> Form:
    if definition.body.name in definition.parameters:
        return body

    def renamed(old: Form, parts: list[Form]) -> Form:
        form = Form(old.name, parts, old.offset, old.bracketed)
        for arguments in _guesses(form, definition) if _kind(form) == _kind(definition.body) else ():
            if found := _replaced(form, definition.applied(arguments), Form(name, list(arguments))):
                return found
        return form

    return body.fold(renamed)


def _kind(form: Form) -> str:
    return next((group[0] for group in (SUMS, PRODUCTS) if form.name in group), form.name)


def _guesses(form: Form, definition: Definition) -> Iterator[Sequence[Form]]:
    """A parameter that stands alone in a function is whatever stands there in the program."""
    choices = []
    for parameter in definition.parameters:
        places = (
            (each.name, at)
            for each in definition.body.walk()
            for at, argument in enumerate(each.arguments)
            if argument.name == parameter and each.name not in (*SUMS, *PRODUCTS)
        )
        function, at = next(places, (None, 0))
        found = (each.arguments[at] for each in form.walk() if each.name == function)
        choices.append(list(itertools.islice(found if function else form.walk(), MOST_GUESSES)))
    return itertools.islice(itertools.product(*choices), MOST_GUESSES)


def _replaced(form: Form, written_out: Form, use: Form) -> Form | None:
    """A search joins a product with its gain and with the factors beside it."""
    if _key(form) == _key(written_out):
        return use
    (gain, factors), (own_gain, own_factors) = _factors(form), _factors(written_out)
    missing = Counter(map(_key, own_factors))
    if len(own_factors) < 2 or not own_gain or missing - Counter(map(_key, factors)):
        return None
    left = float(f"{gain / own_gain:.{MOST_DIGITS}g}")
    if not math.isclose(left * own_gain, gain, rel_tol=1e-12):
        return None
    product = use if left == 1 else Form("*", [number_form(left), use])
    for factor in factors:
        missing[key := _key(factor)] -= 1
        product = product if missing[key] >= 0 else Form("*", [product, factor])
    return product


def _factors(form: Form) -> tuple[float, list[Form]]:
    """The product of the numbers, and the other factors."""
    gain, factors, waiting = 1.0, [], [form]
    while waiting:
        each = waiting.pop()
        if each.name in PRODUCTS:
            gain *= -1 if each.name == "NEG" else 1
            waiting += reversed(each.arguments)
        elif each.number is not None:
            gain *= each.number
        else:
            factors.append(each)
    return gain, factors


Terms = list[tuple[float, list[str]]]
"""A gain and the keys of the factors, for each term of a sum."""


def _key(form: Form) -> str:
    """It is the same whatever the order of terms and factors."""
    return _text(form.fold(_terms))


def _terms(form: Form, parts: list[Terms]) -> Terms:
    if form.number is not None:
        return [(form.number, [])]
    if form.name in (*SUMS, "NEG"):
        sign = 1 if form.name == "+" else -1
        return [*itertools.chain(*parts[:-1]), *((sign * gain, factors) for gain, factors in parts[-1])]
    if form.name == "*":
        (gain, factors), (other, others) = (
            each[0] if len(each) == 1 else (1, [_text(each)]) for each in parts
        )
        return [(gain * other, factors + others)]
    return [(1, [f"{form.name}({' '.join(map(_text, parts))})"])]


def _text(terms: Terms) -> str:
    return str(sorted(f"{gain:.12g} {' '.join(sorted(factors))}" for gain, factors in terms)).replace("'", "")
