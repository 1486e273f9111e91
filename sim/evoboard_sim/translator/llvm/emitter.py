"""The machine's arithmetic on lanes of numbers. It never traps; `arithmetic.py` adds what Python raises."""

import functools
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from llvmlite import ir

from evoboard_sim.translator.faults import Unsupported
from evoboard_sim.translator.numbers import (
    ANY_INT,
    COMPARISONS,
    KINDS,
    OPERATORS,
    Bounds,
    Kind,
    Uniform,
    Value,
    bounds_of,
    hull,
    is_within,
    kind_of,
    result_bounds,
    settled_comparison,
    types_of,
)

BIT, INT32, INT64, DOUBLE = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
LARGEST_ROUNDED = 2**51
# Adding this puts a whole number in the low bits of a double. Most vector units have no other way.
INT_IN_LOW_BITS = 1.5 * 2.0**52

LEAVE_AN_INT = (("+", 0), ("*", 1))
FLOAT_INSTRUCTIONS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
INT_INSTRUCTIONS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "&": "and_",
    "|": "or_",
    "^": "xor",
    "<<": "shl",
    ">>": "ashr",
}


@functools.cache
def _llvm_type(rank: int, width: int) -> ir.Type:
    element = (BIT, INT64, DOUBLE)[rank]
    return element if width == 1 else ir.VectorType(element, width)


@functools.lru_cache(4096)
def _constant(rank: int, width: int, number: float, _spelling: str) -> Value:
    """The spelling tells 0.0 from -0.0, which are one key."""
    kind = KINDS[rank]
    constant = float(number) if kind is float else int(kind(number))
    bounds = ANY_INT if kind is float else bounds_of(constant)
    if not is_within(bounds, ANY_INT):
        raise Unsupported(f"{number} does not fit the 64 bits of a compiled int; use a float")
    lanes = constant if width == 1 else [constant] * width
    return Value(kind, ir.Constant(_llvm_type(rank, width), lanes), bounds=bounds)


def joined(kind: Kind, llvm: Any, a: Any, b: Any) -> Value:
    """A number that is one of two others."""
    bounds = hull(bounds_of(a), bounds_of(b)) if kind is int else ANY_INT
    return Value(kind, llvm, types_of(a) | types_of(b), bounds)


