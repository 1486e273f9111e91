"""Operators and truth, for anything that they may be applied to."""

import dataclasses
import functools
import operator
from collections import deque
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Raised, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import (
    MAX_ITEMS,
    Array,
    Cell,
    Ref,
    Unchanged,
    class_of,
    is_constant,
    require_few,
)
from evoboard_sim.translator.llvm.memory import ONLY_THE_STATE_CHANGES
from evoboard_sim.translator.numbers import OPERATORS, Value, is_number, kind_of, only, typed, types_of
from evoboard_sim.translator.semantics import arithmetic, arrays, heap, iteration, objects, sequences
from evoboard_sim.translator.semantics.elements import elements_of, elementwise, made_now
from evoboard_sim.translator.state.inspection import is_symbol

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def truth(context: Context, thing: Any) -> Any:
    """A Python bool, or a `Value` that is one."""
    if isinstance(thing, Value):
        return typed(context.emit.truth(thing), only(bool))
    return context.each_option(thing, lambda each: _truth(context, each))


def _truth(context: Context, thing: Any) -> Any:
    if isinstance(thing, Value):
        return truth(context, thing)
    if method := objects.own_method(thing, "__bool__") or objects.own_method(thing, "__len__"):
        return truth(context, context.call(method))
    if isinstance(thing, Array):
        if thing.positions.size != 1:
            raise Raised("ValueError: the truth of an array is ambiguous; use any() or all()")
        return truth(context, elements_of(context, thing)[0].flat[0])
    if isinstance(thing, iteration.Series) and thing.is_reusable:
        return truth(context, thing.length())
    if isinstance(thing, Ref) and (thing.cls is dict or sequences.is_sequence(thing)):
        return truth(context, sequences.length(context, thing))
    return as_python(bool, thing)


def negation(context: Context, thing: Any) -> Any:
    return context.emit.negation(truth(context, thing))


def unary(context: Context, function: Callable[[Any], Any], operand: Any) -> Any:
    """`function` is abs, or neg, pos or invert from `operator`."""

    def apply(each: Any) -> Any:
        if class_of(each) is np.ndarray:
            return elementwise(context, functools.partial(arithmetic.unary, context, function), each)
        if method := objects.own_method(each, f"__{function.__name__}__"):
            return context.call(method)
        return arithmetic.unary(context, function, each)

    return context.each_option(operand, apply)


def binary(context: Context, symbol: str, a: Any, b: Any) -> Any:
    if is_number(a) and is_number(b):
        return arithmetic.binary(context, symbol, a, b)
    return context.each_combination((a, b), functools.partial(_binary, context, symbol))


def _special_name(symbol: str, prefix: str = "") -> str:
    return f"__{prefix}{OPERATORS[symbol].__name__.rstrip('_')}__"


def _binary(context: Context, symbol: str, a: Any, b: Any) -> Any:
    if is_number(a) and is_number(b):
        return arithmetic.binary(context, symbol, a, b)
    if (result := _by_own_method(context, symbol, a, b)) is not NotImplemented:
        return result
    if np.ndarray in (class_of(a), class_of(b)):
        return _on_arrays(context, symbol, a, b)
    if Sequence in (class_of(a), class_of(b)):
        raise Unsupported("this field holds a list at one time, and an array or tuple at another; use one")
    if sequences.is_sequence(a) or sequences.is_sequence(b):
        return _on_sequences(context, symbol, a, b)
    if symbol == "|" and class_of(a) is class_of(b) is dict:
        entries = (iteration.items(context, context.call(dict.items, each)) for each in (a, b))
        return context.call(dict, sum(entries, ()))
    if is_constant((a, b)):
        return as_python(OPERATORS[symbol], a, b)
    if symbol in ("==", "!=") and dict not in (class_of(a), class_of(b)):
        return context.emit.apply(symbol, identical(context, a, b), True)
    if any(each is None or isinstance(each, str) for each in (a, b)):
        raise Raised(f"TypeError: {symbol} needs numbers, and one side is None or text")
    raise Unsupported(f"{symbol} is not compiled for these things")


def _by_own_method(context: Context, symbol: str, a: Any, b: Any) -> Any:
    reflected = _special_name(MIRRORED[symbol]) if symbol in MIRRORED else _special_name(symbol, "r")
    for owner, name, other in ((a, _special_name(symbol), b), (b, reflected, a)):
        if method := objects.own_method(owner, name):
            if objects.is_generated(method.function) and symbol == "==":
                return class_of(a) is class_of(b) and _have_equal_fields(context, a, b)
            if (result := context.call(method, other)) is not NotImplemented:
                return result
    if symbol == "!=" and (equal := _by_own_method(context, "==", a, b)) is not NotImplemented:
        return negation(context, equal)
    return NotImplemented


def _have_equal_fields(context: Context, a: Any, b: Any) -> Any:
    names = [field.name for field in dataclasses.fields(class_of(a)) if field.compare]
    ours, theirs = (tuple(objects.attribute(context, each, name) for name in names) for each in (a, b))
    return _have_equal_items(context, ours, theirs)


def _have_equal_items(context: Context, ours: Sequence[Any], theirs: Sequence[Any]) -> Any:
    if len(ours) != len(theirs):
        return False
    return context.emit.all(*(are_equal(context, a, b) for a, b in zip(ours, theirs, strict=True)))


def are_equal(context: Context, a: Any, b: Any) -> Any:
    return truth(context, binary(context, "==", a, b))


def _on_arrays(context: Context, symbol: str, a: Any, b: Any) -> Any:
    if is_constant((a, b)):
        return made_now(context, as_python(OPERATORS[symbol], a, b))
    if symbol == "@":
        return context.call(np.matmul, a, b)
    return elementwise(context, functools.partial(arithmetic.binary, context, symbol), a, b)


