"""Reads a program in either notation, formula or S-expression."""

import dataclasses
import difflib
import itertools
import re
from collections.abc import Collection

from evoboard.trees.infix.grammar import Grammar, Statement
from evoboard.trees.infix.lowering import Lowering, sequence
from evoboard.trees.infix.operators import KEYWORDS
from evoboard.trees.infix.outputs import undressed
from evoboard.trees.infix.parts import changing_names
from evoboard.trees.meanings import meanings_for
from evoboard.trees.syntax import (
    DECIMAL,
    MAX_NESTING,
    MAX_NODES,
    TOO_DEEP,
    Descent,
    Form,
    Function,
    Outline,
    descend,
    error_at,
    read_forms,
    words_of,
)
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Actuator, Interface

WORD = re.compile(r"[A-Z_][A-Z0-9_-]*")
ONLY_IN_PREFIX = ("DEFUN", "+", "*", "%", "/", "<", ">", "<=", ">=", "=")
PREFIXES = ("-", "IF", "AND", "OR", "NOT", *ONLY_IN_PREFIX)


def read_program(
    text: str, interface: Interface, constants: Collection[str] = (), typed: bool = False
) -> list[Form]:
    """Each definition, then the main expression. `constants` are the names of the problem's own."""
    names = (
        {each.name for each in interface.sensors} | {each.name for each in interface.actions} | {*constants}
    )
    if _is_s_expression(words_of(text), interface, names):
        return read_forms(text)
    return _Reader(text, interface, names, typed).forms()


def term_text(text: str, interface: Interface, constants: Collection[str] = (), typed: bool = False) -> str:
    """One term, in either notation, as an S-expression to build programs from."""
    forms = read_program(
        text, dataclasses.replace(interface, actuators=(Actuator("TERM"),)), constants, typed
    )
    if len(forms) != 1:
        raise EvoboardError("a term is one expression, with no functions of its own")
    return str(forms[0])


def _is_s_expression(words: list[str], interface: Interface, names: set[str]) -> bool:
    """Text that could be either, such as (- X -1) or `X ; V`, is an S-expression."""
    if len(words) == 1:
        return words[0] in names or bool(DECIMAL.fullmatch(words[0])) or words[0] in meanings_for(interface)
    if not words or words[0] != "(":
        return not words
    first, second, *_ = [*itertools.dropwhile(lambda word: word == "(", words), ")", ")"]
    if first in ONLY_IN_PREFIX:
        return True
    sensors = {each.name for each in interface.sensors}
    is_function = first in meanings_for(interface) or first in names - sensors or first.startswith("IF-")
    if not is_function and (DECIMAL.fullmatch(first) or sensors & {first, first.partition("-")[0]}):
        return False
    if _is_operand(first) and _is_operand(second):
        return True
    # Only a formula has an operator anywhere but straight after a bracket.
    return all(
        word in names or word in ("(", ")") or (word in PREFIXES and before == "(") or _is_operand(word)
        for before, word in itertools.pairwise(words)
    )


def _is_operand(word: str) -> bool:
    return bool(WORD.fullmatch(word) or DECIMAL.fullmatch(word)) and word.lower() not in KEYWORDS


class _Reader:
    def __init__(self, text: str, interface: Interface, names: set[str], typed: bool) -> None:
        self._text = text
        self._interface = interface
        self._names = names
        self._actuators = {each.name: each for each in interface.actuators}
        self._lower = Lowering(text, interface, names, typed)
        self._changing = changing_names(interface)
        self._functions: dict[str, Function] = {}
        self._outputs: dict[str, Form] = {}
        self._steps: list[Form] = []
        self._nodes = 0

    def forms(self) -> list[Form]:
        primitives = [*meanings_for(self._interface), *(f"IF-{name}" for name in self._names)]
        for statement in Grammar(self._text, self._names, primitives).statements():
            self._add(statement)
        forms = Outline(self._functions, self._bodies()).forms()
        return [descend(self._copied(form, 1)) for form in forms]

    def _add(self, statement: Statement) -> None:
        name, parameters, body, offset = statement
        if not name:
            self._steps.append(body)
        elif name in self._outputs or name in self._lower.parts or name in self._lower.functions:
            raise error_at(self._text, offset, f"{name} is defined twice")
        elif name in self._actuators and parameters is None:
            self._outputs[name] = self._after_steps(undressed(self._actuators[name], body))
        elif name in self._names:
            raise error_at(self._text, offset, f"the problem already has a {name}; choose another name")
        elif name in self._changing:
            raise error_at(self._text, offset, f"{name} is a primitive; store a variable with set_m0(x)")
        elif parameters is not None:
            self._define(name, parameters, body)
        elif changing := [each.name for each in body.walk() if each.name in self._changing]:
            cause = f"a named part cannot hold {changing[0]}, whose value may change within a tick"
            raise error_at(self._text, offset, f"{cause}; make it a function, {name.lower()}() = ...")
        else:
            self._lower.parts[name] = self._lower(body)

    def _define(self, name: str, parameters: list[str], body: Form) -> None:
        self._lower.functions[name] = len(parameters)
        numbered = [f"ARG{at}" for at in range(len(parameters))]
        self._functions[f"ADF{len(self._functions)}"] = Function(
            numbered, self._lower(body, parameters).value
        )
        if any(each.name in self._changing or each.name == name for each in body.walk()):
            self._changing.add(name)

    def _after_steps(self, last: Form) -> Form:
        steps, self._steps = self._steps, []
        for step in steps:
            if not any(each.name in self._changing for each in step.walk()):
                raise self._stray(step)
        return sequence([self._lower(each).value for each in (*steps, last)])

    def _stray(self, step: Form) -> EvoboardError:
        start = min(each.offset for each in step.walk())
        remedy = "give it a name, indent it to continue the line before, or start a comment with #"
        return error_at(self._text, start, f"nothing uses this expression; {remedy}")

    def _bodies(self) -> list[Form]:
        if self._steps and self._outputs:
            raise self._stray(self._steps[0])
        if self._steps and self._interface.actions:
            return [sequence([self._lower(each).value for each in self._steps])]
        if self._steps and (len(self._actuators) == 1 or self._steps[-1].name.startswith("LIST")):
            return [self._after_steps(self._steps.pop())]
        if self._interface.actions:
            raise EvoboardError("the program has no steps; end it with a line such as repeat: ...")
        for name in self._actuators:
            if name not in self._outputs:
                raise EvoboardError(f"the formula does not give {name}; {self._how_to_give(name)}")
        return [self._outputs[name] for name in self._actuators]

    def _how_to_give(self, output: str) -> str:
        if close := difflib.get_close_matches(output, self._lower.parts, 1):
            return f"did you mean {output} where it says {close[0]}?"
        return f"add a line {output} = ..."

    def _copied(self, form: Form, depth: int) -> Descent[Form]:
        """Each use of a named part becomes a subtree of its own, within the limits of an S-expression."""
        self._nodes += 1
        if self._nodes > MAX_NODES:
            cause = f"the program is larger than the limit of {MAX_NODES:,} nodes"
            raise error_at(self._text, form.offset, cause)
        if depth > MAX_NESTING and form.arguments:
            raise error_at(self._text, form.offset, TOO_DEEP)
        copy = Form(form.name, [], form.offset, form.bracketed)
        for argument in form.arguments:
            copy.arguments.append((yield self._copied(argument, depth + 1)))
        return copy