class Emitter:
    """Writes one LLVM function. With several lanes, branches become masks."""

    def __init__(self, function: ir.Function, width: int) -> None:
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.width = width
        self.mask: Value | bool = True

    def lanes_of(self, element: ir.Type) -> ir.Type:
        return element if self.width == 1 else ir.VectorType(element, self.width)

    def llvm_type(self, kind: Kind) -> ir.Type:
        return _llvm_type(KINDS.index(kind), self.width)

    def llvm(self, number: Any, kind: Kind) -> Any:
        return self.convert(number, kind).llvm

    def convert(self, number: Any, kind: Kind) -> Value:
        if not isinstance(number, Value):
            kind_of(number)
            return _constant(KINDS.index(kind), self.width, number, repr(number))
        if number.kind is kind:
            return number
        if kind is bool:
            return self.convert(self._compare("!=", number, 0), bool)
        if kind is float and number.as_float is not None:
            # Adding zero turns -0.0, which no int is, into 0.0.
            return Value(float, self.builder.fadd(number.as_float, self.llvm(0.0, float)))
        if kind is float:
            widen = self.builder.uitofp if number.kind is bool else self.builder.sitofp
            return Value(float, widen(number.llvm, self.llvm_type(float)))
        if number.kind is bool:
            return Value(int, self.builder.zext(number.llvm, self.llvm_type(int)), bounds=(0, 1))
        return self._truncate(number)

    def _truncate(self, number: Value) -> Value:
        # Out of range, LLVM's conversion is undefined.
        clamped = self.clamp(number, float(LARGEST_ROUNDED))
        if self.width == 1:
            whole = self.builder.fptosi(clamped.llvm, INT64)
        else:
            bits = self.reinterpret(self.apply("+", self.intrinsic("trunc", clamped), INT_IN_LOW_BITS), int)
            whole = self.apply("-", bits, int(np.float64(INT_IN_LOW_BITS).view(np.int64))).llvm
        return Value(int, whole, bounds=(-LARGEST_ROUNDED, LARGEST_ROUNDED))

    def truth(self, number: Any) -> Any:
        if not isinstance(number, Value):
            return bool(number)
        return number if number.kind is bool else self._compare("!=", number, 0)

    def negation(self, number: Any) -> Any:
        return self.apply("^", self.truth(number), True)

    def all(self, *conditions: Any) -> Any:
        return functools.reduce(functools.partial(self.apply, "&"), conditions, True)

    def any(self, *conditions: Any) -> Any:
        return functools.reduce(functools.partial(self.apply, "|"), conditions, False)

    def select(self, condition: Any, yes: Any, no: Any) -> Any:
        if not isinstance(condition, Value):
            return yes if condition else no
        kind = kind_of(yes, no)
        chosen = self.builder.select(self.llvm(condition, bool), self.llvm(yes, kind), self.llvm(no, kind))
        return joined(kind, chosen, yes, no)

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

    def single_precision(self, number: Any) -> Value:
        single = self.builder.fptrunc(self.llvm(number, float), self.lanes_of(ir.FloatType()))
        return Value(float, self.builder.fpext(single, self.llvm_type(float)))

    def lane_bits(self, condition: Any) -> Any:
        """The condition as a 64-bit word with one bit per lane."""
        return self.builder.zext(self._packed(condition), INT64)

    def _packed(self, condition: Any) -> Any:
        return self.builder.bitcast(self.llvm(condition, bool), ir.IntType(self.width))

    def in_any_lane(self, condition: Any) -> Any:
        """One bit, for a branch."""
        lanes = self._packed(self.all(self.mask, condition))
        return (
            lanes if self.width == 1 else self.builder.icmp_unsigned("!=", lanes, ir.IntType(self.width)(0))
        )

    def rarely(self, condition: Any) -> AbstractContextManager[Any]:
        """Code off the fast path, run for all lanes if the condition holds in any."""
        branch: AbstractContextManager[Any] = self.builder.if_then(self.in_any_lane(condition), likely=False)
        return branch

    def in_every_lane(self, condition: Value) -> Uniform:
        return Uniform(bool, self.builder.not_(self.in_any_lane(self.negation(condition))))

    def usually_zero(self, number: Value) -> Value:
        builder, usual = self.builder, self.builder.block
        with self.rarely(self.truth(number)):
            # An empty instruction with a side effect stops LLVM from removing the branch.
            builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
            rare = builder.block
        result = builder.phi(self.llvm_type(int))
        result.add_incoming(self.llvm(0, int), usual)
        result.add_incoming(number.llvm, rare)
        return joined(int, result, 0, number)

    def apply(self, symbol: str, a: Any, b: Any) -> Any:
        """A binary operator on 64-bit ints and floats. Ints wrap round, and divide as Python's do."""
        if not isinstance(a, Value) and not isinstance(b, Value):
            return OPERATORS[symbol](a, b)
        if symbol in COMPARISONS:
            return self._compare(symbol, a, b)
        kind = kind_of(a, b)
        if kind is float or symbol == "/":
            if symbol not in FLOAT_INSTRUCTIONS:
                raise Unsupported(f"{symbol} needs ints; convert with int()")
            instruction = getattr(self.builder, FLOAT_INSTRUCTIONS[symbol])
            return Value(float, instruction(self.llvm(a, float), self.llvm(b, float)))
        if kind is bool and symbol in ("&", "|", "^"):
            return self._on_bits(symbol, a, b)
        if kind_of(b) is int and not isinstance(b, Value) and a.kind is int and (symbol, b) in LEAVE_AN_INT:
            return Value(int, a.llvm, bounds=a.bounds)
        return self._on_ints(symbol, self.convert(a, int), b)

    def _on_bits(self, symbol: str, a: Any, b: Any) -> Any:
        known, unknown = (b, a) if isinstance(a, Value) else (a, b)
        if symbol != "^" and not isinstance(known, Value):
            return unknown if bool(known) == (symbol == "&") else bool(known)
        instruction = getattr(self.builder, INT_INSTRUCTIONS[symbol])
        return Value(bool, instruction(self.llvm(a, bool), self.llvm(b, bool)))

    def _on_ints(self, symbol: str, a: Value, b: Any) -> Value:
        if symbol in ("<<", ">>") and not is_within(bounds_of(b), (0, 63)):
            b = self.apply("&", b, 63)
        if symbol in ("//", "%"):
            word = self._divide(symbol, a, b).llvm
        else:
            word = getattr(self.builder, INT_INSTRUCTIONS[symbol])(a.llvm, self.llvm(b, int))
        bounds: Bounds = result_bounds(symbol, a.bounds, bounds_of(b))
        return Value(int, word, bounds=bounds if is_within(bounds, ANY_INT) else ANY_INT)

    def _compare(self, symbol: str, a: Any, b: Any) -> Any:
        if kind_of(a, b) is float:
            compare = self.builder.fcmp_unordered if symbol == "!=" else self.builder.fcmp_ordered
            return Value(bool, compare(symbol, self.llvm(a, float), self.llvm(b, float)))
        if (outcome := settled_comparison(symbol, bounds_of(a), bounds_of(b))) is not None:
            return outcome
        return Value(bool, self.builder.icmp_signed(symbol, self.llvm(a, int), self.llvm(b, int)))

    def _divide(self, symbol: str, a: Value, b: Any) -> Any:
        if not isinstance(b, Value) and b > 0 and b & (b - 1) == 0:
            bits = int(b).bit_length() - 1
            return self.apply("&", a, int(b) - 1) if symbol == "%" else self.apply(">>", a, bits)
        # The CPU traps on a zero divisor, and on the least int divided by -1, even in an idle lane.
        b = self.select(self.apply("==", b, 0), 1, b)
        dividend, divisor = self.intrinsic("smax", a, 1 - 2**63, kind=int).llvm, self.llvm(b, int)
        remainder = Value(int, self.builder.srem(dividend, divisor))
        signs_differ = self.apply("<", self.apply("^", remainder, b), 0)
        floors = self.all(self.apply("!=", remainder, 0), signs_differ)
        if symbol == "%":
            return self.select(floors, self.apply("+", remainder, b), remainder)
        return self.apply("-", Value(int, self.builder.sdiv(dividend, divisor)), floors)
