"""Numbers that are only known at run time, and what is known of them before: their types and bounds."""

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Raised, Unsupported

Kind = type[bool] | type[int] | type[float]
"""How the machine holds a number: as a bit, a 64-bit int or a double."""
KINDS: tuple[Kind, ...] = (bool, int, float)
Types = frozenset[type]
"""The classes that a number may have in Python. NumPy's differ from Python's own in several operations."""
Bounds = tuple[int, int]
LEAST_INT, MOST_INT = -(2**63), 2**63 - 1
ANY_INT: Bounds = (LEAST_INT, MOST_INT)

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "@": operator.matmul,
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


@dataclass(eq=False, slots=True)
class Value:
    """A number known only at run time, one per lane."""

    kind: Kind
    llvm: Any
    types: Types = frozenset()
    """Empty for just its kind."""
    bounds: Bounds = ANY_INT
    """Of an int. They hold in idle and failed lanes too, since they replace checks of addresses."""
    as_float: Any = None
    """The double that an int was rounded from, which spares converting it back."""

    def __bool__(self) -> bool:
        raise Unsupported("this must be known before the run: use a constant or a parameter")


class Uniform(Value):
    """A truth value that is the same in all lanes."""


NUMBER_TYPES = (Value, int, float, np.integer, np.floating, np.bool_)


def is_number(thing: object) -> bool:
    return isinstance(thing, NUMBER_TYPES)


@functools.cache
def kind_of_types(types: Types) -> Kind:
    if any(issubclass(each, float | np.floating) for each in types):
        return float
    return bool if types <= {bool, np.bool_} else int


def only(cls: type) -> Types:
    return frozenset((cls,))


def types_of(number: Any) -> Types:
    if isinstance(number, Value):
        return number.types or only(number.kind)
    if not is_number(number):
        raise Raised(f"TypeError: expected a number, not {'None' if number is None else 'this'}")
    return only(type(number))


def kind_of(*numbers: Any) -> Kind:
    """The narrowest kind that holds all the numbers."""
    widest: Kind = bool
    for number in numbers:
        kind = number.kind if isinstance(number, Value) else type(number)
        kind = kind if kind in KINDS else kind_of_types(types_of(number))
        widest = kind if widest is bool or kind is float else widest
    return widest


def typed(number: Any, types: Types) -> Any:
    """The same number, as one of these classes."""
    if isinstance(number, Value):
        return number if types == types_of(number) else replace(number, types=types)
    return next(iter(types))(number) if len(types) == 1 else number


def is_numpy(types: Types) -> bool:
    return all(issubclass(each, np.generic) for each in types)


def bounds_of(number: Any) -> Bounds:
    if isinstance(number, Value):
        return (0, 1) if number.kind is bool else number.bounds
    return int(number), int(number)


def hull(a: Bounds, b: Bounds) -> Bounds:
    return min(a[0], b[0]), max(a[1], b[1])


def is_within(inner: Bounds, outer: Bounds) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def result_bounds(symbol: str, a: Bounds, b: Bounds) -> Bounds:
    """Of an operation on Python's unlimited ints. A shift is by 0 to 63, and a divisor is not 0."""
    if symbol in ("+", "-", "*", "<<", ">>") or (symbol == "//" and b[0] > 0):
        corners = [OPERATORS[symbol](x, y) for x in a for y in b]
        return min(corners), max(corners)
    if symbol == "%" and b[0] >= 0:
        return 0, max(b[1] - 1, 0)
    if symbol == "&" and max(a[0], b[0]) >= 0:
        return 0, min(high for low, high in (a, b) if low >= 0)
    if symbol in ("|", "^") and min(a[0], b[0]) >= 0:
        return 0, 2 ** max(a[1], b[1]).bit_length() - 1
    return ANY_INT


def settled_comparison(symbol: str, a: Bounds, b: Bounds) -> bool | None:
    """The outcome, if the bounds leave only one."""
    if symbol in ("==", "!="):
        return symbol == "!=" if a[1] < b[0] or b[1] < a[0] else None
    outcomes = {OPERATORS[symbol](a[0], b[1]), OPERATORS[symbol](a[1], b[0])}
    return outcomes.pop() if len(outcomes) == 1 else None
