"""Compiles Python expressions. Whatever does not depend on the state is worked out on the spot."""

import ast
import functools
import inspect
import math
import types
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from evoboard_sim.translator import library, maths
from evoboard_sim.translator.emitter import Emitter, Unsupported, Value, is_number, kind_of
from evoboard_sim.translator.flow import CONFLICT, STALE, Variables, choose
from evoboard_sim.translator.layout import Record
from evoboard_sim.translator.memory import Place, checked_index

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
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


def has_conflict(thing: Any) -> bool:
    return any(map(has_conflict, thing)) if isinstance(thing, tuple) else thing is CONFLICT


def is_constant(thing: Any) -> bool:
    if isinstance(thing, tuple):
        return all(map(is_constant, thing))
    return not isinstance(thing, Value | Place | library.Series)


class Inherited(NamedTuple):
    """super() in a method of a dataclass in the state."""

    methods: Any
    place: Place


class Expressions(ABC):
    """The expressions of one call of one function."""

    emit: Emitter
    variables: Variables
    outer_names: Mapping[str, Any]

    @abstractmethod
    def inline(self, function: types.FunctionType, /, *args: Any, **keywords: Any) -> Any:
        """Compile a call of a Python function in place."""

    @abstractmethod
    def table(self, constant: Any) -> Place:
        """Put a constant sequence in memory, so that it can be indexed at run time."""

    @abstractmethod
    def write(self, place: Place, value: Any) -> None: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Any) -> None: ...

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return self.variable(node.id)
            case ast.Tuple() | ast.List():
                return self.values(node.elts)
            case ast.Attribute():
                return self.attribute(self.value(node.value), node.attr)
            case ast.Subscript():
                return self.subscript(self.value(node.value), self.value(node.slice))
            case ast.Slice():
                return slice(*(part and self.value(part) for part in (node.lower, node.upper, node.step)))
            case ast.UnaryOp():
                get = self.condition if isinstance(node.op, ast.Not) else self.value
                return self.unary(node.op, get(node.operand))
            case ast.BinOp():
                return self.binary(node.op, self.value(node.left), self.value(node.right))
            case ast.BoolOp():
                return self.short_circuit(node.op, node.values, self.value)
            case ast.Compare():
                return self.chain(self.value(node.left), node.ops, node.comparators)
            case ast.IfExp():
                sides = (functools.partial(self.value, side) for side in (node.body, node.orelse))
                return self.either(self.condition(node.test), *sides)
            case ast.ListComp() | ast.GeneratorExp():
                return self.comprehension(node.elt, node.generators)
            case ast.Call():
                keywords = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
                return self.call(self.value(node.func), self.values(node.args), keywords)
        raise Unsupported(
            "this kind of expression is not compiled; use numbers, tuples and the state's fields"
        )

    def condition(self, node: ast.expr) -> Any:
        """Only the truth of an expression, so the operands of `and` and `or` may be of any kind."""
        if isinstance(node, ast.BoolOp):
            return self.short_circuit(node.op, node.values, self.condition)
        return self.emit.truth(self.value(node))

    def either(self, condition: Any, *sides: Callable[[], Any]) -> Any:
        chosen = choose(self.emit, condition, *sides)
        if has_conflict(chosen):
            raise Unsupported("the two sides give different kinds of thing; make both numbers")
        return chosen

    def values(self, nodes: list[ast.expr]) -> tuple[Any, ...]:
        found: list[Any] = []
        for node in nodes:
            found += (
                library.items(self.value(node.value)) if isinstance(node, ast.Starred) else [self.value(node)]
            )
        return tuple(found)

    def variable(self, name: str) -> Any:
        if name not in self.variables and name not in self.outer_names:
            raise Unsupported(f"the name {name!r} is not defined")
        value = self.variables[name] if name in self.variables else self.outer_names[name]
        if value is STALE:
            raise Unsupported(f"{name!r} refers to a list that was replaced since; copy it with list()")
        if has_conflict(value):
            raise Unsupported(f"{name!r} holds different kinds of thing on different paths; use two names")
        return value

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Inherited):
            return types.MethodType(getattr(owner.methods, name), owner.place)
        if isinstance(owner, Value):
            if name == "bit_count":
                return types.MethodType(int.bit_count, owner)
            raise Unsupported(f"numbers have no attribute {name!r} here")
        if not isinstance(owner, Place):
            return getattr(owner, name)
        if (
            isinstance(owner.layout, Record)
            and name not in owner.layout.fields
            and hasattr(owner.layout.cls, name)
        ):
            member = getattr(owner.layout.cls, name)
            if isinstance(member, property):
                return self.call(member.fget, (owner,), {})
            is_method = isinstance(inspect.getattr_static(owner.layout.cls, name), types.FunctionType)
            return types.MethodType(member, owner) if is_method else member
        return owner.field(name).read()

    def subscript(self, owner: Any, index: Any) -> Any:
        if isinstance(index, tuple) and not isinstance(owner, dict):
            return functools.reduce(self.subscript, index, owner)
        if isinstance(owner, Place):
            return library.items(owner)[index] if isinstance(index, slice) else owner.item(index).read()
        if not isinstance(index, Value):
            return owner[index]
        if is_constant(owner):
            return self.table(owner).item(index).read()
        index = checked_index(self.emit, index, len(owner))
        chosen = owner[0]
        for position, item in enumerate(owner):
            chosen = self.emit.select(self.emit.apply("==", index, position), item, chosen)
        return chosen

    def unary(self, operator: ast.unaryop, operand: Any) -> Any:
        match operator:
            case ast.Not():
                return self.emit.negation(operand)
            case ast.Invert():
                return self.emit.apply("^", operand, -1)
            case ast.USub():
                return self.emit.apply("-", -0.0 if kind_of(operand) is float else 0, operand)
        return operand

    def binary(self, operator: ast.operator | ast.cmpop, a: Any, b: Any) -> Any:
        if isinstance(operator, ast.Pow):
            return self.power(a, b)
        if type(operator) not in SYMBOLS or isinstance(a, Place) or isinstance(b, Place):
            raise Unsupported("arithmetic works on single numbers; loop over the items")
        symbol = SYMBOLS[type(operator)]
        if symbol in ("==", "!=") and isinstance(a, tuple) and isinstance(b, tuple):
            same = [self.binary(ast.Eq(), x, y) for x, y in zip(a, b, strict=False)]
            return self.emit.apply(symbol, self.call(all, ([len(a) == len(b), *same],), {}), True)
        return self.emit.apply(symbol, a, b)

    def power(self, base: Any, exponent: Any) -> Any:
        if is_constant((base, exponent)):
            return base**exponent
        if isinstance(exponent, Value) or abs(exponent) > 16 or exponent % 1:
            if not isinstance(exponent, Value) and exponent == 0.5:
                return self.call(math.sqrt, (base,), {})
            power = maths.power if kind_of(exponent) is float else maths.whole_power
            return self.call(power, (base, exponent), {})
        one = 1.0 if kind_of(exponent) is float else 1
        product = functools.reduce(functools.partial(self.emit.apply, "*"), [base] * abs(int(exponent)), one)
        return self.emit.apply("/", 1.0, product) if exponent < 0 else product

    def short_circuit(self, operator: ast.boolop, nodes: list[ast.expr], get: Callable[[Any], Any]) -> Any:
        first = get(nodes[0])
        if len(nodes) == 1:
            return first
        sides: list[Callable[[], Any]] = [lambda: self.short_circuit(operator, nodes[1:], get), lambda: first]
        return self.either(first, *(sides if isinstance(operator, ast.And) else sides[::-1]))

    def chain(self, left: Any, operators: list[ast.cmpop], nodes: list[ast.expr]) -> Any:
        operator, right = operators[0], self.value(nodes[0])
        if isinstance(operator, ast.Is | ast.IsNot):
            holds = self.emit.apply("==", self.identical(left, right), isinstance(operator, ast.Is))
        elif isinstance(operator, ast.In | ast.NotIn):
            found = self.call(
                any, ([self.binary(ast.Eq(), left, item) for item in library.items(right)],), {}
            )
            holds = found if isinstance(operator, ast.In) else self.emit.negation(found)
        else:
            holds = self.binary(operator, left, right)
        if len(operators) == 1:
            return holds
        return choose(self.emit, holds, lambda: self.chain(right, operators[1:], nodes[1:]), lambda: False)

    def identical(self, a: Any, b: Any) -> Any:
        if isinstance(a, Place) and isinstance(b, Place):
            return (a.memory, a.layout) == (b.memory, b.layout) and self.emit.apply("==", a.offset, b.offset)
        if is_number(a) and is_number(b) and not is_constant((a, b)):
            raise Unsupported("compare numbers with ==")
        return a is b

    def comprehension(self, element: ast.expr, loops: list[ast.comprehension]) -> tuple[Any, ...]:
        if not loops:
            return (self.value(element),)
        outside, found = dict(self.variables), list[Any]()
        for item in library.items(self.value(loops[0].iter)):
            self.assign(loops[0].target, item)
            if all(map(self.filter, loops[0].ifs)):
                found += self.comprehension(element, loops[1:])
        self.variables = outside
        return tuple(found)

    def filter(self, node: ast.expr) -> bool:
        if isinstance(passes := self.condition(node), Value):
            raise Unsupported("a list's length cannot depend on the state; write `x if test else 0` per item")
        return bool(passes)

    def call(self, function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if isinstance(function, types.MethodType):
            return self.call(function.__func__, (function.__self__, *args), keywords)
        if function is super:
            cls, owner = self.outer_names["__class__"], next(iter(self.variables.values()))
            if isinstance(owner, Place) and isinstance(owner.layout, Record):
                return Inherited(super(cls, owner.layout.cls), owner)
            return super(cls, owner)
        if function is getattr and len(args) == 2:
            return self.attribute(*args)
        if function is setattr and isinstance(args[0], Place):
            return self.write(args[0].field(args[1]), args[2])
        if function is pow and len(args) == 2:
            return self.power(*args)
        if function in library.SEQUENCE_FUNCTIONS:
            return library.SEQUENCE_FUNCTIONS[function](self.emit, *args, **keywords)
        # Only functions known to be pure run now: random() would freeze into one number.
        is_pure = function in library.NUMBER_FUNCTIONS or function in library.WRITTEN_IN_PYTHON
        if (is_pure or getattr(function, "__module__", None) == "math") and is_constant(args):
            return function(*args, **keywords)
        if function in library.NUMBER_FUNCTIONS:
            return library.NUMBER_FUNCTIONS[function](self.emit, *args, **keywords)
        function = library.WRITTEN_IN_PYTHON.get(function, function)
        if isinstance(function, types.FunctionType) and function.__module__ != "random":
            return self.inline(function, *args, **keywords)
        remedy = "write it as a function of your own"
        if getattr(function, "__module__", None) != "math":
            remedy = (
                "call `math` or your own functions, "
                "and draw random numbers in start() or from a Noise in the state"
            )
        raise Unsupported(f"{getattr(function, '__name__', 'this')}() is not compiled; {remedy}")
