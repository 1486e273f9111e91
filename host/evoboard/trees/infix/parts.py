"""Names for the terms that a formula repeats."""

import itertools
from collections import Counter
from collections.abc import Container, Iterable
from typing import NamedTuple

from evoboard.trees.infix.written import template
from evoboard.trees.meanings import NUMERIC
from evoboard.trees.syntax import Form
from evoboard_sim.interface import Interface

SHORTEST_NAMED = 12
"""About so many characters. A shorter term is easier to read again than to look up."""
SETPOINT_NAMES = ("TARGET", "SETPOINT", "GOAL", "REFERENCE")


class _Term(NamedTuple):
    name: str
    bracketed: bool
    arguments: tuple[int, ...]


def changing_names(interface: Interface, functions: Iterable[tuple[str, Form]] = ()) -> set[str]:
    """Names in written trees that have an effect or feel one, so that each use is a thing of its own."""
    plain = {each.name for each in interface.sensors}
    stateful = [each for each in NUMERIC.values() if each.floats is None and each.update is None]
    names = {template(each.written).name for each in stateful}
    names |= {name for name in NUMERIC if name.startswith("SET-")}
    # An action changes what the sensors read.
    names = names | plain | {each.name for each in interface.actions} if interface.actions else names - plain
    for name, body in functions:
        if any(each.name in names or each.name == name for each in body.walk()):
            names.add(name)
    return names


def name_parts(
    bodies: list[Form], changing: Container[str], taken: Container[str]
) -> tuple[list[tuple[str, Form]], list[Form]]:
    """The parts, each before any that uses it, and the bodies in terms of them."""
    numbers: dict[_Term, int] = {}

    def numbered(form: Form, arguments: list[int]) -> int:
        return numbers.setdefault(_Term(form.name, form.bracketed, tuple(arguments)), len(numbers))

    roots = [body.fold(numbered) for body in bodies]
    uses = Counter([*roots, *(argument for term in numbers for argument in term.arguments)])
    spare_names = (name for n in itertools.count(1) if (name := f"term{n}").upper() not in taken)
    parts: dict[str, Form] = {}
    forms: list[Form] = []
    lengths: list[int] = []
    is_steady: list[bool] = []
    for term, number in numbers.items():
        form = Form(term.name, [forms[each] for each in term.arguments], bracketed=term.bracketed)
        length = len(term.name) + 1 + sum(lengths[each] for each in term.arguments)
        is_steady.append(term.name not in changing and all(is_steady[each] for each in term.arguments))
        if uses[number] > 1 and term.arguments and length >= SHORTEST_NAMED and is_steady[-1]:
            is_error = term.name == "-" and _is_setpoint_and_reading(*form.arguments)
            name = (
                "error" if is_error and "error" not in parts and "ERROR" not in taken else next(spare_names)
            )
            parts[name] = form
            form, length = Form(name), len(name)
        forms.append(form)
        lengths.append(length)
    return list(parts.items()), [forms[root] for root in roots]


def _is_setpoint_and_reading(first: Form, second: Form) -> bool:
    return first.name in SETPOINT_NAMES and not second.arguments and second.number is None
