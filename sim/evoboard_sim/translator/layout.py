"""How a state or a constant table is laid out as 64-bit words."""

import dataclasses
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard_sim.evaluator import Integers
from evoboard_sim.translator.emitter import KINDS, Kind, Unsupported, is_number, kind_of


@dataclass(frozen=True)
class Scalar:
    kind: Kind
    words: int = 1


@dataclass(frozen=True)
class Repeated:
    item: "Layout"
    length: int

    @property
    def words(self) -> int:
        return self.item.words * self.length


@dataclass(frozen=True)
class Record:
    cls: type
    fields: dict[str, tuple[int, "Layout"]]
    """Each field's offset and layout."""
    words: int


Layout = Scalar | Repeated | Record


def layout_of(sample: Any, annotation: Any = None, name: str = "the state") -> Layout:
    """Lengths come from the sample. An annotation decides between int and float where there is one."""
    if is_number(sample):
        return Scalar(annotation if annotation in KINDS else kind_of(sample))
    if dataclasses.is_dataclass(sample):
        hints = typing.get_type_hints(type(sample))
        fields, words = {}, 0
        for field in dataclasses.fields(sample):
            layout = layout_of(getattr(sample, field.name), hints[field.name], field.name)
            fields[field.name] = (words, layout)
            words += layout.words
        return Record(type(sample), fields, words)
    if isinstance(sample, list | tuple | np.ndarray) and len(sample):
        hints_of_items = typing.get_args(annotation) if not isinstance(sample, np.ndarray) else ()
        hint = float if float in hints_of_items else next(iter(hints_of_items), None)
        if hint is None and not isinstance(sample, np.ndarray) and not dataclasses.is_dataclass(sample[0]):
            return layout_of(np.array(sample), None, name)
        return Repeated(layout_of(sample[0], hint, name), len(sample))
    raise Unsupported(f"{name} must be a number, a dataclass, or a list or array of them that is not empty")


def pack(values: Iterable[Any], layout: Layout, rows: Integers) -> None:
    """Fill a row of words from each value."""
    write, size = _writer(layout, rows.reshape(-1)), layout.words
    for row, value in enumerate(values):
        write(value, row * size)


def _writer(layout: Layout, words: Integers) -> Callable[[Any, int], None]:
    """A function that puts a value at a word. This way the layout is examined once, not for each case."""
    floats = words.view(np.float64)

    def write_float(value: Any, at: int) -> None:
        floats[at] = value

    def write_int(value: Any, at: int) -> None:
        if value != int(value):
            raise Unsupported(f"{value} is in a field annotated int or bool; annotate it float")
        words[at] = value

    if isinstance(layout, Scalar):
        return write_float if layout.kind is float else write_int
    if isinstance(layout, Record):
        fields = [(name, offset, _writer(field, words)) for name, (offset, field) in layout.fields.items()]

        def write_record(value: Any, at: int) -> None:
            for name, offset, write_field in fields:
                write_field(getattr(value, name), at + offset)

        return write_record
    item, length, write_item = layout.item, layout.length, _writer(layout.item, words)

    def write_list(value: Any, at: int) -> None:
        if len(value) != length:
            raise Unsupported(f"a list has {len(value)} items here and {length} elsewhere; use one length")
        if isinstance(item, Scalar) and (item.kind is float or isinstance(value, np.ndarray)):
            (floats if item.kind is float else words)[at : at + length] = value
        else:
            for place, each in zip(range(at, at + length * item.words, item.words), value, strict=True):
                write_item(each, place)

    return write_list


def dtype_of(layout: Layout) -> np.dtype[Any]:
    """The NumPy record that reads packed words back by name."""
    if isinstance(layout, Record):
        return np.dtype([(name, dtype_of(field)) for name, (_, field) in layout.fields.items()])
    if isinstance(layout, Repeated):
        return np.dtype((dtype_of(layout.item), (layout.length,)))
    return np.dtype(np.float64 if layout.kind is float else np.int64)
