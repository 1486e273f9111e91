"""From a program's forms to written trees."""

import functools
from collections.abc import Container
from typing import NamedTuple

from evoboard.trees.infix.grammar import Grammar
from evoboard.trees.infix.operators import COMPARISONS, MINUS, call, is_call
from evoboard.trees.meanings import PLACEHOLDERS, meanings_for
from evoboard.trees.syntax import Descent, Form, descend, number_form
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Interface

TESTS = (*COMPARISONS, "and", "or", "not")
JOINTS = {"MIN": "and", "MAX": "or"}
POSITION_OF = {letter.upper(): at for at, letter in enumerate(PLACEHOLDERS)}


@functools.cache
def template(written: str) -> Form:
    steps = [each.body for each in Grammar(written).statements()]
    return steps[0] if len(steps) == 1 else Form(";", steps)


def flags_of(interface: Interface) -> set[str]:
    return {each.name for each in interface.sensors if each.type == "flag" and not each.hidden}


def above_zero(form: Form, flags: Container[str] = ()) -> Form:
    """The test that `form` is above 0, put as directly as it can be."""

    def test(form: Form) -> Descent[Form]:
        if form.bracketed and form.name in JOINTS:
            first, second = form.arguments
            return Form(JOINTS[form.name], [(yield test(first)), (yield test(second))])
        if is_call(form, "SIGN", 1):
            inner = form.arguments[0]
            return Form(">", inner.arguments if inner.name == "-" else [inner, Form("0")])
        is_test = not form.bracketed and (form.name in TESTS or form.name in flags)
        return form if is_test else Form(">", [form, Form("0")])

    return descend(test(form))


class _Signed(NamedTuple):
    negative: bool
    size: Form

    def whole(self) -> Form:
        """The sign goes to a product's first factor, so that it needs no brackets."""
        if not self.negative:
            return self.size
        first, products = self.size, []
        while _passes_sign(first.name, first.arguments):
            products.append(first)
            first = first.arguments[0]
        signed = Form(MINUS, [first]) if first.number is None else Form(f"-{first.name}")
        for product in reversed(products):
            signed = Form(product.name, [signed, product.arguments[1]])
        return signed


def _passes_sign(name: str, arguments: list[Form]) -> bool:
    """A quotient is 1 where the divisor is 0, whatever the signs."""
    return name == "*" or (name == "/" and bool(arguments[1].number))


def _gather_signs(form: Form, parts: list[_Signed]) -> _Signed:
    """Turns a + -2 * b into a - 2 * b. Rounding is the same for either sign, so no value changes."""
    if form.number is not None:
        return _Signed(form.number < 0, Form(form.name.lstrip("+-")))
    if form.name == MINUS:
        return _Signed(not parts[0].negative, parts[0].size)
    if form.name not in ("+", "-", "*", "/"):
        return _Signed(False, Form(form.name, [each.whole() for each in parts], bracketed=form.bracketed))
    left, right = parts
    sizes = [left.size, right.size]
    is_twice = not (left.size.arguments or left.size.bracketed) and left.size.name == right.size.name
    is_twice = is_twice and left.size.number is None and not right.size.bracketed
    if form.name in ("+", "-"):
        subtracts = (form.name == "-") != right.negative
        if left.size.number == 0:
            return _Signed(subtracts, right.size)
        if is_twice and subtracts == left.negative:
            return _Signed(subtracts, Form("*", [number_form(2), left.size]))
        return _Signed(False, Form("-" if subtracts else "+", [left.whole(), right.size]))
    if not _passes_sign(form.name, sizes):
        return _Signed(False, Form("/", [left.whole(), right.whole()]))
    negative = left.negative != right.negative
    if form.name == "*":
        if is_twice:
            return _Signed(negative, Form("^", [left.size, number_form(2)]))
        if right.size.number is not None and left.size.number is None and not left.size.arguments:
            sizes.reverse()
        if sizes[0].number == 1:
            return _Signed(negative, sizes[1])
    return _Signed(negative, Form(form.name, sizes))


def written_tree(body: Form, interface: Interface, functions: Container[str]) -> Form:
    meanings = meanings_for(interface)
    flags = flags_of(interface)
    actions = {each.name for each in interface.actions}

    def written(form: Form, arguments: list[Form]) -> Form:
        name = form.name
        if name in functions or name in actions:
            return call(name, *arguments)
        if name.startswith("IF-") and name.removeprefix("IF-") in flags:
            return Form("if", [Form(name.removeprefix("IF-")), *arguments])
        if not arguments or name not in meanings:
            return Form(name, arguments, bracketed=bool(arguments))

        def filled(part: Form, inner: list[Form]) -> Form:
            if part.name in POSITION_OF:
                return arguments[POSITION_OF[part.name]]
            if part.name == ">":
                return above_zero(inner[0], flags)
            return Form(part.name, inner, bracketed=part.bracketed)

        pattern = template(meanings[name].written)
        if sum(each.name in POSITION_OF for each in pattern.walk()) != len(arguments):
            raise EvoboardError(f"{name} has the wrong number of arguments; write {meanings[name].written}")
        return pattern.fold(filled)

    return body.fold(written).fold(_gather_signs).whole()
