"""Walking over things: in `for`, in comprehensions and in functions such as `sum`."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Raised, Unsupported
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.loops import repeat
from evoboard_sim.translator.flow.things import (
    MAX_ITEMS,
    Array,
    Cell,
    Either,
    Ref,
    Transient,
    class_of,
    is_constant,
    require_few,
    usable,
)
from evoboard_sim.translator.llvm.memory import Place
from evoboard_sim.translator.numbers import Value, bounds_of, is_number
from evoboard_sim.translator.semantics import arrays, heap, sequences

Body = Callable[[Any], None]
HasStopped = Callable[[], Any]


def never() -> bool:
    return False


class Iterator(Transient):
    """Python's can be used up, which compiled code does not follow."""

    is_used = False

    def use(self) -> None:
        if self.is_used:
            raise Unsupported("this iterator may have been used up; make it a list")
        self.is_used = True


@dataclass
class Series(Iterator):
    """Anything that has a length, and an item at each index."""

    length: Callable[[], Any]
    item: Callable[[Any], Any]
    is_in_hand: bool
    """Whether the items are separate pieces of code, which a real loop could not index well."""
    is_reusable: bool = True


@dataclass
class Generator(Iterator):
    walk: Callable[[Body, HasStopped], None]


def series_of(context: Context, thing: Any) -> Series:
    if isinstance(usable(thing), Series):
        if not thing.is_reusable:
            thing.use()
        return Series(thing.length, thing.item, thing.is_in_hand)
    if isinstance(thing, Generator):
        return series_of(context, collect(context, thing))
    if isinstance(thing, range):
        emit = context.emit
        return Series(
            thing.__len__, lambda at: emit.apply("+", emit.apply("*", at, thing.step), thing.start), False
        )
    return Series(
        lambda: context.each_option(thing, lambda each: _length(context, each)),
        lambda at: context.each_option(thing, lambda each: _item(context, each, at)),
        _is_in_hand(thing),
    )


def _is_in_hand(thing: Any) -> bool:
    ref = thing.buffer if isinstance(thing, Array) else thing
    return not (isinstance(ref, Ref) and isinstance(ref.value, Place) and ref.cls is not dict)


def _length(context: Context, thing: Any) -> Any:
    if not issubclass(class_of(thing), dict | np.ndarray | range | str) and not sequences.is_sequence(thing):
        if thing is None or is_number(thing):
            raise Raised(f"TypeError: {'None' if thing is None else 'a number'} has no items")
        raise Unsupported("loops walk a range, tuple, list, dictionary or array")
    return sequences.length(context, thing)


def _item(context: Context, thing: Any, index: Any) -> Any:
    if class_of(thing) is np.ndarray:
        return arrays.item(context, thing, index)
    if isinstance(thing, Ref) and thing.cls is dict:
        thing = heap.with_contents(context, thing, lambda _, contents: tuple(heap.keys_in(contents)))
    elif isinstance(thing, dict | range | str):
        thing = tuple(thing)
    return context.each_option(thing, lambda each: sequences.item(context, each, index))


def walk(
    context: Context, thing: Any, body: Body, has_stopped: HasStopped = never, unroll_up_to: int = MAX_ITEMS
) -> None:
    """`body(item)` for each item, until `has_stopped()`."""
    if isinstance(thing, Generator):
        thing.use()
        thing.walk(body, has_stopped)
        return
    emit, series = context.emit, series_of(context, thing)
    length = series.length()

    def goes_on(index: Any) -> Any:
        return emit.all(emit.apply("<", index, length), emit.negation(has_stopped()))

    def turn(index: Any) -> None:
        body(series.item(index))

    most = bounds_of(length)[1]
    if most <= (MAX_ITEMS if series.is_in_hand else unroll_up_to) and not _is_long_and_unknown(
        series, length
    ):
        for index in range(most):
            context.choose(goes_on(index), functools.partial(turn, index))
    else:
        repeat(context, goes_on, turn)
    if series.is_in_hand and not is_constant(thing) and bounds_of(series.length()) != bounds_of(length):
        raise Unsupported("this list changes its length while a loop walks it; walk a copy")


def _is_long_and_unknown(series: Series, length: Any) -> bool:
    return not series.is_in_hand and isinstance(length, Value) and length.bounds[1] > 4


def collect(context: Context, thing: Any) -> Any:
    """The items as a tuple, or `Either` of several if their number depends on the state."""
    if type(thing) is tuple:
        return thing
    if not isinstance(thing, Generator):
        thing = series_of(context, thing)
        if not isinstance(length := thing.length(), Value):
            require_few(length)
            return tuple(thing.item(index) for index in range(length))
    found = Cell(())

    def add(item: Any) -> None:
        context.set(found, context.each_option(found.value, lambda so_far: (*so_far, item)))

    walk(context, thing, add)
    return usable(found.value)


def with_collected(context: Context, thing: Any, action: Callable[[tuple[Any, ...]], Any]) -> Any:
    return context.each_option(collect(context, thing), action)


def items(context: Context, thing: Any) -> tuple[Any, ...]:
    """For a use that needs to know how many there are."""
    found = collect(context, thing)
    if isinstance(found, Either):
        raise Unsupported("the number of items here cannot depend on the state")
    assert isinstance(found, tuple)
    return found
