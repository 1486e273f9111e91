"""`thing[index]`, for anything that has items."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Raised, Severity, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import (
    Either,
    Option,
    Ref,
    class_of,
    is_constant,
    require_few,
    unwrapped,
)
from evoboard_sim.translator.llvm.memory import ONLY_THE_STATE_CHANGES, Place
from evoboard_sim.translator.numbers import is_number
from evoboard_sim.translator.semantics import arrays, heap, iteration, objects, operators, sequences


def item(context: Context, owner: Any, index: Any) -> Any:
    def of(each: Any, key: Any) -> Any:
        if method := objects.own_method(each, "__getitem__"):
            return context.call(method, key)
        if each is np.r_ or each is np.c_:
            return _joined(context, each, key if isinstance(key, tuple) else (key,))
        if class_of(each) is np.ndarray:
            return arrays.item(context, each, key)
        if class_of(each) is Sequence and isinstance(key, tuple) and all(map(is_number, key)):
            return item(context, item(context, each, key[0]), key[1:] if len(key) > 2 else key[1])
        if sequences.is_sequence(each):
            return sequences.item(context, each, key)
        if issubclass(class_of(each), Mapping) and not is_constant((each, key)):
            return entry(context, each, key, _key_error)
        if is_constant((each, key)):
            return as_python(each.__getitem__ if hasattr(each, "__getitem__") else _no_items, key)
        if each is None or is_number(each):
            _no_items()
        raise Unsupported("this cannot be indexed here; make it a list")

    return context.each_combination((owner, index), of)


def _joined(context: Context, joiner: Any, parts: tuple[Any, ...]) -> Any:
    if any(isinstance(each, slice | str) for each in parts):
        raise Unsupported("np.r_ and np.c_ are compiled for numbers and arrays; use np.arange for a range")
    if joiner is np.c_:
        return context.call(np.column_stack, parts)
    return context.call(np.concatenate, tuple(context.call(np.atleast_1d, each) for each in parts))


def _no_items(*_: Any) -> None:
    raise Raised("TypeError: this has no items to index")


def _key_error() -> None:
    raise Raised("KeyError: the dictionary has no such key", Severity.MISTAKE)


def entry(context: Context, mapping: Any, key: Any, if_missing: Callable[[], Any]) -> Any:
    def look_in(_: Ref | None, contents: Any) -> Any:
        def value_at(found: Any) -> Any:
            if found is objects.MISSING:
                return if_missing()
            return (
                heap.read(context, contents.part(found)) if isinstance(contents, Place) else contents[found]
            )

        return context.each_option(_matching_key(context, heap.keys_in(contents), key), value_at)

    return (
        heap.with_contents(context, mapping, look_in) if isinstance(mapping, Ref) else look_in(None, mapping)
    )


def _matching_key(context: Context, keys: Sequence[Any], key: Any) -> Any:
    if is_constant(key):
        return key if key in keys else objects.MISSING
    require_few(4 * len(keys))
    options = [Option(operators.are_equal(context, key, each), each) for each in keys]
    is_missing = context.emit.negation(context.emit.any(*(option.holds for option in options)))
    return Either((*options, Option(is_missing, objects.MISSING)))


def set_item(context: Context, owner: Any, index: Any, value: Any) -> None:
    def on(each: Any, key: Any) -> None:
        cls = class_of(each)
        if method := objects.own_method(each, "__setitem__"):
            context.call(method, key, unwrapped(value))
        elif cls is np.ndarray:
            context.each_option(unwrapped(value), lambda given: arrays.set_item(context, each, key, given))
        elif cls is Sequence and isinstance(key, tuple) and all(map(is_number, key)):
            set_item(context, item(context, each, key[0]), key[1:] if len(key) > 2 else key[1], value)
        elif sequences.is_sequence(each) and isinstance(key, slice):
            _set_slice(context, each, key, unwrapped(value))
        elif sequences.is_sequence(each):
            sequences.set_item(context, each, key, value)
        elif isinstance(each, Ref) and cls is dict:
            if not is_constant(key):
                raise Unsupported("the key that is assigned to cannot depend on the state; use a list")
            objects.set_field(context, each, key, value)
        elif each is None or is_number(each):
            _no_items()
        else:
            raise Unsupported(ONLY_THE_STATE_CHANGES)

    context.each_combination((owner, index), on)


def _set_slice(context: Context, sequence: Any, index: slice, value: Any) -> None:
    sequences.require_sliceable(sequence, index)
    iteration.with_collected(
        context, value, lambda items: sequences.edit(context, sequence, list.__setitem__, index, items)
    )
