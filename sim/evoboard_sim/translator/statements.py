"""Compiles Python functions statement by statement, inlining every call."""

import ast
import builtins
import functools
import inspect
import os
import textwrap
import types
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evoboard_sim.errors import EvoboardError
from evoboard_sim.translator import library
from evoboard_sim.translator.emitter import Emitter, Unsupported, Value, is_number, kind_of
from evoboard_sim.translator.expressions import Expressions, has_conflict
from evoboard_sim.translator.flow import STALE, Variables, choose, repeat
from evoboard_sim.translator.layout import Repeated
from evoboard_sim.translator.memory import Memory, Place, Tables

# A hidden variable says why a lane is skipping statements.
FLOW, RESULT = "<flow>", "<result>"
RUNNING, CONTINUING, BREAKING, RETURNING = range(4)
UNROLL_UP_TO = 16
MAX_WHILE_TURNS = 1_000_000
OWN_FOLDER = f"{Path(__file__).parent}{os.sep}"
MAX_CALL_DEPTH = 24


@dataclass
class Compilation:
    """What the calls within one machine-code function share."""

    emit: Emitter
    tables: Tables
    table_memory: Memory
    calls: list["Call"] = field(default_factory=list)

    @property
    def position(self) -> str:
        """The file and line being compiled, in the plant and not in this package's helpers."""
        own = [call for call in self.calls if not call.file.startswith(OWN_FOLDER)]
        return f"{own[-1].file}, line {own[-1].line}" if own else "the problem"

    def compile(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return Call(self, function).run(args, {})
        except (
            Unsupported,
            ArithmeticError,
            AttributeError,
            LookupError,
            OSError,
            TypeError,
            ValueError,
        ) as error:
            raise EvoboardError(f"{self.position}: {error}") from error


@functools.cache
def _definition(code: types.CodeType, file: str) -> ast.FunctionDef:
    # Indented source parses as the body of an `if`, whatever its strings and comments hold.
    source = "if True:\n" + textwrap.indent(inspect.getsource(code), " ")
    definition = None if code.co_name == "<lambda>" else ast.parse(source, file).body[0].body[0]  # type: ignore[attr-defined]
    if not isinstance(definition, ast.FunctionDef):
        raise Unsupported("write this function with `def`")
    return definition


def _may_lie_in(thing: Any, place: Place) -> bool:
    """Whether this is the list at `place`, or one of the lists within it."""
    if not isinstance(thing, Place) or thing.memory is not place.memory:
        return False
    layout = place.layout
    while isinstance(layout, Repeated) and layout is not thing.layout:
        layout = layout.item
    if layout is not thing.layout or not isinstance(layout, Repeated):
        return False
    is_unknown = isinstance(thing.offset, Value) or isinstance(place.offset, Value)
    return is_unknown or 0 <= thing.offset - place.offset < place.layout.words


class Call(Expressions):
    def __init__(self, compilation: Compilation, function: Any) -> None:
        self.compilation, self.function, self.emit = compilation, function, compilation.emit
        code = function.__code__
        self.file: str = code.co_filename
        self.line: int = code.co_firstlineno
        cells = (cell.cell_contents for cell in function.__closure__ or ())
        closure = dict(zip(code.co_freevars, cells, strict=True))
        self.outer_names = ChainMap(closure, function.__globals__, vars(builtins))

    def run(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        calls = self.compilation.calls
        if len(calls) > MAX_CALL_DEPTH:
            raise Unsupported("recursion is not compiled; write a loop")
        body = _definition(self.function.__code__, self.file).body
        calls.append(self)
        arguments = inspect.signature(self.function, follow_wrapped=False).bind(*args, **keywords)
        arguments.apply_defaults()
        self.variables = {**arguments.arguments, FLOW: RUNNING}
        self.block(body)
        result = self.variables.get(RESULT)
        if has_conflict(result):
            raise Unsupported("every `return` must give the same kind of thing")
        # Python's None would pass for False, but for nothing else.
        if result is not None and not (is_number(result) and kind_of(result) is bool):
            fell_off = self.emit.apply("!=", self.variables[FLOW], RETURNING)
            self.emit.on_fault(fell_off, "the function ended without a result; return on every path")
        calls.pop()
        return result

    def inline(self, function: types.FunctionType, /, *args: Any, **keywords: Any) -> Any:
        return Call(self.compilation, function).run(args, keywords)

    def table(self, constant: Any) -> Place:
        return self.compilation.tables.place(constant, self.compilation.table_memory)

    def branch(
        self, condition: Any, yes: Callable[[], object], no: Callable[[], object] = lambda: None
    ) -> None:
        before = self.variables

        def variables_after(side: Callable[[], object]) -> Variables:
            self.variables = dict(before)
            side()
            return self.variables

        self.variables = choose(
            self.emit, condition, lambda: variables_after(yes), lambda: variables_after(no)
        )

    def if_running(self, action: Callable[..., object], *args: Any) -> None:
        def run() -> None:
            self.variables[FLOW] = RUNNING
            action(*args)

        self.branch(self.emit.apply("==", self.variables[FLOW], RUNNING), run)

    def resume_from(self, flow: int) -> None:
        current = self.variables[FLOW]
        self.variables[FLOW] = self.emit.select(self.emit.apply("==", current, flow), RUNNING, current)

    def block(self, nodes: list[ast.stmt]) -> None:
        for node in nodes:
            self.if_running(self.statement, node)

    def statement(self, node: ast.stmt) -> None:
        self.line = self.function.__code__.co_firstlineno + node.lineno - 2
        match node:
            case ast.Assign():
                value = self.value(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AnnAssign(value=ast.expr() as expression):
                self.assign(node.target, self.value(expression))
            case ast.AugAssign(target=ast.Name() as name):
                self.assign(name, self.binary(node.op, self.value(name), self.value(node.value)))
            case ast.AugAssign():
                place = self.place(node.target)
                place.write(self.binary(node.op, place.read(), self.value(node.value)))
            case ast.Expr():
                self.value(node.value)
            case ast.If():
                self.branch(
                    self.condition(node.test), lambda: self.block(node.body), lambda: self.block(node.orelse)
                )
            case ast.For(orelse=[]):
                self.for_loop(node)
            case ast.While(orelse=[]):
                self.while_loop(node)
            case ast.Assert():
                cause = node.msg.value if isinstance(node.msg, ast.Constant) else "assertion failed"
                self.emit.on_fault(self.emit.negation(self.condition(node.test)), str(cause))
            case ast.Raise(exc=ast.expr() as error):
                self.emit.on_fault(True, f"raised {ast.unparse(error)}")
                self.variables[FLOW] = RETURNING
            case ast.Return():
                result = self.value(node.value) if node.value else None
                self.variables[RESULT] = result
                self.variables[FLOW] = RETURNING
            case ast.Break() | ast.Continue():
                self.variables[FLOW] = BREAKING if isinstance(node, ast.Break) else CONTINUING
            case ast.Pass() | ast.AnnAssign():
                pass
            case _:
                raise Unsupported("this statement is not compiled; use assignment, if, for, while and return")

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            values = library.items(value)
            if len(values) != len(target.elts):
                raise Unsupported(f"{len(values)} values do not unpack into {len(target.elts)} names")
            for part, item in zip(target.elts, values, strict=True):
                self.assign(part, item)
        else:
            self.write(self.place(target), value)

    def write(self, place: Place, value: Any) -> None:
        """Python would put a new list here and leave the old one to its names; this overwrites it."""
        if isinstance(value, tuple):
            for call in self.compilation.calls:
                for name, held in call.variables.items():
                    if _may_lie_in(held, place):
                        is_plain = (
                            call is self and held.layout.words == len(held) <= library.MAX_UNROLLED_ITEMS
                        )
                        is_certain = not isinstance(held.offset, Value) and not isinstance(
                            place.offset, Value
                        )
                        call.variables[name] = library.items(held) if is_plain and is_certain else STALE
        place.write(value)

    def place(self, target: ast.expr) -> Place:
        owner = self.value(target.value) if isinstance(target, ast.Attribute | ast.Subscript) else None
        if isinstance(owner, Place) and isinstance(target, ast.Attribute):
            return owner.field(target.attr)
        if isinstance(owner, Place) and isinstance(target, ast.Subscript):
            index = self.value(target.slice)
            return functools.reduce(Place.item, index if isinstance(index, tuple) else (index,), owner)
        raise Unsupported("only the state can change; make this a field of the state")

    def for_loop(self, node: ast.For) -> None:
        walked = library.series(self.value(node.iter))

        def turn(index: Any) -> None:
            self.assign(node.target, walked.item(index))
            self.block(node.body)
            self.resume_from(CONTINUING)

        if isinstance(walked.length, Value) or (walked.length > UNROLL_UP_TO and not walked.needs_unrolling):
            self.loop(node, lambda index: self.emit.apply("<", index, walked.length), turn)
        else:
            for index in library.items(range(walked.length)):
                self.if_running(turn, index)
            self.resume_from(BREAKING)

    def while_loop(self, node: ast.While) -> None:
        def goes_on(turns: Any) -> Any:
            endless = self.emit.apply(">=", turns, MAX_WHILE_TURNS)
            self.emit.on_fault(endless, f"the loop did not end within {MAX_WHILE_TURNS:,} turns")
            return choose(self.emit, endless, lambda: False, lambda: self.condition(node.test))

        def turn(_: Any) -> None:
            self.block(node.body)
            self.resume_from(CONTINUING)

        self.loop(node, goes_on, turn)

    def loop(self, node: ast.stmt, goes_on: Callable[[Any], Any], turn: Callable[[Any], None]) -> None:
        counter, line = f"<turns of the loop on line {node.lineno}>", self.line

        def test_and_turn() -> None:
            self.line, index = line, self.variables[counter]
            self.variables[counter] = self.emit.apply("+", index, 1)
            self.branch(goes_on(index), lambda: turn(index), lambda: self.variables.update({FLOW: BREAKING}))

        def body(variables: Variables) -> Variables:
            self.variables = variables
            self.if_running(test_and_turn)
            return self.variables

        start = {**self.variables, counter: 0}
        self.variables = repeat(self.emit, start, body, lambda now: self.emit.apply("==", now[FLOW], RUNNING))
        del self.variables[counter]
        self.resume_from(BREAKING)
