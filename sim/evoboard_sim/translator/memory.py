"""Reading and writing laid-out data from compiled code."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir

from evoboard_sim.evaluator import Integers
from evoboard_sim.translator.emitter import (
    DOUBLE,
    INT32,
    INT64,
    KINDS,
    Emitter,
    Kind,
    Unsupported,
    Value,
    kind_of,
)
from evoboard_sim.translator.layout import Layout, Record, Repeated, Scalar, layout_of, pack


@dataclass(eq=False)
class Memory:
    """Word w of lane l is at w * stride + l. Without a stride, all lanes share read-only words."""

    emit: Emitter
    base: Any
    stride: int | None
    int_type: Any = INT64

    def load(self, offset: Any, kind: Kind) -> Value:
        emit, builder = self.emit, self.emit.builder
        element = DOUBLE if kind is float else self.int_type
        if self._is_contiguous(offset):
            loaded = builder.load(self._address(offset, 0, element), typ=emit.lanes_of(element), align=4)
        else:
            loaded = ir.Constant(emit.lanes_of(element), ir.Undefined)
            for lane in range(emit.width):
                word = builder.load(self._address(offset, lane, element), typ=element)
                loaded = builder.insert_element(loaded, word, INT32(lane))
        if kind is float:
            return Value(float, loaded)
        return emit.convert(Value(int, builder.sext(loaded, emit.llvm_type(int))), kind)

    def store(self, offset: Any, kind: Kind, number: Any) -> None:
        emit, builder = self.emit, self.emit.builder
        if self.stride is None:
            raise Unsupported("parameters and tables are constant; keep what changes in the state")
        if KINDS.index(kind_of(number)) > KINDS.index(kind):
            given = kind_of(number).__name__
            raise Unsupported(
                f"this field holds {kind.__name__}s, not {given}s; annotate it {given}, or convert"
            )
        if isinstance(emit.mask, Value):
            number = emit.select(emit.mask, number, self.load(offset, kind))
        element = DOUBLE if kind is float else self.int_type
        stored = emit.llvm(number, float if kind is float else int)
        if element == INT32:
            stored = builder.trunc(stored, emit.lanes_of(INT32))
        if self._is_contiguous(offset):
            builder.store(stored, self._address(offset, 0, element), align=4)
        else:
            for lane in range(emit.width):
                builder.store(
                    builder.extract_element(stored, INT32(lane)), self._address(offset, lane, element)
                )

    def _is_contiguous(self, offset: Any) -> bool:
        return self.emit.width == 1 or (self.stride is not None and not isinstance(offset, Value))

    def _address(self, offset: Any, lane: int, element: Any) -> Any:
        builder = self.emit.builder
        word = self.emit.llvm(offset, int)
        if self.emit.width > 1:
            word = builder.extract_element(word, INT32(lane))
        if self.stride is not None:
            word = builder.add(builder.mul(word, INT64(self.stride)), INT64(lane))
        return builder.gep(self.base, [word], inbounds=True, source_etype=element)


@dataclass(eq=False)
class Place:
    """A dataclass, list or number in memory."""

    memory: Memory
    layout: Layout
    offset: Any = 0

    def field(self, name: str) -> "Place":
        if not isinstance(self.layout, Record) or name not in self.layout.fields:
            raise Unsupported(f"there is no field {name!r}; lists have a fixed length and no methods here")
        offset, layout = self.layout.fields[name]
        return Place(self.memory, layout, self.memory.emit.apply("+", self.offset, offset))

    def item(self, index: Any) -> "Place":
        emit = self.memory.emit
        index = checked_index(emit, index, len(self))
        assert isinstance(self.layout, Repeated)
        offset = emit.apply("+", self.offset, emit.apply("*", index, self.layout.item.words))
        return Place(self.memory, self.layout.item, offset)

    def __len__(self) -> int:
        if not isinstance(self.layout, Repeated):
            raise Unsupported("this is not a list or an array")
        return self.layout.length

    def read(self) -> Any:
        """A number's value. Dataclasses and lists stay references, as in Python."""
        return self.memory.load(self.offset, self.layout.kind) if isinstance(self.layout, Scalar) else self

    def write(self, value: Any) -> None:
        if isinstance(self.layout, Scalar):
            self.memory.store(self.offset, self.layout.kind, value)
        elif isinstance(value, tuple) and len(value) == len(self):
            for index, item in enumerate(value):
                self.item(index).write(item)
        else:
            raise Unsupported("assign the fields or items one by one, or a new list of the same length")


def checked_index(emit: Emitter, index: Any, length: int) -> Any:
    """An index from 0 that is safe to use. A bad one is reported where Python would raise IndexError."""
    if kind_of(index) is float:
        raise Unsupported("an index must be an int; convert it with int()")

    def wrapped() -> Any:
        from_start = emit.select(emit.apply("<", index, 0), emit.apply("+", index, length), index)
        outside = emit.apply("|", emit.apply("<", from_start, 0), emit.apply(">=", from_start, length))
        emit.on_fault(outside, f"index out of range for {length} items")
        return emit.select(outside, 0, from_start)

    if emit.width > 1 or not isinstance(index, Value):
        return wrapped()
    builder, given, usual = emit.builder, emit.llvm(index, int), emit.builder.block
    with emit.rarely(Value(bool, builder.icmp_unsigned(">=", given, INT64(length)))):
        mended, rare = emit.llvm(wrapped(), int), builder.block
    safe = builder.phi(INT64)
    safe.add_incoming(given, usual)
    safe.add_incoming(mended, rare)
    return Value(int, safe)


class Tables:
    """The constant sequences that compiled code indexes at run time, end to end."""

    def __init__(self) -> None:
        self.words: Integers = np.zeros(0, np.int64)
        self._known: dict[int, tuple[object, Layout, int]] = {}

    def place(self, table: object, memory: Memory) -> Place:
        if id(table) not in self._known:
            layout = layout_of(table, name="a table")
            self._known[id(table)] = (table, layout, len(self.words))
            words = np.zeros(layout.words, np.int64)
            pack([table], layout, words)
            self.words = np.concatenate([self.words, words])
        return Place(memory, *self._known[id(table)][1:])
