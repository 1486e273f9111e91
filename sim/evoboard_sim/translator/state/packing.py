"""Writes Python objects into words, as their layout says."""

import struct
import types
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from evoboard_sim.evaluator import Integers
from evoboard_sim.translator.faults import Unsupported
from evoboard_sim.translator.state.inspection import (
    are_equal,
    has_attributes_only,
    is_single_number,
    members_of,
    parts_of,
)
from evoboard_sim.translator.state.layout import (
    A_NUMBER,
    SEQUENCES,
    Container,
    Fixed,
    Layout,
    Record,
    Region,
    Repeated,
    Scalar,
    Variant,
    class_in_a_layout,
    is_mutable,
    shape_of,
)

Writer = Callable[[Any, int], None]
"""Puts a value at a word."""


class Packer:
    """Fills one row of words at a time. The layout is examined once, not for each case."""

    def __init__(self, layout: Layout, name: str, checks_constants: bool = True) -> None:
        self.row: Integers = np.zeros(layout.words, np.int64)
        self.shared: set[tuple[Region, Region]] = set()
        """The pairs of places that were found to hold one and the same list or object."""
        self._floats = self.row.view(np.float64)
        self._checks_constants = checks_constants
        self._seen: dict[int, list[tuple[Any, int, Container]]] = {}
        self._write = self._writer(layout, name)

    def pack(self, value: Any) -> Integers:
        self._seen.clear()
        self._write(value, 0)
        return self.row

    def pack_all(self, values: Iterable[Any], count: int) -> Integers:
        rows = np.zeros((count, len(self.row)), np.int64)
        for at, value in enumerate(values):
            rows[at] = self.pack(value)
        return rows

    def _writer(self, layout: Layout, name: str) -> Writer:
        if isinstance(layout, Scalar):
            return self._float_writer(name) if layout.kind is float else self._int_writer(layout, name)
        if isinstance(layout, Variant):
            return self._variant_writer(layout, name)
        if isinstance(layout, Repeated):
            return self._sequence_writer(layout, name)
        if isinstance(layout, Record):
            return self._record_writer(layout, name)
        if isinstance(layout, Fixed) and layout.is_read and self._checks_constants:
            return self._constant_checker(layout)
        return lambda value, at: None

    def _float_writer(self, name: str) -> Writer:
        floats = self._floats

        def write(value: Any, at: int) -> None:
            if type(value) is not float and not is_single_number(value):
                raise Unsupported(f"{name} must be a number, not {value!r}")
            floats[at] = value

        return write

    def _int_writer(self, layout: Scalar, name: str) -> Writer:
        words, is_flag = self.row, layout.kind is bool

        def write(value: Any, at: int) -> None:
            if not is_single_number(value) or value != (bool(value) if is_flag else int(value)):
                kind = layout.kind.__name__
                raise Unsupported(f"{name} is {value!r} here, and a {kind} elsewhere; annotate it float")
            words[at] = value

        return write

    def _variant_writer(self, layout: Variant, name: str) -> Writer:
        write_number = self._writer(layout.number, name)

        def write(value: Any, at: int) -> None:
            if is_single_number(value) and layout.number.types:
                self.row[at] = A_NUMBER
                write_number(value, at + 1)
            elif value in layout.options:
                self.row[at : at + 2] = layout.options.index(value), 0
            else:
                raise Unsupported(f"{name} is {value!r} in only a few cases; name its values with an Enum")

        return write

    def _constant_checker(self, layout: Fixed) -> Writer:
        def check(value: Any, at: int) -> None:
            if not are_equal(value, layout.value):
                raise Unsupported(f"{layout.name} differs in only a few cases; make it a field of the state")

        return check

    def _sequence_writer(self, layout: Repeated, name: str) -> Writer:
        (shape, leaf), write_item = shape_of(layout), self._writer(layout.item, name)
        words, item_words = layout.words, layout.item.words
        note = self._noter(layout)
        is_deque = issubclass(layout.cls, deque)
        holds_floats = isinstance(leaf, Scalar) and leaf.kind is float

        def write(value: Any, at: int) -> None:
            if not isinstance(value, SEQUENCES) or len(value) != layout.length:
                raise Unsupported(f"{name} does not have {layout.length} items in every case; use one length")
            if (is_deque or type(value) is deque) and class_in_a_layout(value) is not layout.cls:
                raise Unsupported(f"{name} is not the same kind of deque in every case; make it so")
            note(value, at)
            if isinstance(value, np.ndarray) and value.shape == shape and isinstance(leaf, Scalar):
                if not holds_floats and value.dtype.kind == "f":
                    raise Unsupported(f"{name} holds floats here, and ints elsewhere; use one dtype")
                (self._floats if holds_floats else self.row)[at : at + words] = value.ravel()
            elif isinstance(layout.item, Scalar) and set(map(type, value)) <= layout.item.types:
                (self._floats if holds_floats else self.row)[at : at + words] = value
            else:
                for index, item in enumerate(value):
                    write_item(item, at + index * item_words)

        return write

    def _record_writer(self, layout: Record, name: str) -> Writer:
        cls, note = layout.cls, self._noter(layout)
        has_attributes = has_attributes_only(cls) and not members_of(cls, types.MemberDescriptorType)
        is_indexed = issubclass(cls, (*SEQUENCES, dict))
        fields = [
            (key, offset, self._writer(part, name if is_indexed else key))
            for key, (offset, part) in layout.fields.items()
            if part.words or (isinstance(part, Fixed) and part.is_read)
        ]
        numbers, write_numbers = self._bulk_writer(layout)
        others = [field for field in fields if field[0] not in numbers]
        keys = layout.fields.keys()

        def write(value: Any, at: int) -> None:
            is_alike = type(value) is cls or (isinstance(value, SEQUENCES) and issubclass(cls, SEQUENCES))
            parts = None if not is_alike else vars(value) if has_attributes else parts_of(value)
            if parts is None or (is_indexed and parts.keys() != keys):
                raise Unsupported(f"{name} is not of one class and length in every case; make it so")
            if parts.keys() != keys:
                parts = {key: getattr(value, key, None) for key in keys} | dict(parts)
                # Compiled code would take the class's own value for one that no sample had.
                if rare := [key for key in parts.keys() - keys if hasattr(cls, key)]:
                    raise Unsupported(f"{name} has {rare[0]!r} in only a few cases; set it in every case")
            note(value, at)
            for key, offset, write_field in others if write_numbers(parts, at) else fields:
                write_field(parts[key], at + offset)

        return write

    def _bulk_writer(self, layout: Record) -> tuple[list[Any], Callable[[Mapping[Any, Any], int], bool]]:
        """Writes a record's floats and ints in one call, and says whether it could."""
        keys, codes = [], "="
        for key, (_, part) in layout.fields.items():
            if isinstance(part, Scalar) and part.kind is not bool:
                keys.append(key)
                codes += "d" if part.kind is float else "q"
            else:
                codes += f"{8 * part.words}x"
        pack_into, row = struct.Struct(codes).pack_into, self.row.data

        def write(parts: Mapping[Any, Any], at: int) -> bool:
            try:
                pack_into(row, 8 * at, *[parts[key] for key in keys])
            except (struct.error, TypeError):
                return False
            return True

        return keys, write if keys else lambda parts, at: True

    def _noter(self, layout: Container) -> Writer:
        """Finds lists and objects that are in two places."""

        def note(value: Any, at: int) -> None:
            is_view = isinstance(value, np.ndarray) and value.base is not None
            earlier = self._seen.setdefault(id(value.base if is_view else value), [])
            for other, other_at, other_layout in earlier:
                if other is value or np.shares_memory(other, value):
                    self.shared.add((Region((other_at, other_at), other_layout), Region((at, at), layout)))
            earlier.append((value, at, layout))

        return note if is_mutable(layout.cls) else lambda value, at: None
