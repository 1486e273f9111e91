"""Python's built-in functions and methods. To offer another, add a row to the table at the end."""

import copy
import dataclasses
import functools
import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from evoboard_sim.translator import maths
from evoboard_sim.translator.faults import NeverCompiled, Raised, Severity, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import Array, Cell, Fields, Ref, class_of, is_constant
from evoboard_sim.translator.numbers import Value, is_number, is_numpy, kind_of, only, typed, types_of
from evoboard_sim.translator.semantics import (
    arithmetic,
    arrays,
    heap,
    iteration,
    objects,
    operators,
    sequences,
    subscripts,
)
from evoboard_sim.translator.semantics.iteration import Generator, Series
from evoboard_sim.translator.semantics.objects import MISSING
from evoboard_sim.translator.state.inspection import parts_of
from evoboard_sim.translator.state.layout import FullDeque


def _range(context: Context, *bounds: Any) -> Any:
    if is_constant(bounds):
        return as_python(range, *bounds)
    if kind_of(*bounds) is float:
        raise Raised("TypeError: range() needs ints; convert with int()")
    emit = context.emit
    start, stop, stride = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    context.fault(emit.apply("==", stride, 0), "ValueError: range() has a step of 0", Severity.MISTAKE)
    count = emit.apply("-", 0, emit.apply("//", emit.apply("-", start, stop), stride))
    length = emit.select(emit.apply(">", count, 0), count, 0)
    return Series(lambda: length, lambda at: emit.apply("+", start, emit.apply("*", at, stride)), False)


def _zip(context: Context, *things: Any, strict: bool = False) -> Series:
    emit, parts = context.emit, [iteration.series_of(context, each) for each in things]

    def length() -> Any:
        lengths = [each.length() for each in parts]
        if strict:
            differ = emit.any(*(emit.apply("!=", lengths[0], each) for each in lengths[1:]))
            context.fault(differ, "ValueError: zip() is given unequal lengths", Severity.MISTAKE)
        return functools.reduce(lambda a, b: emit.select(emit.apply("<", b, a), b, a), lengths)

    is_in_hand = any(each.is_in_hand for each in parts)
    return Series(length, lambda at: tuple(each.item(at) for each in parts), is_in_hand, False)


def _enumerate(context: Context, iterable: Any, start: Any = 0) -> Series:
    walked = iteration.series_of(context, iterable)
    return Series(
        walked.length,
        lambda at: (context.emit.apply("+", at, start), walked.item(at)),
        walked.is_in_hand,
        False,
    )


def _reversed(context: Context, thing: Any) -> Series:
    emit, walked = context.emit, iteration.series_of(context, thing)
    length = walked.length()
    last = emit.apply("-", length, 1)
    return Series(lambda: length, lambda at: walked.item(emit.apply("-", last, at)), walked.is_in_hand, False)


def _map(context: Context, function: Any, *things: Any) -> Generator:
    def walk(body: iteration.Body, has_stopped: iteration.HasStopped) -> None:
        iteration.walk(
            context, _zip(context, *things), lambda args: body(context.call(function, *args)), has_stopped
        )

    return Generator(walk)


def _len(context: Context, thing: Any) -> Any:
    if method := objects.own_method(thing, "__len__"):
        return context.call(method)
    if isinstance(thing, iteration.Iterator) and not (isinstance(thing, Series) and thing.is_reusable):
        raise Raised("TypeError: an iterator has no len()")
    return as_python(len, thing) if is_constant(thing) else iteration.series_of(context, thing).length()


def _fold(symbol: str, context: Context, thing: Any, start: Any = MISSING) -> Any:
    total = Cell(int(symbol == "*") if start is MISSING else start)
    iteration.walk(
        context, thing, lambda item: context.set(total, operators.binary(context, symbol, total.value, item))
    )
    return total.value


def _any(context: Context, thing: Any, truth: Callable[[Context, Any], Any] = operators.truth) -> Any:
    found = Cell(False)

    def test(item: Any) -> None:
        holds = truth(context, item)
        context.set(found, context.emit.any(found.value, holds))

    iteration.walk(
        context, thing, test, (lambda: found.value) if isinstance(thing, Generator) else iteration.never
    )
    return found.value


def _all(context: Context, thing: Any) -> Any:
    return context.emit.negation(_any(context, thing, operators.negation))


def _next(context: Context, iterator: Any, default: Any = MISSING) -> Any:
    if not isinstance(iterator, Generator):
        raise Unsupported("next() is compiled for a generator expression; index a list instead")
    found, first = Cell(False), Cell(default)

    def take(item: Any) -> None:
        context.set(first, item)
        context.set(found, True)

    def result(item: Any) -> Any:
        if item is MISSING:
            raise Raised("StopIteration: next() finds no item", Severity.MISTAKE)
        return item

    iteration.walk(context, iterator, take, lambda: found.value)
    return context.each_option(first.value, result)


