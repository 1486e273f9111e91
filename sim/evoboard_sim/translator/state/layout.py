"""How a state or a constant table is laid out as 64-bit words."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.translator.numbers import ANY_INT, Bounds, Kind, Types, kind_of_types

SEQUENCES = (list, tuple, np.ndarray, Sequence)
"""`Sequence` stands for a field that holds a list at one time and an array at another."""


class FullDeque(deque[Any]):
    """Stands for a deque that is as long as its `maxlen`, so that each new item pushes one out."""


def class_in_a_layout(thing: Any) -> type | None:
    """None for a deque that is still filling up."""
    if type(thing) is not deque or thing.maxlen is None:
        return type(thing)
    return FullDeque if len(thing) == thing.maxlen else None


@dataclass(eq=False)
class Scalar:
    """One number. Its types widen as the translator finds what is stored in it."""

    types: Types
    bounds: Bounds = ANY_INT
    is_read: bool = False
    words: int = 1

    @property
    def kind(self) -> Kind:
        return kind_of_types(self.types)


@dataclass(eq=False)
class Variant:
    """None, a string or the like, held as its place among the options; or a number, in the next word."""

    options: list[Any]
    number: Scalar
    is_read: bool = False
    words: int = 2


A_NUMBER = -1
"""What the first word of a `Variant` holds when the second is its value."""


@dataclass(eq=False)
class Fixed:
    """What is the same in every case, and so takes no room."""

    value: Any
    name: str
    is_read: bool = False
    words: int = 0


@dataclass(eq=False)
class Opaque:
    """What compiled code cannot use. It does no harm unless it is read."""

    complaint: str
    words: int = 0


@dataclass(eq=False)
class Repeated:
    """A list, tuple or array whose items are alike."""

    cls: type
    item: "Layout"
    length: int
    is_read: bool = False

    @property
    def words(self) -> int:
        return self.item.words * self.length


@dataclass(eq=False)
class Record:
    """An object by its attributes, a dictionary by its keys, or unlike items by their places."""

    cls: type
    fields: dict[Any, tuple[int, "Layout"]] = field(default_factory=dict)
    """Each field's offset and layout."""
    words: int = 0
    holds_parameters: bool = False
    is_read: bool = False

    def add(self, key: Any, layout: "Layout") -> None:
        self.fields[key] = (self.words, layout)
        self.words += layout.words


@dataclass(eq=False)
class Owner:
    """A reference from a helper object back to one that holds it, which starts this many words earlier."""

    record: Record
    distance: int
    words: int = 0


Container = Repeated | Record
Layout = Scalar | Variant | Fixed | Opaque | Owner | Container


def keys_of(layout: Container) -> Sequence[Any]:
    return range(layout.length) if isinstance(layout, Repeated) else list(layout.fields)


def part_of(layout: Container, key: Any) -> tuple[int, Layout]:
    return (key * layout.item.words, layout.item) if isinstance(layout, Repeated) else layout.fields[key]


def shape_of(layout: Layout) -> tuple[tuple[int, ...], Layout]:
    """The lengths of nested sequences, and what the innermost holds."""
    shape: tuple[int, ...] = ()
    while isinstance(layout, Repeated):
        shape, layout = (*shape, layout.length), layout.item
    return shape, layout


def layouts_in(layout: Layout) -> Iterator[Layout]:
    """It and all that it is made of."""
    yield layout
    if isinstance(layout, Repeated):
        yield from layouts_in(layout.item)
    elif isinstance(layout, Record):
        for _, part in layout.fields.values():
            yield from layouts_in(part)


def scalars_in(layout: Layout, at: int = 0, path: str = "") -> Iterator[tuple[int, Scalar, str]]:
    """Each number's word, its layout, and its name as Python spells it."""
    if isinstance(layout, Scalar):
        yield at, layout, path
    elif isinstance(layout, Variant):
        yield at, Scalar(frozenset([int]), is_read=True), path
        yield at + 1, layout.number, path
    elif isinstance(layout, Container):
        is_indexed = issubclass(layout.cls, (*SEQUENCES, dict))
        for key in keys_of(layout):
            offset, part = part_of(layout, key)
            yield from scalars_in(part, at + offset, f"{path}[{key!r}]" if is_indexed else f"{path}.{key}")


def is_mutable(cls: type) -> bool:
    parameters = getattr(cls, "__dataclass_params__", None)
    return not issubclass(cls, tuple) and not (parameters and parameters.frozen)


class Region(NamedTuple):
    """Where in the state a list or an object may be: the bounds of its first word, and its layout."""

    starts: Bounds
    layout: Layout

    def may_lie_in(self, outer: "Region") -> bool:
        overlaps = outer.starts[0] <= self.starts[1] and self.starts[0] < outer.starts[1] + outer.layout.words
        return overlaps and self.layout in layouts_in(outer.layout)


def dtype_of(layout: Layout) -> np.dtype[Any]:
    """The NumPy record that reads packed words back by name."""
    if isinstance(layout, Record):
        fields = [(str(key), dtype_of(part)) for key, (_, part) in layout.fields.items() if part.words]
        return np.dtype(fields)
    if isinstance(layout, Repeated):
        return np.dtype((dtype_of(layout.item), (layout.length,)))
    if isinstance(layout, Variant):
        return np.dtype([("option", np.int64), ("number", dtype_of(layout.number))])
    return np.dtype(np.float64 if isinstance(layout, Scalar) and layout.kind is float else np.int64)
