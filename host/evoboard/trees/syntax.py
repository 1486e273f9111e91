"""S-expressions as nested lists, read and written without recursion."""

import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

from evoboard_sim.errors import EvoboardError

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 500
MAX_NODES = 20_000
TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING}"
TOKEN = re.compile(r";[^\r\n]*|[()]|[^\s();]+")
DECIMAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(E[-+]?[0-9]+)?")
Result = TypeVar("Result")
Descent = Generator[Any, Any, Result]
"""A recursive function that says `yield f(x)` where it would call `f(x)`. `descend` runs it."""


def descend(first: Descent[Result]) -> Result:
    """Recursion without Python's stack, whose limit a deep program would pass."""
    unfinished: list[Descent[Any]] = [first]
    answer: Any = None
    while unfinished:
        try:
            unfinished.append(unfinished[-1].send(answer))
            answer = None
        except StopIteration as finished:
            unfinished.pop()
            answer = finished.value
    result: Result = answer
    return result


@dataclass(eq=False)
class Form:
    """A name and its arguments. `X` and `(X)` are the same form."""

    name: str
    arguments: list["Form"] = field(default_factory=list)
    offset: int = 0
    bracketed: bool = False

    @property
    def number(self) -> float | None:
        return float(self.name) if DECIMAL.fullmatch(self.name) else None

    def opposite(self) -> "Form":
        return Form("NEG", [self]) if self.number is None else number_form(-self.number)

    def walk(self) -> Iterator["Form"]:
        """In prefix order."""
        waiting = [self]
        while waiting:
            form = waiting.pop()
            yield form
            waiting += reversed(form.arguments)

    def fold(self, combine: Callable[["Form", list[Result]], Result]) -> Result:
        """Combine each form with the results of its arguments, from the leaves up."""
        results: list[Result] = []
        for form in reversed(list(self.walk())):
            results.append(combine(form, [results.pop() for _ in form.arguments]))
        return results[0]

    def __str__(self) -> str:
        return self.fold(
            lambda form, texts: (
                f"({' '.join([form.name, *texts]).strip()})" if texts or form.bracketed else form.name
            )
        )


def error_at(text: str, offset: int, cause: str) -> EvoboardError:
    lines = (text[:offset] + "^").splitlines()
    return EvoboardError(f"line {len(lines)}, column {len(lines[-1])}: {cause}")


def number_form(value: float) -> Form:
    """The shortest decimal that reads back as this float."""
    return Form(repr(float(value) + 0.0).upper().removesuffix(".0"))


def _tokens(text: str) -> Iterator[re.Match[str]]:
    if len(text) > MAX_CHARACTERS:
        raise EvoboardError(f"the program is longer than the limit of {MAX_CHARACTERS:,} characters")
    # Copied from a book or web page, a minus sign is often U+2212.
    tokens = TOKEN.finditer(text.replace("\ufeff", " ").replace("\u2212", "-"))
    return (token for token in tokens if token[0][0] != ";")


def words_of(text: str) -> list[str]:
    """The brackets and words that the text would have as an S-expression."""
    return [token[0].upper() for token in _tokens(text)]


def read_forms(text: str) -> list[Form]:
    """The top-level forms, in capitals. `;` starts a comment."""
    open_forms = [Form("top level")]
    for token in _tokens(text):
        word, parent = token[0].upper(), open_forms[-1]
        if word == "(":
            if not parent.name:
                raise error_at(text, token.start(), "expected a name after (")
            if len(open_forms) > MAX_NESTING:
                raise error_at(text, token.start(), TOO_DEEP)
            open_forms.append(Form("", offset=token.start(), bracketed=True))
            parent.arguments.append(open_forms[-1])
        elif word == ")":
            if len(open_forms) == 1:
                raise error_at(text, token.start(), "this ) closes nothing")
            open_forms.pop()
        elif parent.name:
            parent.arguments.append(Form(word, offset=token.start()))
        else:
            parent.name = word
    if len(open_forms) > 1:
        raise error_at(text, open_forms[-1].offset, "this ( is never closed")
    return open_forms[0].arguments


class Function(NamedTuple):
    parameters: list[str]
    body: Form


class Outline(NamedTuple):
    """A program that is known to parse, in parts, with each primitive under its one proper name."""

    functions: dict[str, Function]
    bodies: list[Form]
    """One for each actuator, or the whole of an acting program."""

    @classmethod
    def read(cls, text: str, actuators: int) -> Self:
        return cls.of(read_forms(text), actuators)

    @classmethod
    def of(cls, forms: list[Form], actuators: int) -> Self:
        if not forms:
            raise EvoboardError("the program is empty")
        *definitions, main = (form.fold(_properly_named) for form in forms)
        functions = {
            name.name: Function([each.name for each in parameters.walk() if each.name], body)
            for name, parameters, body in (definition.arguments for definition in definitions)
        }
        return cls(functions, main.arguments if actuators > 1 else [main])

    def with_numbered_functions(self) -> Self:
        """Functions become ADF0 and so on, and parameters ARG0, so that none hides another name."""

        def renamed(body: Form, names: dict[str, str]) -> Form:
            return body.fold(
                lambda form, parts: Form(names.get(form.name, form.name), parts, form.offset, form.bracketed)
            )

        names: dict[str, str] = {}
        functions = {}
        for name, (parameters, body) in self.functions.items():
            names[name] = f"ADF{len(names)}"
            local = {parameter: f"ARG{at}" for at, parameter in enumerate(parameters)}
            functions[names[name]] = Function(list(local.values()), renamed(body, names | local))
        return type(self)(functions, [renamed(body, names) for body in self.bodies])

    def forms(self) -> list[Form]:
        """Each definition, then the main expression."""
        definitions = [
            Form("DEFUN", [Form(name), Form("", [Form(each) for each in parameters], bracketed=True), body])
            for name, (parameters, body) in self.functions.items()
        ]
        main = Form(f"LIST{len(self.bodies)}", self.bodies) if len(self.bodies) > 1 else self.bodies[0]
        return [*definitions, main]

    def __str__(self) -> str:
        return " ".join(map(str, self.forms()))


def _properly_named(form: Form, arguments: list[Form]) -> Form:
    name = {"/": "%", "PROGN": f"PROGN{len(arguments)}"}.get(form.name, form.name)
    return Form(name, arguments, form.offset, form.bracketed)