def _on_sequences(context: Context, symbol: str, a: Any, b: Any) -> Any:
    if any(issubclass(class_of(each), deque) for each in (a, b)):
        raise Unsupported(f"{symbol} is not compiled for a deque; make it a list")
    if any(is_number(each) and any(issubclass(cls, np.generic) for cls in types_of(each)) for each in (a, b)):
        raise Unsupported("a NumPy number makes an array of this list; write np.array() or int() to be plain")
    if symbol == "*":
        return _repeated(context, *((b, a) if is_number(a) else (a, b)))
    are_alike = any(issubclass(class_of(a), cls) and issubclass(class_of(b), cls) for cls in (list, tuple))
    if not are_alike and symbol in ("==", "!="):
        return symbol == "!="
    if not are_alike or symbol not in ("+", *MIRRORED):
        raise Raised(f"TypeError: {symbol} does not work on lists or tuples like these; use np.array()")

    def combine(ours: tuple[Any, ...], theirs: tuple[Any, ...]) -> Any:
        if symbol == "+":
            return _like(a, ours + theirs)
        if symbol in ("==", "!="):
            return context.emit.apply(symbol, _have_equal_items(context, ours, theirs), True)
        return _ordered(context, symbol, ours, theirs)

    return sequences.with_items(
        context, a, lambda ours: sequences.with_items(context, b, functools.partial(combine, ours))
    )


def _like(sequence: Any, items: tuple[Any, ...]) -> Any:
    return items if issubclass(class_of(sequence), tuple) else sequences.new_list(items)


def _repeated(context: Context, sequence: Any, times: Any) -> Any:
    if not is_number(times) or kind_of(times) is float:
        raise Raised("TypeError: * repeats a list or tuple by an int; for arithmetic use np.array()")
    if isinstance(times, Value):
        raise Unsupported("a list's length cannot depend on the state")
    require_few(min(times, MAX_ITEMS + 1))
    return sequences.with_items(context, sequence, lambda items: _like(sequence, items * times))


def _ordered(context: Context, symbol: str, ours: tuple[Any, ...], theirs: tuple[Any, ...]) -> Any:
    if not ours or not theirs:
        return OPERATORS[symbol](len(ours), len(theirs))
    return context.choose(
        are_equal(context, ours[0], theirs[0]),
        lambda: _ordered(context, symbol, ours[1:], theirs[1:]),
        lambda: binary(context, symbol, ours[0], theirs[0]),
    )


def update(context: Context, symbol: str, current: Any, operand: Any, assign: Callable[[Any], None]) -> None:
    """`current += operand` and the like. Lists and arrays change in place, for all that share them."""

    def apply(target: Any, other: Any) -> None:
        cls = class_of(target)
        if cls is np.ndarray:
            if not isinstance(target, Array):
                raise Unsupported(ONLY_THE_STATE_CHANGES)
            result = binary(context, symbol, target, other)
            if arrays.shape_of(result) != target.positions.shape:
                raise Raised("ValueError: the result does not have the shape of the array that is to hold it")
            arrays.assign(context, target, result)
            assign(Unchanged(target))
        elif cls is list and symbol == "+" and class_of(other) is not np.ndarray:
            context.call(list.extend, target, other)
            assign(Unchanged(target))
        elif cls is list and symbol == "*":
            sequences.edit(context, target, operator.imul, other)
            assign(Unchanged(target))
        elif method := objects.own_method(target, _special_name(symbol, "i")):
            assign(context.call(method, other))
        elif cls is dict:
            raise Unsupported(f"{symbol}= on a dictionary is not compiled; set its keys one by one")
        elif cls is list:
            raise Unsupported(f"{symbol}= on a list is not compiled; make it an array")
        else:
            assign(binary(context, symbol, target, other))

    context.each_combination((current, operand), apply)


def identical(context: Context, a: Any, b: Any) -> Any:
    return context.each_combination((a, b), functools.partial(_identical, context))


def _identical(context: Context, a: Any, b: Any) -> Any:
    if is_constant((a, b)) or is_symbol(a) or is_symbol(b) or is_number(a) != is_number(b):
        return a is b
    if isinstance(a, Ref) and isinstance(b, Ref):
        return heap.are_identical(context, a, b)
    if is_number(a):
        classes = types_of(a) | types_of(b)
        if len(classes) > 1 or not issubclass(next(iter(classes)), bool | Enum):
            raise Unsupported("compare numbers with ==")
        context.findings.relies_on_types = True
        return context.emit.apply("==", a, b)
    if class_of(a) is class_of(b):
        raise Unsupported("`is` is not compiled for tuples, arrays and constants; use ==")
    return False


def contains(context: Context, container: Any, thing: Any) -> Any:
    def look_in(each: Any, wanted: Any) -> Any:
        emit = context.emit
        if method := objects.own_method(each, "__contains__"):
            return truth(context, context.call(method, wanted))
        if is_constant((each, wanted)):
            return as_python(operator.contains, each, wanted)
        if class_of(each) is np.ndarray:
            return truth(context, context.call(np.any, binary(context, "==", each, wanted)))
        found = Cell(False)

        def compare(item: Any) -> None:
            context.set(found, emit.any(found.value, are_equal(context, item, wanted)))

        if isinstance(each, set | frozenset):
            each = tuple(sorted(each, key=repr))
        is_lazy = isinstance(each, iteration.Generator)
        iteration.walk(context, each, compare, (lambda: found.value) if is_lazy else iteration.never)
        return found.value

    return context.each_combination((container, thing), look_in)
