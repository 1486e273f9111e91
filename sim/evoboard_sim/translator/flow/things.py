"""What the translator has in hand where Python would have an object.

Numbers are `Value`s, and tuples are tuples. Anything that is none of the classes here is a constant: the very
object that Python would have.
"""

import ast
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.evaluator import Integers
from evoboard_sim.translator.faults import Unsupported
from evoboard_sim.translator.flow.source import SourceModule
from evoboard_sim.translator.numbers import Types, Value
from evoboard_sim.translator.state.layout import Region

MAX_ITEMS = 512
"""Of a local list or array, each of which becomes code of its own."""
next_serial = itertools.count().__next__

UNBOUND: Any = object()
"""What a variable holds before it is assigned."""
UNUSED: Any = object()
"""What a variable holds on a path that will not read it, such as one that has returned or raised."""


@dataclass(frozen=True)
class Unusable:
    """What compiled code could not keep track of. It does no harm unless it is read."""

    complaint: str


class Cell:
    """A variable. Only `Flow.set` changes it, so that a branch can be undone and merged with another."""

    __slots__ = ("is_captured", "is_constant", "serial", "value")

    def __init__(self, value: Any, is_constant: bool = False) -> None:
        self.value = value
        self.is_constant = is_constant
        self.serial = next_serial()
        self.is_captured = False


class Copy(NamedTuple):
    """Some of a local thing was copied into the state, where Python would share it."""

    positions: frozenset[int] | None
    """Of an array's numbers; None for all."""
    region: Region | None
    """None if what it shares with is a constant."""


class Ref(Cell):
    """A list, a dictionary, an object, or the numbers under an array: all that names can share.

    Its value is a tuple of items, `Fields`, a `Place` in memory, or another `Ref` that it has become.
    """

    __slots__ = ("cls", "copies", "is_blended")

    def __init__(self, cls: type, contents: Any) -> None:
        super().__init__(contents)
        self.cls = cls
        self.copies: frozenset[Copy] = frozenset()
        self.is_blended = False
        """Whether Python may have one object for this and another `Ref`; see `Merger`."""


class Fields(dict[Any, Any]):
    """The contents of a local object or dictionary. It is replaced, never changed."""


class Sharing(frozenset[tuple[Region, Region | None]]):
    """Pairs of places in the state that Python may have as one object, and compiled code has as two."""


class Option(NamedTuple):
    holds: Any
    thing: Any


@dataclass(eq=False)
class Either:
    """One of several unlike things, such as a number or None. Exactly one option holds in each lane."""

    options: tuple[Option, ...]


@dataclass(eq=False)
class Array:
    """A NumPy array: a view of some numbers, which other arrays may share.

    NumPy itself works out slices, transposes and the like, by doing them to `positions`.
    """

    buffer: Any
    """A `Ref`, or a constant array of one dimension."""
    positions: Integers
    """Where in the buffer each element is."""
    types: Types
    shift: Any = 0
    """Added to every position. It comes from indices that are only known at run time."""


@dataclass(eq=False)
class Method:
    function: Any
    owner: Any


@dataclass(eq=False)
class Function:
    """A function's source, with the variables that it takes from around it."""

    node: ast.FunctionDef | ast.Lambda
    origin: SourceModule
    captured: Mapping[str, Cell]
    defaults: Mapping[str, Any]


class Unchanged(NamedTuple):
    """What `+=` assigns after changing a list or array in place. Most targets hold it already."""

    thing: Any


def unwrapped(value: Any) -> Any:
    return value.thing if isinstance(value, Unchanged) else value


class Transient:
    """A thing that is used where it is made, such as a generator. It cannot outlive a branch."""


RUN_TIME_CLASSES = (Value, Ref, Either, Array, Method, Function, Transient)


def is_constant(thing: Any) -> bool:
    if isinstance(thing, tuple):
        return all(map(is_constant, thing))
    if isinstance(thing, slice):
        return is_constant((thing.start, thing.stop, thing.step))
    return not isinstance(thing, RUN_TIME_CLASSES)


def options_of(thing: Any) -> list[Option]:
    if thing is UNUSED:
        return []
    return list(thing.options) if isinstance(thing, Either) else [Option(True, thing)]


def class_of(thing: Any) -> type:
    if isinstance(thing, Ref):
        return thing.cls
    return np.ndarray if isinstance(thing, Array) else type(thing)


def require_few(count: int) -> None:
    if count > MAX_ITEMS:
        raise Unsupported(f"this takes {count:,} items at once, and the limit is {MAX_ITEMS}; loop over them")


def usable(thing: Any) -> Any:
    if isinstance(thing, Unusable):
        raise Unsupported(thing.complaint)
    return thing
