"""Python's arithmetic on numbers that are only known at run time, one per lane."""

import functools
import operator
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir

Kind = type[bool] | type[int] | type[float]
KINDS: tuple[Kind, ...] = (bool, int, float)
BIT, INT32, INT64, DOUBLE = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
LARGEST_INT = 2.0**51
# Adding this puts a whole number in the low bits of a double. Most vector units have no other way.
INT_IN_LOW_BITS = 1.5 * 2.0**52

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
FLOAT_INSTRUCTIONS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
INT_INSTRUCTIONS = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor"}


class Unsupported(Exception):
    """Python that cannot be compiled. The message gives the remedy."""


@dataclass(eq=False)
class Value:
    """A number known only at run time. Any other object met while compiling is a constant."""

    kind: Kind
    llvm: Any

    def __bool__(self) -> bool:
        raise Unsupported("this must be known before the run: use a constant or a parameter")


class Uniform(Value):
    """A truth value that is the same in all lanes."""


NUMBER_TYPES = (Value, int, float, np.integer, np.floating, np.bool_)


def is_number(thing: object) -> bool:
    return isinstance(thing, NUMBER_TYPES)


def kind_of(*numbers: Any) -> Kind:
    """The narrowest kind that holds all the numbers."""
    widest: Kind = bool
    for number in numbers:
        kind = number.kind if isinstance(number, Value) else type(number)
        if kind not in KINDS:
            if not is_number(number):
                raise Unsupported(
                    "expected a single number here; loop over sequences, and return on every path"
                )
            kind = type(np.asarray(number).item())
        widest = kind if widest is bool or kind is float else widest
    return widest


@functools.cache
def _llvm_type(rank: int, width: int) -> ir.Type:
    element = (BIT, INT64, DOUBLE)[rank]
    return element if width == 1 else ir.VectorType(element, width)


@functools.lru_cache(4096)
def _constant(rank: int, width: int, number: float, _spelling: str) -> ir.Constant:
    """The spelling tells 0.0 from -0.0, which are one key."""
    return ir.Constant(_llvm_type(rank, width), number if width == 1 else [number] * width)


