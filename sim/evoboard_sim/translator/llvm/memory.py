"""Reading and writing laid-out words from compiled code."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir

from evoboard_sim.evaluator import Integers
from evoboard_sim.translator.faults import Unsupported
from evoboard_sim.translator.llvm.emitter import DOUBLE, INT32, INT64, Emitter
from evoboard_sim.translator.numbers import Bounds, Kind, Value, bounds_of
from evoboard_sim.translator.state.layout import (
    Container,
    Layout,
    Region,
    Repeated,
    Scalar,
    layouts_in,
    part_of,
    shape_of,
)
from evoboard_sim.translator.state.packing import Packer
from evoboard_sim.translator.state.sampling import layout_of

ONLY_THE_STATE_CHANGES = "parameters and tables are constant; make this a field of the state, or copy it"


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
            raise Unsupported(ONLY_THE_STATE_CHANGES)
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


@dataclass(eq=False, slots=True)
class Place:
    """Where a number, a list or an object lies in memory."""

    memory: Memory
    layout: Layout
    offset: Any = 0
    starts: Bounds = (0, 0)
    """The bounds of the offset."""

    @property
    def region(self) -> Region:
        return Region(self.starts, self.layout)

    def moved(self, words: Any, layout: Layout) -> "Place":
        low, high = bounds_of(words)
        offset = self.memory.emit.apply("+", self.offset, words)
        return Place(self.memory, layout, offset, (self.starts[0] + low, self.starts[1] + high))

    def part(self, key: Any) -> "Place":
        """A field, or an item by an index that is known to be in range."""
        assert isinstance(self.layout, Container)
        if isinstance(key, Value) and isinstance(self.layout, Repeated):
            return self.moved(self.memory.emit.apply("*", key, self.layout.item.words), self.layout.item)
        return self.moved(*part_of(self.layout, key))

    def element(self, position: Any) -> "Place":
        """A number in nested sequences, counted through all of them."""
        return self.moved(position, shape_of(self.layout)[1])

    def store(self, number: Any) -> None:
        assert isinstance(self.layout, Scalar)
        self.memory.store(self.offset, self.layout.kind, number)

    def load(self) -> Value:
        assert isinstance(self.layout, Scalar)
        self.layout.is_read = True
        number = self.memory.load(self.offset, self.layout.kind)
        return Value(number.kind, number.llvm, self.layout.types, self.layout.bounds)


class ConstantPool:
    """The constant sequences that compiled code indexes at run time, end to end."""

    def __init__(self) -> None:
        self.words: Integers = np.zeros(0, np.int64)
        self._known: dict[int, tuple[object, Layout, int]] = {}

    def place(self, table: object, memory: Memory) -> Place:
        if id(table) not in self._known:
            layout = layout_of([table], "a table")
            words = Packer(layout, "a table").pack(table)
            scalars = [each for each in layouts_in(layout) if isinstance(each, Scalar)]
            if words.size and all(each.kind is int for each in scalars):
                for each in scalars:
                    each.bounds = (int(words.min()), int(words.max()))
            self._known[id(table)] = (table, layout, len(self.words))
            self.words = np.concatenate([self.words, words])
        _, layout, offset = self._known[id(table)]
        return Place(memory, layout, offset, (offset, offset))