def _print(context: Context, *_: Any, **__: Any) -> None:
    raise NeverCompiled(
        "print() is not compiled; keep the number in the state, or call this method from Python"
    )


def _extreme(symbol: str, context: Context, *things: Any, key: Any = None, default: Any = MISSING) -> Any:
    best = Cell(None)

    def better(held: Any, rival: tuple[Any, Any]) -> Any:
        if held is None:
            return rival
        wins = operators.truth(context, operators.binary(context, symbol, rival[0], held[0]))
        if key is None and is_number(rival[0]) and is_number(held[0]):
            return (context.emit.select(wins, rival[0], held[0]),) * 2
        return context.choose(wins, lambda: rival, lambda: held)

    def consider(item: Any) -> None:
        rival = (item if key is None else context.call(key, item), item)
        context.set(best, context.each_option(best.value, lambda held: better(held, rival)))

    def result(held: Any) -> Any:
        if held is None and default is MISSING:
            raise Raised("ValueError: min() or max() is given no items", Severity.MISTAKE)
        return default if held is None else held[1]

    iteration.walk(context, things[0] if len(things) == 1 else things, consider)
    return context.each_option(best.value, result)


def _sorted(context: Context, thing: Any, *, key: Any = None, reverse: bool = False) -> Any:
    """By swapping neighbours, which keeps equal items in order."""

    def swap_if_needed(a: Any, b: Any) -> Any:
        is_reversed = operators.truth(context, operators.binary(context, ">" if reverse else "<", b[0], a[0]))
        return context.choose(is_reversed, lambda: (b, a), lambda: (a, b))

    def sort(items: tuple[Any, ...]) -> Ref:
        if len(items) > 16:
            raise Unsupported("sorted() is compiled for up to 16 items")
        pairs = [(each if key is None else context.call(key, each), each) for each in items]
        for end in range(len(pairs) - 1, 0, -1):
            for at in range(end):
                pairs[at : at + 2] = swap_if_needed(*pairs[at : at + 2])
        return sequences.new_list([item for _, item in pairs])

    return iteration.with_collected(context, thing, sort)


def _int(function: Callable[[Any], int], rounding: str, context: Context, number: Any = 0) -> Any:
    if is_constant(number):
        return as_python(function, number)
    return arithmetic.to_int(context, number, rounding)


def _float(context: Context, number: Any = 0.0) -> Any:
    if is_constant(number):
        return as_python(float, number)
    return typed(context.emit.convert(number, float), only(float))


def _round(context: Context, number: Any, ndigits: Any = None) -> Any:
    if ndigits is None or is_constant((number, ndigits)):
        return _int(round, "rint", context, number) if ndigits is None else as_python(round, number, ndigits)
    if not is_constant(ndigits) or not 0 <= ndigits <= 15:
        raise Unsupported("round() is compiled for a constant 0 to 15 digits")
    if kind_of(number) is not float:
        return number
    if is_numpy(types_of(number)):
        return context.call(np.round, number, ndigits)
    return typed(context.call(maths.rounded, number, 10.0**ndigits), types_of(number))


def _bit_count(context: Context, number: Any) -> Any:
    if not isinstance(number, Value):
        return number.bit_count()
    count = context.emit.intrinsic("ctpop", operators.unary(context, abs, number), kind=int)
    return Value(int, count.llvm, bounds=(0, 64))


def _isinstance(context: Context, thing: Any, classes: Any) -> bool:
    candidates = types_of(thing) if is_number(thing) else [class_of(thing)]
    answers = {as_python(issubclass, each, classes) for each in candidates}
    context.findings.relies_on_types |= isinstance(thing, Value)
    is_known = is_constant(thing) or isinstance(thing, Value | Ref | Array | tuple)
    if len(answers) > 1 or not is_known or class_of(thing).__name__ == "Sequence":
        raise Unsupported("the class of this is not always the same, so isinstance() is not compiled")
    return bool(answers.pop())


def _type(context: Context, thing: Any) -> type:
    if (not isinstance(thing, Ref) and not is_constant(thing)) or class_of(thing) is FullDeque:
        raise Unsupported("type() is compiled only for objects; use isinstance()")
    return class_of(thing)


def _getattr(context: Context, owner: Any, name: str, default: Any = MISSING) -> Any:
    if default is MISSING:
        return objects.attribute(context, owner, name)
    return context.choose(
        _hasattr(context, owner, name), lambda: objects.attribute(context, owner, name), lambda: default
    )


def _hasattr(context: Context, owner: Any, name: str) -> Any:
    if not isinstance(owner, Ref):
        if not is_constant(owner):
            raise Unsupported("hasattr() is compiled only for objects")
        return hasattr(owner, name)
    in_class = hasattr(owner.cls, name)
    return heap.with_contents(context, owner, lambda _, contents: in_class or name in heap.keys_in(contents))