class Emitter:
    """Writes one LLVM function. With several lanes, branches become masks."""

    def __init__(self, function: ir.Function, width: int) -> None:
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.width = width
        self.mask: Value | bool = True
        self.on_fault: Callable[[Any, str], None]
        """Called with a condition and a cause wherever Python would raise."""

    def lanes_of(self, element: ir.Type) -> ir.Type:
        return element if self.width == 1 else ir.VectorType(element, self.width)

    def llvm_type(self, kind: Kind) -> ir.Type:
        return _llvm_type(KINDS.index(kind), self.width)

    def llvm(self, number: Any, kind: Kind) -> Any:
        return self.convert(number, kind).llvm

    def convert(self, number: Any, kind: Kind) -> Value:
        if isinstance(number, Value) and number.kind is kind:
            return number
        source, target = kind_of(number), self.llvm_type(kind)
        if not isinstance(number, Value):
            constant = kind(number) if kind is float else int(kind(number))
            return Value(kind, _constant(KINDS.index(kind), self.width, constant, repr(constant)))
        if kind is bool:
            return self._compare("!=", number, 0)
        if kind is float:
            widen = self.builder.uitofp if source is bool else self.builder.sitofp
            return Value(float, widen(number.llvm, target))
        if source is bool:
            return Value(int, self.builder.zext(number.llvm, target))
        # Out of range, LLVM's conversion is undefined.
        number = self.clamp(number, LARGEST_INT)
        if self.width == 1:
            return Value(int, self.builder.fptosi(number.llvm, target))
        bits = self.reinterpret(self.apply("+", self.intrinsic("trunc", number), INT_IN_LOW_BITS), int)
        whole: Value = self.apply("-", bits, int(np.float64(INT_IN_LOW_BITS).view(np.int64)))
        return whole

    def truth(self, thing: Any) -> Any:
        return self.convert(thing, bool) if isinstance(thing, Value) else bool(thing)

    def negation(self, thing: Any) -> Any:
        return self.apply("^", self.truth(thing), True)

    def select(self, condition: Any, yes: Any, no: Any) -> Any:
        if not isinstance(condition, Value):
            return yes if condition else no
        kind = kind_of(yes, no)
        test = self.llvm(condition, bool)
        return Value(kind, self.builder.select(test, self.llvm(yes, kind), self.llvm(no, kind)))

    def clamp(self, number: Value, limit: float) -> Value:
        """Into ±limit, in the operand order that makes one min and one max instruction."""
        number = self.select(self.apply("<", number, limit), number, limit)
        clamped: Value = self.select(self.apply(">", number, -limit), number, -limit)
        return clamped

    def intrinsic(self, name: str, *numbers: Any, kind: Kind = float) -> Value:
        suffix = ("" if self.width == 1 else f"v{self.width}") + ("f64" if kind is float else "i64")
        signature = ir.FunctionType(self.llvm_type(kind), [self.llvm_type(kind)] * len(numbers))
        function = self.builder.module.declare_intrinsic(f"llvm.{name}.{suffix}", fnty=signature)
        return Value(kind, self.builder.call(function, [self.llvm(number, kind) for number in numbers]))

    def reinterpret(self, number: Value, kind: Kind) -> Value:
        return Value(kind, self.builder.bitcast(number.llvm, self.llvm_type(kind)))

    def lane_bits(self, condition: Any) -> Any:
        """The condition as a 64-bit word with one bit per lane."""
        packed = self.builder.bitcast(self.llvm(condition, bool), ir.IntType(self.width))
        return self.builder.zext(packed, INT64)

    def rarely(self, condition: Value) -> AbstractContextManager[Any]:
        """Code off the fast path, run for all lanes if the condition holds in any."""
        lanes = self.lane_bits(self.apply("&", self.mask, condition))
        branch: AbstractContextManager[Any] = self.builder.if_then(
            self.builder.icmp_unsigned("!=", lanes, INT64(0)), likely=False
        )
        return branch

    def in_every_lane(self, condition: Value) -> Uniform:
        dissent = self.lane_bits(self.apply("&", self.mask, self.negation(condition)))
        return Uniform(bool, self.builder.icmp_unsigned("==", dissent, INT64(0)))

    def usually_zero(self, number: Value) -> Value:
        builder, usual = self.builder, self.builder.block
        with self.rarely(self.convert(number, bool)):
            # An empty instruction with a side effect stops LLVM from removing the branch.
            builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
            rare = builder.block
        result = builder.phi(self.llvm_type(int))
        result.add_incoming(self.llvm(0, int), usual)
        result.add_incoming(number.llvm, rare)
        return Value(int, result)

    def apply(self, symbol: str, a: Any, b: Any) -> Any:
        """A binary operator with Python's meaning, on 64-bit ints and floats."""
        if not isinstance(a, Value) and not isinstance(b, Value):
            return OPERATORS[symbol](a, b)
        if symbol in COMPARISONS:
            return self._compare(symbol, a, b)
        kind = kind_of(a, b)
        if kind is float or symbol == "/":
            return self._on_floats(symbol, a, b)
        if symbol in ("//", "%"):
            return self._divide_ints(symbol, a, b)
        if symbol in ("<<", ">>"):
            self.on_fault(
                self.apply("!=", self.apply("&", b, ~63), 0), "shift by less than 0 or more than 63"
            )
            shift = self.builder.shl if symbol == "<<" else self.builder.ashr
            return Value(int, shift(self.llvm(a, int), self.llvm(self.apply("&", b, 63), int)))
        kind = kind if symbol in "&|^" else int
        instruction = getattr(self.builder, INT_INSTRUCTIONS[symbol])
        return Value(kind, instruction(self.llvm(a, kind), self.llvm(b, kind)))

    def _compare(self, symbol: str, a: Any, b: Any) -> Value:
        if kind_of(a, b) is not float:
            return Value(bool, self.builder.icmp_signed(symbol, self.llvm(a, int), self.llvm(b, int)))
        compare = self.builder.fcmp_unordered if symbol == "!=" else self.builder.fcmp_ordered
        return Value(bool, compare(symbol, self.llvm(a, float), self.llvm(b, float)))

    def _on_floats(self, symbol: str, a: Any, b: Any) -> Any:
        if symbol == "//":
            # The quotient can round up to a whole number, as 1.0 / 0.1 does; the remainder's sign tells.
            whole = self.intrinsic("floor", self._on_floats("/", a, b))
            rest = self.intrinsic("fma", self.apply("-", 0, whole), b, a)
            return self.select(self.apply("<", self.apply("*", rest, b), 0), self.apply("-", whole, 1), whole)
        if symbol == "%":
            return self.intrinsic("fma", self.apply("-", 0, self._on_floats("//", a, b)), b, a)
        if symbol not in FLOAT_INSTRUCTIONS:
            raise Unsupported(f"{symbol} needs ints; convert with int()")
        instruction = getattr(self.builder, FLOAT_INSTRUCTIONS[symbol])
        return Value(float, instruction(self.llvm(a, float), self.llvm(b, float)))

    def _divide_ints(self, symbol: str, a: Any, b: Any) -> Any:
        if not isinstance(b, Value) and b > 0 and b & (b - 1) == 0:
            return (
                self.apply("&", a, b - 1) if symbol == "%" else self.apply(">>", a, int(b).bit_length() - 1)
            )
        self.on_fault(self.apply("==", b, 0), "integer division by zero")
        # The CPU traps on a zero divisor, and on the least int divided by -1, even in an idle lane.
        b = self.select(self.apply("==", b, 0), 1, b)
        dividend, divisor = self.intrinsic("smax", a, 1 - 2**63, kind=int).llvm, self.llvm(b, int)
        remainder = Value(int, self.builder.srem(dividend, divisor))
        signs_differ = self.apply("<", self.apply("^", remainder, b), 0)
        floors = self.apply("&", self.apply("!=", remainder, 0), signs_differ)
        if symbol == "%":
            return self.select(floors, self.apply("+", remainder, b), remainder)
        return self.apply("-", Value(int, self.builder.sdiv(dividend, divisor)), floors)
