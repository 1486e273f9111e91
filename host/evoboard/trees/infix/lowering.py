"""From written trees to a program's forms."""

import functools
import math
from collections.abc import Collection
from typing import NamedTuple

from evoboard.trees.infix.operators import COMPARISONS, MINUS
from evoboard.trees.infix.written import flags_of, template
from evoboard.trees.meanings import meanings_for
from evoboard.trees.primitives import MAX_ARITY
from evoboard.trees.syntax import Form, error_at, number_form
from evoboard_sim.interface import Interface

OPERATORS = {"+": "+", "-": "-", "*": "*", "/": "%", MINUS: "NEG"}
SYNONYMS = {"LN": "LOG", "ARCTAN2": "ATAN2", "ARCCOS": "ACOS"}
OF_THE_MAGNITUDE = ("SRT", "RLOG", "SREXPT")
LARGEST_WHOLE_POWER = 64


class Lowered(NamedTuple):
    value: Form
    test: Form
    """Above 0 just where the value is, and perhaps cheaper."""
    conditional: Form | None = None
    """A conditional that tests this by itself. It lacks only its branches."""


def _plain(form: Form) -> Lowered:
    return Lowered(form, form)


class Lowering:
    """Forms that it returns may share subtrees."""

    def __init__(self, text: str, interface: Interface, own_names: Collection[str], typed: bool) -> None:
        self._text = text
        self._own_names = own_names
        self._typed = typed
        self._sensors = {each.name for each in interface.sensors}
        self._flags = flags_of(interface)
        meanings = meanings_for(interface)
        # GT and SIG are both written with sign. The later row holds.
        calls = {name: template(each.written) for name, each in meanings.items()}
        self._primitives = {each.name: name for name, each in calls.items() if each.bracketed}
        self._primitives |= {name: name for name in (*meanings, *(each.name for each in interface.actions))}
        self._offset = 0
        self.parts: dict[str, Lowered] = {}
        self.functions: dict[str, int] = {}
        """How many parameters each takes."""

    def __call__(self, tree: Form, parameters: Collection[str] = ()) -> Lowered:
        local = {name: f"ARG{at}" for at, name in enumerate(parameters)}

        def lowered(form: Form, arguments: list[Lowered]) -> Lowered:
            self._offset = form.offset
            if form.bracketed:
                return _plain(self._call(form.name, arguments))
            if arguments:
                return self._operation(form.name, arguments)
            return _plain(self._form(local[form.name])) if form.name in local else self._atom(form.name)

        return tree.fold(lowered)

    def _form(self, name: str, *arguments: Form) -> Form:
        return Form(name, list(arguments), self._offset)

    def _atom(self, name: str) -> Lowered:
        if name in self.parts:
            return self.parts[name]
        if name in self._flags:
            value = self._form(name) if self._typed else self._form(f"IF-{name}", Form("1"), Form("0"))
            return Lowered(value, value, self._form(f"IF-{name}"))
        if name in self.functions:
            return _plain(self._call(name, []))
        return _plain(
            number_form(math.pi) if name == "PI" and name not in self._own_names else self._form(name)
        )

    def _operation(self, name: str, arguments: list[Lowered]) -> Lowered:
        values = [each.value for each in arguments]
        tests = [each.test for each in arguments]
        if name in COMPARISONS:
            return self._comparison(name, *values)
        if name in ("and", "or"):
            return Lowered(self._form(name.upper(), *values), self._form(name.upper(), *tests))
        if name == "not":
            return _plain(self._form("NOT", *tests))
        if name == "if":
            head = arguments[0].conditional or self._form("IF", tests[0])
            return _plain(self._form(head.name, *head.arguments, *values[1:]))
        if name == ";":
            return _plain(sequence(values))
        return _plain(self._power(*values) if name == "^" else self._form(OPERATORS[name], *values))

    def _comparison(self, symbol: str, left: Form, right: Form) -> Lowered:
        operands = (right, left) if symbol in (">", "<=") else (left, right)
        value = self._form("EQ" if symbol in ("==", "!=") else "LT", *operands)
        if symbol in ("<=", ">=", "!="):
            value = self._form("NOT", value)
        if symbol == ">" and not self._typed:
            return Lowered(value, left if right.number == 0 else self._form("GT", left, right))
        if symbol == "<" and right.number == 0:
            return Lowered(value, value, self._form("IFLTZ", left))
        if symbol in ("<=", ">="):
            return Lowered(value, value, self._form("IFLTE", *reversed(operands)))
        return _plain(value)

    def _power(self, base: Form, exponent: Form) -> Form:
        power = exponent.number
        if power == 0.5:
            return self._form("SRT", base)
        if power is None or not power.is_integer() or not 1 <= abs(power) <= LARGEST_WHOLE_POWER:
            return self._form("SREXPT", base, exponent)
        if power < 0:
            return self._form("%", Form("1"), self._power(base, number_form(-power)))
        if power <= 3:
            return base if power == 1 else self._form("SQ" if power == 2 else "CUB", base)
        square = self._form("SQ", self._power(base, number_form(power // 2)))
        return self._form("*", base, square) if power % 2 else square

    def _call(self, written: str, arguments: list[Lowered]) -> Form:
        values = [each.value for each in arguments]
        if written in self.functions:
            count = self.functions[written]
            if len(values) != count:
                cause = f"{written.lower()} takes {count} argument{'s' * (count != 1)}, not {len(values)}"
                raise error_at(self._text, self._offset, cause)
            return self._form(f"ADF{list(self.functions).index(written)}", *values)
        if values and written not in self._primitives and (written in self.parts or written in self._sensors):
            raise error_at(self._text, self._offset, f"{written} is not a function; write a product with *")
        name = self._primitives.get(SYNONYMS.get(written, written), written)
        is_magnitude = bool(values) and values[0].name == "ABS" and len(values[0].arguments) == 1
        if name == "SIG" and len(values) == 1 and values[0].name == "-":
            return self._form("GT", *values[0].arguments)
        if written == "POW" and len(values) == 2 and not is_magnitude:
            return self._power(*values)
        if name in OF_THE_MAGNITUDE and is_magnitude:
            return self._form(name, values[0].arguments[0], *values[1:])
        if name in ("MIN", "MAX") and len(values) > 2:
            return functools.reduce(lambda first, second: self._form(name, first, second), values)
        if name == "DU" and len(values) == 2:
            return self._form(name, values[0], arguments[1].test)
        return self._form(name, *values)


def sequence(steps: list[Form]) -> Form:
    while len(steps) > 1:
        groups = [steps[at : at + MAX_ARITY] for at in range(0, len(steps), MAX_ARITY)]
        steps = [Form(f"PROGN{len(each)}", each, each[0].offset) if each[1:] else each[0] for each in groups]
    return steps[0]
