"""How a state or a constant table is laid out as 64-bit words."""

import dataclasses
import typing
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard_sim.evaluator import Integers
from evoboard_sim.native.emitter import KINDS, Kind, Unsupported, is_number, kind_of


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


def pack(value: Any, layout: Layout, words: Integers, at: int = 0) -> None:
    if isinstance(layout, Scalar):
        if layout.kind is float:
            words.view(np.float64)[at] = value
        elif value == int(value):
            words[at] = value
        else:
            raise Unsupported(f"{value} is in a field annotated {layout.kind.__name__}; annotate it float")
    elif isinstance(layout, Record):
        for name, (offset, field) in layout.fields.items():
            pack(getattr(value, name), field, words, at + offset)
    elif len(value) != layout.length:
        raise Unsupported(f"a list has {len(value)} items here and {layout.length} elsewhere; use one length")
    elif isinstance(value, np.ndarray) and isinstance(layout.item, Scalar):
        (words.view(np.float64) if layout.item.kind is float else words)[at : at + len(value)] = value
    else:
        for index, item in enumerate(value):
            pack(item, layout.item, words, at + index * layout.item.words)


def dtype_of(layout: Layout) -> np.dtype[Any]:
    """The NumPy record that reads packed words back by name."""
    if isinstance(layout, Record):
        return np.dtype([(name, dtype_of(field)) for name, (_, field) in layout.fields.items()])
    if isinstance(layout, Repeated):
        return np.dtype((dtype_of(layout.item), (layout.length,)))
    return np.dtype(np.float64 if layout.kind is float else np.int64)
