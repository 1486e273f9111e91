"""What a kernel is compiled for: the kinds of its arguments."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

# Bits of an array's `flags.num`.
CONTIGUOUS, ALIGNED, WRITEABLE = 0x1, 0x100, 0x400
TELLING_FLAGS = CONTIGUOUS | ALIGNED | WRITEABLE
NUMBERS = {bool: (bool, np.bool_), int: (int, np.integer), float: (float, np.floating)}


class ArrayKind(NamedTuple):
    dtype: np.dtype[Any]
    dimensions: int
    flags: int


class TupleKind(NamedTuple):
    cls: type
    items: "tuple[Kind, ...]"


Kind: TypeAlias = ArrayKind | TupleKind | type


def kind_of(value: Any) -> Kind:
    if isinstance(value, tuple):
        return TupleKind(type(value), tuple(map(kind_of, value)))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.dtype.isnative:
        return ArrayKind(value.dtype, value.ndim, value.flags.num & TELLING_FLAGS)
    for kind, classes in NUMBERS.items():
        if isinstance(value, classes):
            return kind
    raise TypeError(f"a kernel takes numbers, arrays of numbers and tuples of those, not {value!r}")


def classes_in(value: Any) -> Iterator[type]:
    """A tuple's comes before those of its items."""
    yield type(value)
    for item in value if isinstance(value, tuple) else ():
        yield from classes_in(item)
