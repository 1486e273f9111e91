"""Lists and tuples, whether they are local, constant or in the state."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Raised, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import (
    Copy,
    Either,
    Option,
    Ref,
    Unchanged,
    class_of,
    is_constant,
    require_few,
)
from evoboard_sim.translator.llvm.memory import ONLY_THE_STATE_CHANGES, Place
from evoboard_sim.translator.numbers import Value
from evoboard_sim.translator.semantics import arrays, heap, storing
from evoboard_sim.translator.semantics.indices import checked_index
from evoboard_sim.translator.state.layout import Record, Repeated


def is_sequence(thing: Any) -> bool:
    return issubclass(class_of(thing), list | tuple | deque) or class_of(thing) is Sequence


def new_list(items: Sequence[Any]) -> Ref:
    require_few(len(items))
    return Ref(list, tuple(items))


def spread_over(places: int, star: int | None, items: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """An item for each place, and a list of the spare ones at `star`. None if they do not fit."""
    spare = len(items) - places
    if star is None:
        return None if spare else items
    end = star + spare + 1
    return None if spare < -1 else (*items[:star], new_list(items[star:end]), *items[end:])


def with_items(context: Context, sequence: Any, action: Callable[[tuple[Any, ...]], Any]) -> Any:
    if isinstance(sequence, Ref):
        return heap.with_parts(context, sequence, action)
    return action(tuple(sequence))


def length(context: Context, thing: Any) -> Any:
    """Of a list, tuple, dictionary or array."""
    if isinstance(thing, Ref):
        return heap.with_contents(context, thing, lambda _, contents: len(heap.keys_in(contents)))
    return arrays.shape_of(thing)[0] if class_of(thing) is np.ndarray else as_python(len, thing)


def item(context: Context, sequence: Any, index: Any) -> Any:
    if isinstance(index, slice):
        return _sliced(context, sequence, index)
    if isinstance(sequence, Ref):
        return heap.with_contents(context, sequence, lambda _, contents: _item_in(context, contents, index))
    if isinstance(index, Value) and is_constant(sequence) and len(sequence):
        table = context.table(sequence)
        if isinstance(table.layout, Repeated):
            return _item_in(context, table, index)
    return _item_in(context, sequence, index)


def _item_in(context: Context, contents: Any, index: Any) -> Any:
    index = checked_index(context, index, len(heap.keys_in(contents)))
    if isinstance(contents, Place):
        return _at_each_place(context, contents, index, lambda part: heap.read(context, part))
    return heap.pick(context, contents, index)


def _at_each_place(context: Context, container: Place, index: Any, action: Callable[[Place], Any]) -> Any:
    """Items that are not alike have no common address, so each gets its own code."""
    if isinstance(index, Value) and isinstance(container.layout, Record):
        options = (Option(context.emit.apply("==", index, at), at) for at in container.layout.fields)
        return context.each_option(Either(tuple(options)), lambda at: action(container.part(at)))
    return action(container.part(index))


def require_sliceable(sequence: Any, index: slice) -> None:
    if issubclass(class_of(sequence), deque):
        raise Raised("TypeError: a deque cannot be sliced; make it a list")
    if not is_constant(index):
        raise Unsupported("a slice cannot depend on the state; loop over the items")


def _sliced(context: Context, sequence: Any, index: slice) -> Any:
    require_sliceable(sequence, index)
    cls = class_of(sequence)

    def of(_: Ref | None, contents: Any) -> Any:
        places = as_python(range(len(heap.keys_in(contents))).__getitem__, index)
        require_few(len(places))
        items = tuple(_item_in(context, contents, at) for at in places)
        if cls is not Sequence:
            return items if issubclass(cls, tuple) else new_list(items)
        # An array's slice would follow later changes, and a list's would not.
        copy = Ref(Sequence, items)
        storing.note_copies(
            context, copy, [Copy(None, contents.region if isinstance(contents, Place) else None)]
        )
        return copy

    return heap.with_contents(context, sequence, of) if isinstance(sequence, Ref) else of(None, sequence)


def _require_changeable(sequence: Any) -> None:
    if issubclass(class_of(sequence), tuple):
        raise Raised("TypeError: a tuple cannot be changed")
    if not isinstance(sequence, Ref):
        raise Unsupported(ONLY_THE_STATE_CHANGES)


def set_item(context: Context, sequence: Any, index: Any, value: Any) -> None:
    def change(owner: Ref, contents: Any) -> None:
        at = checked_index(context, index, len(heap.keys_in(contents)))
        if isinstance(contents, Place):
            _at_each_place(context, contents, at, lambda part: storing.store(context, contents, part, value))
        else:
            heap.replace_contents(context, owner, heap.with_one_replaced(context, contents, at, value))

    _require_changeable(sequence)
    if not isinstance(value, Unchanged):
        heap.with_contents(context, sequence, change)


def edit(context: Context, sequence: Any, method: Callable[..., Any], *args: Any) -> Any:
    """Apply one of `list`'s own methods, which must only move items about."""

    def change(owner: Ref, contents: Any) -> Any:
        before = heap.parts_in(context, contents)
        after = list(before)
        result = as_python(method, after, *args)
        if not isinstance(contents, Place):
            heap.replace_contents(context, owner, tuple(after))
            storing.put_back(context, owner)
        elif len(after) != len(before):
            storing.lift_out(context, contents, after)
        else:
            for at, (old, new) in enumerate(zip(before, after, strict=True)):
                if new is not old:
                    storing.store(context, contents, contents.part(at), new)
        return result

    _require_changeable(sequence)
    return heap.with_contents(context, sequence, change)
