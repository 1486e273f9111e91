"""Primitives that a problem defines as formulas. Each use is written out, so a program stands alone."""

import contextlib
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from evoboard.trees.infix.reading import term_text
from evoboard.trees.meanings import meanings_for
from evoboard.trees.syntax import Form, read_forms
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Interface
from evoboard_sim.io.options import hint_at

HEADING = re.compile(r"\s*([A-Z_]\w*)\s*(?:\(([\w\s,]*)\))?\s*=(?!=)(.+)", re.IGNORECASE | re.DOTALL)
MOST_NODES = 500
"""In one use of a primitive."""


class Definition(NamedTuple):
    parameters: Sequence[str]
    body: Form
    text: str
    """As its author wrote it, on one line."""

    def applied(self, arguments: Sequence[Form]) -> Form:
        given = dict(zip(self.parameters, arguments, strict=True))
        return self.body.fold(
            lambda form, parts: (
                given[form.name] if form.name in given and not parts else Form(form.name, parts)
            )
        )


def read_definitions(
    texts: Sequence[str], interface: Interface, constants: Collection[str]
) -> dict[str, Definition]:
    """Each is written like `soft(x) = x / (1 + abs(x))`, and may use those before it."""
    if isinstance(texts, str):
        raise EvoboardError("primitives must be a tuple of formulas; put a comma after its one item")
    definitions: dict[str, Definition] = {}
    for text in texts:
        try:
            name, definition = _read(str(text), interface, constants, definitions)
        except EvoboardError as error:
            raise EvoboardError(f"primitives, in {str(text)[:60]!r}: {error}") from error
        definitions[name] = definition
    return definitions


def readable_definitions(
    texts: Sequence[str], interface: Interface, constants: Collection[str]
) -> dict[str, Definition]:
    """Without those that cannot be read: a stored controller knows only the constants that it uses."""
    definitions: dict[str, Definition] = {}
    for text in texts:
        with contextlib.suppress(EvoboardError):
            name, definition = _read(text, interface, constants, definitions)
            definitions[name] = definition
    return definitions


def _read(
    text: str, interface: Interface, constants: Collection[str], earlier: Mapping[str, Definition]
) -> tuple[str, Definition]:
    if not (match := HEADING.fullmatch(text)):
        raise EvoboardError("write it like soft(x) = x / (1 + abs(x)), or like error = TARGET - ANGLE")
    name, parameters = match[1].upper(), (match[2] or "").upper().replace(",", " ").split()
    meanings = meanings_for(interface)
    sensors = [each.name for each in interface.sensors]
    known = {*sensors, *(f"IF-{each}" for each in sensors), *constants, *meanings, *earlier, "PI"}
    if name in known:
        raise EvoboardError(f"there is already a {name}; choose another name")
    if len({*parameters}) < len(parameters):
        raise EvoboardError("two parameters have one name")
    terminals = [each for each in earlier if not earlier[each].parameters]
    body = expanded(
        read_forms(term_text(match[3], interface, [*constants, *parameters, *terminals]))[0], earlier
    )
    for form in body.walk():
        if form.number is None and form.name not in {*known, *parameters}:
            raise EvoboardError(
                f"{form.name} is not known; {hint_at(form.name, [*sensors, *parameters, *meanings])}"
            )
        if form.name in meanings and form.arguments and len(form.arguments) != meanings[form.name].arity:
            raise EvoboardError(
                f"{form.name} takes {meanings[form.name].arity} arguments, not {len(form.arguments)}"
            )
    return name, Definition(parameters, body, " ".join(text.split()))


def expanded(form: Form, definitions: Mapping[str, Definition]) -> Form:
    """With every use of these primitives written out."""

    def written_out(form: Form, parts: list[Form]) -> Form:
        definition = definitions.get(form.name)
        if not definition:
            return Form(form.name, parts, form.offset, form.bracketed)
        if len(parts) != len(definition.parameters):
            count = len(definition.parameters)
            raise EvoboardError(f"{form.name} takes {count} argument{'s' * (count != 1)}, not {len(parts)}")
        result = definition.applied(parts)
        if any(count > MOST_NODES for count, _ in enumerate(result.walk())):
            raise EvoboardError(f"written out, {form.name} has more than the limit of {MOST_NODES} nodes")
        return result

    return form.fold(written_out) if definitions else form
