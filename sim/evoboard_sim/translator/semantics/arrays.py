"""Indexing and changing NumPy arrays, with NumPy's rules for what is a view and what is a copy."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import (
    Array,
    Either,
    Ref,
    class_of,
    is_constant,
    options_of,
    require_few,
)
from evoboard_sim.translator.llvm.memory import ONLY_THE_STATE_CHANGES, Place
from evoboard_sim.translator.numbers import Value, is_number, kind_of, kind_of_types, only
from evoboard_sim.translator.semantics import heap
from evoboard_sim.translator.semantics.arithmetic import as_types, to_int
from evoboard_sim.translator.semantics.elements import (
    elements_of,
    in_hand,
    made_now,
    new_array,
    numbers_at,
    require_numbers,
)
from evoboard_sim.translator.semantics.indices import checked_index


def as_view(array: Any) -> Array:
    if isinstance(array, Array):
        return array
    require_numbers(array)
    return Array(array, np.arange(array.size).reshape(array.shape), only(array.dtype.type))


def shape_of(array: Any) -> tuple[int, ...]:
    shape: tuple[int, ...] = (array.positions if isinstance(array, Array) else array).shape
    return shape


def rearranged(context: Context, array: Any, rearrange: Callable[[Any], Any]) -> Any:
    """Apply a NumPy operation that only selects or reorders elements."""
    if not isinstance(array, Array):
        result = as_python(rearrange, array)
        return result if np.may_share_memory(result, array) else made_now(context, result)
    positions = as_python(rearrange, array.positions)
    if isinstance(positions, np.ndarray) and np.may_share_memory(positions, array.positions):
        return replace(array, positions=positions)
    positions = np.asarray(positions)
    require_few(positions.size)
    numbers = numbers_at(context, array, positions.ravel().tolist())
    return (
        new_array(context, in_hand(numbers, positions.shape), array.types) if positions.ndim else numbers[0]
    )


def item(context: Context, array: Any, index: Any) -> Any:
    array, known = _resolved(context, array, index)
    if _is_mask(known):
        raise Unsupported("an array's length cannot depend on the state; use np.where")
    return rearranged(context, array, lambda each: each[known])


def _is_mask(index: tuple[Any, ...]) -> bool:
    return len(index) == 1 and isinstance(index[0], np.ndarray) and index[0].dtype == object


def _resolved(context: Context, array: Any, index: Any) -> tuple[Any, tuple[Any, ...]]:
    """The array shifted by the ints that are only known at run time, and the index with 0 in their place."""
    if isinstance(index, Ref) and index.cls is tuple:
        index = heap.with_parts(context, index, lambda parts: parts)
    parts = [_index_part(context, each) for each in (index if isinstance(index, tuple) else (index,))]
    if not any(isinstance(each, Value) for each in parts):
        if len(parts) > 1 and any(_is_mask((each,)) for each in parts):
            raise Unsupported("a mask that depends on the state must be the only index; use np.where")
        return array, tuple(parts)
    if any(each is Ellipsis or isinstance(each, np.ndarray) for each in parts):
        raise Unsupported("an index that depends on the state goes only with ints and slices")
    emit, array = context.emit, as_view(array)
    known = tuple(0 if isinstance(each, Value) else each for each in parts)
    as_python(array.positions.__getitem__, known)
    shift = array.shift
    for axis, part in enumerate(each for each in parts if each is not None):
        if isinstance(part, Value):
            stride = array.positions.strides[axis] // array.positions.itemsize
            safe = checked_index(context, part, array.positions.shape[axis])
            shift = emit.apply("+", shift, emit.apply("*", safe, stride))
    return replace(array, shift=shift), known


def _index_part(context: Context, part: Any) -> Any:
    if isinstance(part, Value) and part.kind is bool:
        raise Unsupported("to NumPy a truth value is a mask, not 0 or 1; convert it with int()")
    if isinstance(part, Either) or (isinstance(part, slice) and not is_constant(part)):
        raise Unsupported("a slice cannot depend on the state; loop over the items")
    if not issubclass(class_of(part), list | tuple | np.ndarray) or isinstance(part, np.ndarray):
        return part
    elements, types = elements_of(context, part)
    if is_constant(tuple(elements.flat)):
        return elements.astype(kind_of_types(types))
    if kind_of_types(types) is not bool:
        raise Unsupported("a list of indices cannot depend on the state; take them one by one")
    return elements


def set_item(context: Context, array: Any, index: Any, value: Any) -> None:
    if not isinstance(array, Array):
        raise Unsupported(ONLY_THE_STATE_CHANGES)
    array, known = _resolved(context, array, index)
    if _is_mask(known):
        _set_where(context, array, known[0], value)
    else:
        assign(
            context,
            replace(array, positions=np.asarray(as_python(array.positions.__getitem__, known))),
            value,
        )


def _set_where(context: Context, array: Array, mask: Any, value: Any) -> None:
    if not is_number(value) or mask.shape != array.positions.shape:
        raise Unsupported("a mask that depends on the state can only set all that it picks to one number")
    for is_picked, position in zip(mask.flat, array.positions.flat, strict=True):
        element = replace(array, positions=np.asarray(position))
        context.choose(is_picked, lambda: assign(context, element, value))  # noqa: B023


def assign(context: Context, array: Array, value: Any) -> None:
    """`array[...] = value`."""
    require_few(array.positions.size)
    _require_defined_order(array, value)
    given = in_hand([value], ()) if is_number(value) else elements_of(context, value)[0]
    order = np.zeros(array.positions.shape, int)
    as_python(order.__setitem__, ... if order.ndim else (), np.arange(given.size).reshape(given.shape))
    cast = [_cast(context, each, array) for each in given.flat]
    changes = [
        (context.emit.apply("+", array.shift, position), cast[at])
        for position, at in zip(array.positions.ravel().tolist(), order.flat, strict=True)
    ]

    def change(owner: Ref, contents: Any) -> None:
        if isinstance(contents, Place):
            heap.before_changing(context, contents)
            for position, number in changes:
                contents.element(position).store(number)
            return
        for position, number in changes:
            contents = heap.with_one_replaced(context, contents, position, number)
        heap.replace_contents(context, owner, contents)

    def change_buffer(buffer: Any) -> None:
        if not isinstance(buffer, Ref):
            raise Unsupported(ONLY_THE_STATE_CHANGES)
        heap.with_contents(context, buffer, change)

    context.each_option(array.buffer, change_buffer)


def _require_defined_order(target: Array, source: Any) -> None:
    """Copying a column onto a row that it crosses, NumPy reads some numbers that it has just written."""
    is_a_view = target.positions.base is not None
    if isinstance(source, Array) and is_a_view and target.positions.ndim == 1 and target.positions.size > 1:
        ours, theirs = target.positions.strides[0], (source.positions.strides or [0])[-1]
        if ours != theirs and ours * theirs > 0 and _holders(target.buffer) & _holders(source.buffer):
            raise Unsupported("these may overlap in one array, where NumPy's result is odd; assign a .copy()")


def _holders(buffer: Any) -> set[int]:
    found = set()
    for _, thing in options_of(buffer):
        if isinstance(thing, Place):
            found.add(id(thing.layout))
        elif isinstance(thing, Ref):
            found |= {id(thing), *_holders(thing.value)}
    return found


def _cast(context: Context, number: Any, array: Array) -> Any:
    kinds = {kind_of_types(only(each)) for each in array.types}
    if (kind_of(number) is float and int in kinds) or (bool in kinds and len(kinds) > 1):
        raise Unsupported("this array may hold ints, so NumPy would cut off the fraction; make it of floats")
    return as_types(context, number, array.types)


def converted(context: Context, thing: Any, dtype: Any = None) -> Any:
    """`np.array(thing, dtype)`."""
    elements, types = elements_of(context, thing)
    if dtype is not None:
        types = only(as_python(np.dtype, dtype).type)
        if kind_of_types(types) is int:
            elements = in_hand((_whole(context, each) for each in elements.flat), elements.shape)
    return new_array(context, elements, types)


def _whole(context: Context, number: Any) -> Any:
    return to_int(context, number) if isinstance(number, Value) else number