def _copy(context: Context, thing: Any) -> Any:
    if class_of(thing) is np.ndarray:
        return arrays.converted(context, thing)
    if isinstance(thing, Ref):
        return heap.with_parts(context, thing, lambda parts: Ref(thing.cls, parts))
    if isinstance(thing, deque):
        raise Unsupported("a copy of a constant deque is not compiled; make it a list")
    if isinstance(thing, tuple) or (parts := parts_of(thing)) is None:
        return thing
    return sequences.new_list(thing) if isinstance(thing, list) else Ref(type(thing), Fields(parts))


def _replace(context: Context, thing: Any, /, **changes: Any) -> Any:
    names = [field.name for field in as_python(dataclasses.fields, class_of(thing)) if field.init]
    kept = {name: objects.attribute(context, thing, name) for name in names if name not in changes}
    return context.call(class_of(thing), **kept, **changes)


def _dict(context: Context, pairs: Any = (), /, **entries: Any) -> Ref:
    if class_of(pairs) is dict:
        pairs = _entries(context, pairs)
    found = [iteration.items(context, pair) for pair in iteration.items(context, pairs)]
    if not all(is_constant(key) for key, _ in found):
        raise Unsupported("a dictionary's keys cannot depend on the state")
    return Ref(dict, Fields([*found, *entries.items()]))


def _entries(context: Context, mapping: Any, part: Any = slice(None)) -> Series:
    """`part` chooses the key, the value or both."""
    keys = iteration.items(context, mapping)

    def at(index: Any) -> Any:
        key = heap.pick(context, keys, index)
        return (key, subscripts.item(context, mapping, key))[part]

    return Series(keys.__len__, at, True)


def _extend(context: Context, target: Any, thing: Any) -> None:
    iteration.with_collected(
        context, thing, lambda items: sequences.edit(context, target, list.extend, items)
    )


def _edit(method: Callable[..., Any], places: int, context: Context, target: Any, *args: Any) -> Any:
    if not is_constant(args[:places]):
        raise Unsupported(f"the place given to {method.__name__}() cannot depend on the state")
    return sequences.edit(context, target, method, *args)


def _index(context: Context, sequence: Any, wanted: Any) -> Any:
    found = Cell(-1)

    def compare(pair: tuple[Any, Any]) -> None:
        emit = context.emit
        is_first = emit.all(emit.apply("<", found.value, 0), operators.are_equal(context, pair[1], wanted))
        context.set(found, emit.select(is_first, pair[0], found.value))

    iteration.walk(context, _enumerate(context, sequence), compare)
    context.fault(context.emit.apply("<", found.value, 0), "ValueError: not in the list", Severity.MISTAKE)
    return found.value


def _divmod(context: Context, a: Any, b: Any) -> tuple[Any, ...]:
    return tuple(operators.binary(context, symbol, a, b) for symbol in ("//", "%"))


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    range: _range,
    zip: _zip,
    enumerate: _enumerate,
    reversed: _reversed,
    map: _map,
    len: _len,
    tuple: lambda context, thing=(): iteration.collect(context, thing),
    list: lambda context, thing=(): iteration.with_collected(context, thing, sequences.new_list),
    dict: _dict,
    sorted: _sorted,
    min: functools.partial(_extreme, "<"),
    max: functools.partial(_extreme, ">"),
    sum: functools.partial(_fold, "+"),
    math.prod: functools.partial(_fold, "*"),
    next: _next,
    print: _print,
    any: _any,
    all: _all,
    abs: lambda context, number: operators.unary(context, abs, number),
    pow: lambda context, base, exp: operators.binary(context, "**", base, exp),
    divmod: _divmod,
    bool: lambda context, thing=False: operators.truth(context, thing),
    int: functools.partial(_int, int, "trunc"),
    math.trunc: functools.partial(_int, math.trunc, "trunc"),
    math.floor: functools.partial(_int, math.floor, "floor"),
    math.ceil: functools.partial(_int, math.ceil, "ceil"),
    float: _float,
    round: _round,
    int.bit_count: _bit_count,
    isinstance: _isinstance,
    type: _type,
    getattr: _getattr,
    hasattr: _hasattr,
    setattr: objects.set_attribute,
    object.__setattr__: objects.set_field,
    object.__init__: lambda context, thing: None,
    copy.copy: _copy,
    dataclasses.replace: _replace,
    list.copy: _copy,
    list.index: _index,
    tuple.index: _index,
    list.extend: _extend,
    list.append: functools.partial(_edit, list.append, 0),
    list.insert: functools.partial(_edit, list.insert, 1),
    list.pop: functools.partial(_edit, list.pop, 1),
    list.reverse: functools.partial(_edit, list.reverse, 0),
    list.clear: functools.partial(_edit, list.clear, 0),
    dict.copy: _copy,
    dict.get: lambda context, mapping, key, default=None: subscripts.entry(
        context, mapping, key, lambda: default
    ),
    dict.keys: lambda context, mapping: _entries(context, mapping, 0),
    dict.values: lambda context, mapping: _entries(context, mapping, 1),
    dict.items: _entries,
}
"""Each takes the context, and then what Python's takes."""
