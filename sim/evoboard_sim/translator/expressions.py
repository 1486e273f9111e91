"""Compiles Python expressions. Whatever does not depend on the state is worked out on the spot."""

import ast
import builtins
import contextlib
import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from evoboard_sim.translator.faults import NeverCompiled, Raised, Severity
from evoboard_sim.translator.flow.context import Context, Position
from evoboard_sim.translator.flow.source import Definition, SourceModule, names_in
from evoboard_sim.translator.flow.things import UNBOUND, UNUSED, Cell, Either, Function, usable
from evoboard_sim.translator.numbers import MOST_INT, Value, is_number, kind_of
from evoboard_sim.translator.semantics import arithmetic, iteration, objects, operators, sequences, subscripts

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
UNARY: dict[type, Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
KEEP_LOW_BITS = (ast.Add, ast.Sub, ast.Mult, ast.BitXor, ast.BitOr, ast.BitAnd)
"""The low bits of their results depend only on the low bits of their operands."""


class Expressions(ABC):
    """The expressions of one call of one function."""

    def __init__(
        self, context: Context, origin: SourceModule, cells: Mapping[str, Cell], position: Position
    ) -> None:
        self.context = context
        self.origin = origin
        self.cells = dict(cells)
        """Its variables and those that it captures. A comprehension adds its own to a copy."""
        self.position = position
        self.first_argument: Any = None

    @abstractmethod
    def assign(self, target: ast.expr, value: Any) -> None: ...

    def value(self, node: ast.expr) -> Any:
        context = self.context
        self.position.line = node.lineno
        match node:
            case ast.Name():
                return self.variable(node.id)
            case ast.Constant():
                return node.value
            case ast.Attribute():
                return usable(objects.attribute(context, self.value(node.value), node.attr))
            case ast.BinOp():
                return self.binary(node)
            case ast.Call():
                return self.call(node)
            case ast.Subscript():
                return usable(subscripts.item(context, self.value(node.value), self.value(node.slice)))
            case ast.Compare():
                return self.chain(self.value(node.left), node.ops, node.comparators)
            case ast.UnaryOp(op=ast.Not()):
                return context.emit.negation(self.condition(node.operand))
            case ast.UnaryOp():
                return operators.unary(context, UNARY[type(node.op)], self.value(node.operand))
            case ast.BoolOp():
                return self.short_circuit(node.op, node.values, self.value)
            case ast.IfExp():
                sides = (functools.partial(self.value, side) for side in (node.body, node.orelse))
                return context.choose(self.condition(node.test), *sides)
        return self.compound(node)

    def compound(self, node: ast.expr) -> Any:
        context = self.context
        match node:
            case ast.Tuple():
                return self.values(node.elts)
            case ast.List():
                return context.each_option(self.values(node.elts), sequences.new_list)
            case ast.Dict():
                pairs: list[Any] = []
                for key, item in zip(node.keys, node.values, strict=True):
                    pairs += [(self.value(key), self.value(item))] if key else self.entries(item)
                return context.call(dict, tuple(pairs))
            case ast.Set() if all(isinstance(each, ast.Constant) for each in node.elts):
                return frozenset(self.values(node.elts))
            case ast.Slice():
                return slice(*(part and self.value(part) for part in (node.lower, node.upper, node.step)))
            case ast.GeneratorExp():
                return self.generator(node.elt, node.generators)
            case ast.ListComp():
                return context.call(list, self.generator(node.elt, node.generators))
            case ast.DictComp():
                pair = ast.copy_location(ast.Tuple([node.key, node.value]), node)
                return context.call(dict, self.generator(pair, node.generators))
            case ast.NamedExpr():
                self.assign(node.target, value := self.value(node.value))
                return value
            case ast.Lambda():
                return self.function(node)
        raise NeverCompiled("this kind of expression is not compiled; use numbers, lists, arrays and objects")

    def entries(self, node: ast.expr) -> tuple[Any, ...]:
        """What `**` makes of a dictionary."""
        return iteration.items(self.context, self.context.call(dict.items, self.value(node)))

    def condition(self, node: ast.expr) -> Any:
        """Only the truth of an expression, which spares merging the operands of `and` and `or`."""
        if isinstance(node, ast.BoolOp):
            return self.short_circuit(node.op, node.values, self.condition)
        value = self.value(node)
        return (
            self.context.emit.truth(value)
            if isinstance(value, Value)
            else operators.truth(self.context, value)
        )

    def values(self, nodes: Sequence[ast.expr]) -> Any:
        """A tuple; or `Either` of several, if a starred list's length depends on the state."""
        parts = [
            iteration.collect(self.context, self.value(node.value))
            if isinstance(node, ast.Starred)
            else (self.value(node),)
            for node in nodes
        ]
        return self.context.each_combination(parts, lambda *known: sum(known, ()))

    def variable(self, name: str) -> Any:
        if name not in self.cells:
            return self.global_variable(name)

        def bound(thing: Any) -> Any:
            if thing is UNBOUND or thing is UNUSED:
                raise Raised(f"UnboundLocalError: {name!r} has not been given a value", Severity.MISTAKE)
            return thing

        value = self.cells[name].value
        if isinstance(value, Value):
            return value
        if isinstance(value, Either) and all(option.thing is not UNBOUND for option in value.options):
            return value
        return self.context.each_option(value, bound)

    def global_variable(self, name: str) -> Any:
        if name in self.origin.globals:
            value = self.origin.globals[name]
            self.context.note_constant(self.origin.globals, name, value)
            return value
        if not hasattr(builtins, name):
            raise Raised(f"NameError: the name {name!r} is not defined")
        return getattr(builtins, name)

    def binary(self, node: ast.BinOp) -> Any:
        if isinstance(node.op, ast.BitAnd | ast.Mod) and _is_plain(node.right):
            return self.masked(node, self.value(node.right))
        return operators.binary(
            self.context, SYMBOLS[type(node.op)], self.value(node.left), self.value(node.right)
        )

    def masked(self, node: ast.BinOp, right: Any) -> Any:
        """Ints may overflow on the way to a result that drops their high bits, as `a * b & 0xFFFF` does."""
        leaves: dict[ast.expr, Any] = {leaf: self.value(leaf) for leaf in _leaves(node.left)}
        is_mask = type(right) is int and 0 < right <= MOST_INT
        drops_high_bits = is_mask and (isinstance(node.op, ast.BitAnd) or right & (right - 1) == 0)
        wraps = drops_high_bits and all(is_number(each) and kind_of(each) is int for each in leaves.values())

        def fold(part: ast.expr) -> Any:
            if not isinstance(part, ast.BinOp) or part in leaves:
                return leaves[part]
            symbol, a, b = SYMBOLS[type(part.op)], fold(part.left), fold(part.right)
            if wraps:
                return arithmetic.binary(self.context, symbol, a, b, wraps=True)
            return operators.binary(self.context, symbol, a, b)

        return operators.binary(self.context, SYMBOLS[type(node.op)], fold(node.left), right)

    def short_circuit(self, op: ast.boolop, nodes: Sequence[ast.expr], get: Callable[[Any], Any]) -> Any:
        def with_first(first: Any) -> Any:
            sides: list[Callable[[], Any]] = [lambda: self.short_circuit(op, nodes[1:], get), lambda: first]
            holds = operators.truth(self.context, first)
            return self.context.choose(holds, *(sides if isinstance(op, ast.And) else sides[::-1]))

        return get(nodes[0]) if len(nodes) == 1 else self.context.each_option(get(nodes[0]), with_first)

    def chain(self, left: Any, ops: Sequence[ast.cmpop], nodes: Sequence[ast.expr]) -> Any:
        context, op, right = self.context, ops[0], self.value(nodes[0])
        if isinstance(op, ast.Is | ast.IsNot):
            holds = operators.identical(context, left, right)
        elif isinstance(op, ast.In | ast.NotIn):
            holds = operators.contains(context, right, left)
        else:
            holds = operators.binary(context, SYMBOLS[type(op)], left, right)
        if isinstance(op, ast.IsNot | ast.NotIn):
            holds = context.emit.negation(holds)
        if len(ops) == 1:
            return holds
        rest = functools.partial(self.chain, right, ops[1:], nodes[1:])
        return context.choose(operators.truth(context, holds), rest, lambda: holds)

    def generator(self, element: ast.expr, loops: Sequence[ast.comprehension]) -> iteration.Generator:
        context, outermost = self.context, self.value(loops[0].iter)
        cells = self.cells | {name: Cell(UNBOUND) for loop in loops for name in names_in(loop.target)}

        def walk(body: iteration.Body, has_stopped: iteration.HasStopped, depth: int = 0) -> None:
            def evaluated(get: Callable[..., Any], *args: Any) -> Any:
                with self.scope(cells):
                    return get(*args)

            def if_it_passes(tests: Sequence[ast.expr]) -> None:
                if tests:
                    context.choose(evaluated(self.condition, tests[0]), lambda: if_it_passes(tests[1:]))
                elif depth + 1 < len(loops):
                    walk(body, has_stopped, depth + 1)
                else:
                    body(evaluated(self.value, element))

            def turn(item: Any) -> None:
                evaluated(self.assign, loops[depth].target, item)
                if_it_passes(loops[depth].ifs)

            walked = evaluated(self.value, loops[depth].iter) if depth else outermost
            iteration.walk(context, walked, turn, has_stopped)

        return iteration.Generator(walk)

    @contextlib.contextmanager
    def scope(self, cells: dict[str, Cell]) -> Iterator[None]:
        outer, self.cells = self.cells, cells
        try:
            yield
        finally:
            self.cells = outer

    def function(self, node: Definition) -> Function:
        captured = {name: self.cells[name] for name in names_in(node) if name in self.cells}
        for cell in captured.values():
            cell.is_captured = True
        arguments = node.args
        with_defaults = [*arguments.posonlyargs, *arguments.args][::-1][: len(arguments.defaults)][::-1]
        pairs = zip(
            [*with_defaults, *arguments.kwonlyargs],
            [*arguments.defaults, *arguments.kw_defaults],
            strict=True,
        )
        return Function(
            node, self.origin, captured, {each.arg: self.value(given) for each, given in pairs if given}
        )

    def call(self, node: ast.Call) -> Any:
        context, function = self.context, self.value(node.func)
        if function is super and not node.args:
            return objects.Inherited(self.variable("__class__"), self.first_argument)
        args = self.values(node.args)
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            keywords.update(
                [(keyword.arg, self.value(keyword.value))] if keyword.arg else self.entries(keyword.value)
            )
        self.position.line = node.lineno
        return context.each_option(args, lambda known: context.call(function, *known, **keywords))


def _is_plain(node: ast.expr) -> bool:
    """Whether it may be worked out before its turn."""
    return all(
        isinstance(each, ast.Constant | ast.Name | ast.BinOp | ast.operator | ast.Load)
        for each in ast.walk(node)
    )


def _leaves(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, KEEP_LOW_BITS):
        return [*_leaves(node.left), *_leaves(node.right)]
    return [node]
