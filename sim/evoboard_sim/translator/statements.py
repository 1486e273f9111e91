"""Compiles the statements of one call of one function."""

import ast
import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evoboard_sim.translator.expressions import SYMBOLS, Expressions
from evoboard_sim.translator.faults import NeverCompiled, Raised, Severity, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context, Position
from evoboard_sim.translator.flow.loops import repeat
from evoboard_sim.translator.flow.source import local_names
from evoboard_sim.translator.flow.things import UNBOUND, UNUSED, Cell, Function, unwrapped
from evoboard_sim.translator.llvm.memory import ONLY_THE_STATE_CHANGES
from evoboard_sim.translator.numbers import Value
from evoboard_sim.translator.patterns import Pattern
from evoboard_sim.translator.semantics import iteration, objects, operators, sequences, subscripts

UNROLL_UP_TO = 16
MAX_WHILE_TURNS = 1_000_000


@dataclass
class Loop:
    """Why a lane is skipping the statements of a loop."""

    has_broken: Cell = field(default_factory=lambda: Cell(False))
    has_continued: Cell = field(default_factory=lambda: Cell(False))


class Call(Expressions):
    def __init__(self, context: Context, function: Function, arguments: Mapping[str, Any]) -> None:
        self.own = {name: Cell(arguments.get(name, UNBOUND)) for name in local_names(function.node)}
        position = Position(function.origin, function.node.lineno)
        super().__init__(context, function.origin, {**function.captured, **self.own}, position)
        self.first_argument = next(iter(arguments.values()), None)
        self.node = function.node
        self.has_returned = Cell(False)
        self.result = Cell(UNUSED)
        self.loop = Loop()

    def run(self) -> Any:
        if isinstance(self.node, ast.Lambda):
            return self.value(self.node.body)
        self.block(self.node.body)
        return self.context.choose(self.has_returned.value, lambda: self.result.value)

    def block(self, nodes: Sequence[ast.stmt]) -> None:
        context, flags = self.context, (self.loop.has_broken, self.loop.has_continued)

        def run_rest(rest: Sequence[ast.stmt]) -> None:
            for flag in (self.has_returned, *flags):
                if flag.value is not False:
                    context.set(flag, False)
            self.block(rest)

        for at, node in enumerate(nodes):
            if any(flag.value is not False for flag in (self.has_returned, *flags)):
                is_skipping = context.emit.any(*(flag.value for flag in flags))
                context.choose(
                    self.has_returned.value,
                    self.leave,
                    lambda: context.choose(is_skipping, lambda: None, lambda: run_rest(nodes[at:])),  # noqa: B023
                )
                return
            self.statement(node)

    def leave(self) -> None:
        """Nothing reads the variables on a path that has returned, so they need not be unbound there."""
        self.context.set(self.has_returned, True)
        for cell in self.own.values():
            if cell.value is UNBOUND and not cell.is_captured:
                self.context.set(cell, UNUSED)

    def statement(self, node: ast.stmt) -> None:
        context = self.context
        self.position.line = node.lineno
        match node:
            case ast.Assign():
                value = self.value(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AnnAssign(value=ast.expr() as expression):
                self.assign(node.target, self.value(expression))
            case ast.AugAssign():
                get, put = self.accessors(node.target)
                operators.update(context, SYMBOLS[type(node.op)], get(), self.value(node.value), put)
            case ast.Expr():
                self.value(node.value)
            case ast.If():
                context.choose(
                    self.condition(node.test), lambda: self.block(node.body), lambda: self.block(node.orelse)
                )
            case ast.For() | ast.While():
                self.run_loop(node)
            case ast.Return():
                context.set(self.result, self.value(node.value) if node.value else None)
                self.leave()
            case ast.Break():
                context.set(self.loop.has_broken, True)
            case ast.Continue():
                context.set(self.loop.has_continued, True)
            case _:
                self.rare_statement(node)

    def rare_statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Match():
                self.first_match(self.value(node.subject), node.cases)
            case ast.Assert():
                cause = node.msg.value if isinstance(node.msg, ast.Constant) else "assertion failed"
                has_failed = self.context.emit.negation(self.condition(node.test))
                self.context.fault(has_failed, str(cause), Severity.MISTAKE)
            case ast.Raise(exc=ast.expr() as error):
                raise Raised(f"raised {ast.unparse(error)}", Severity.MISTAKE)
            case ast.FunctionDef(decorator_list=[]):
                self.bind(node.name, self.function(node))
            case ast.Import():
                for alias in node.names:
                    module = as_python(importlib.import_module, alias.name)
                    package = alias.name.partition(".")[0]
                    self.bind(
                        alias.asname or package, module if alias.asname else importlib.import_module(package)
                    )
            case ast.ImportFrom(level=0, module=str() as name):
                module = as_python(importlib.import_module, name)
                for alias in node.names:
                    self.bind(alias.asname or alias.name, objects.attribute(self.context, module, alias.name))
            case ast.Pass() | ast.AnnAssign() | ast.Nonlocal():
                pass
            case ast.Global():
                for each in node.names:
                    self.cells.pop(each, None)
            case _:
                raise NeverCompiled(
                    "this statement is not compiled; use assignment, if, for, while and return"
                )

    def first_match(self, subject: Any, cases: Sequence[ast.match_case]) -> None:
        if not cases:
            return
        case, pattern = cases[0], Pattern(self)

        def passes_its_guard() -> Any:
            for name, cell in pattern.captured.items():
                self.bind(name, cell.value)
            return self.condition(case.guard) if case.guard else True

        self.position.line = case.pattern.lineno
        holds = self.context.choose(pattern.matches(case.pattern, subject), passes_its_guard, lambda: False)
        self.context.choose(
            holds, lambda: self.block(case.body), lambda: self.first_match(subject, cases[1:])
        )

    def bind(self, name: str, value: Any) -> None:
        if name not in self.cells or self.cells[name].is_constant:
            raise Unsupported(ONLY_THE_STATE_CHANGES)
        self.context.set(self.cells[name], value)

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            iteration.with_collected(self.context, value, lambda items: self.unpack(target.elts, items))
        else:
            self.accessors(target)[1](value)

    def unpack(self, targets: Sequence[ast.expr], items: tuple[Any, ...]) -> None:
        star = next((at for at, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
        lined_up = sequences.spread_over(len(targets), star, items)
        if lined_up is None:
            raise Raised(f"ValueError: {len(items)} values do not unpack into {len(targets)} names")
        for target, item in zip(targets, lined_up, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item)

    def accessors(self, target: ast.expr) -> tuple[Callable[[], Any], Callable[[Any], None]]:
        """Functions that read and assign it. Its owner and index are worked out once, now."""
        context = self.context
        if isinstance(target, ast.Name):
            return lambda: self.variable(target.id), lambda value: self.bind(target.id, unwrapped(value))
        assert isinstance(target, ast.Attribute | ast.Subscript)
        owner = self.value(target.value)
        if isinstance(target, ast.Attribute):
            name = target.attr
            return (
                lambda: objects.attribute(context, owner, name),
                lambda value: objects.set_attribute(context, owner, name, value),
            )
        index = self.value(target.slice)
        return (
            lambda: subscripts.item(context, owner, index),
            lambda value: subscripts.set_item(context, owner, index, value),
        )

    def run_loop(self, node: ast.For | ast.While) -> None:
        context, loop = self.context, Loop()

        def has_stopped() -> Any:
            return context.emit.any(loop.has_broken.value, self.has_returned.value)

        def run_body() -> None:
            for flag in (loop.has_broken, self.has_returned):
                context.set(flag, False)
            outer, self.loop = self.loop, loop
            try:
                self.block(node.body)
            finally:
                self.loop = outer
            context.set(loop.has_continued, False)

        def turn(item: Any) -> None:
            assert isinstance(node, ast.For)
            self.assign(node.target, item)
            run_body()

        if isinstance(node, ast.For):
            iteration.walk(context, self.value(node.iter), turn, has_stopped, UNROLL_UP_TO)
        else:
            self.while_loop(node, run_body, has_stopped)
        if node.orelse:
            context.choose(loop.has_broken.value, lambda: None, lambda: self.block(node.orelse))

    def while_loop(
        self, node: ast.While, run_body: Callable[[], None], has_stopped: Callable[[], Any]
    ) -> None:
        context, goes_on = self.context, Cell(self.condition(node.test))

        def turn(number: Value) -> None:
            self.position.line = node.lineno
            is_endless = context.emit.apply(">=", number, MAX_WHILE_TURNS)
            context.fault(
                is_endless, f"the loop did not end within {MAX_WHILE_TURNS:,} turns", Severity.ENDLESS
            )
            run_body()
            context.set(
                goes_on, context.choose(has_stopped(), lambda: False, lambda: self.condition(node.test))
            )

        if goes_on.value is not False:
            repeat(context, lambda _: goes_on.value, turn)
