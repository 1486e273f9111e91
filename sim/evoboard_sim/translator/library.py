"""The built-in functions that compiled code may call. To offer another, add a row to a table here."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard_sim.translator import maths
from evoboard_sim.translator.emitter import INT_IN_LOW_BITS, Emitter, Kind, Unsupported, Value, kind_of
from evoboard_sim.translator.memory import Place

MAX_UNROLLED_ITEMS = 512


@dataclass
class Series:
    """Anything a loop can walk: a length, and the item at each index."""

    length: Any
    item: Callable[[Any], Any]
    needs_unrolling: bool = False


def series(thing: Any) -> Series:
    if isinstance(thing, Series):
        return thing
    if isinstance(thing, Place):
        return Series(len(thing), lambda index: thing.item(index).read())
    if isinstance(thing, tuple | list | np.ndarray | range):
        return Series(len(thing), thing.__getitem__, needs_unrolling=True)
    raise Unsupported("loops walk a range, tuple, list or array")


def items(thing: Any) -> tuple[Any, ...]:
    walked = series(thing)
    if isinstance(walked.length, Value) or walked.length > MAX_UNROLLED_ITEMS:
        raise Unsupported(f"this needs a fixed length of at most {MAX_UNROLLED_ITEMS}; write a for loop")
    return tuple(walked.item(index) for index in range(walked.length))


def _range(emit: Emitter, *bounds: Any) -> Series:
    start, stop, stride = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if kind_of(*bounds) is float:
        raise Unsupported("range() needs ints; convert with int()")
    length = emit.apply("-", 0, emit.apply("//", emit.apply("-", start, stop), stride))
    return Series(
        _extreme(">", emit, length, 0), lambda i: emit.apply("+", start, emit.apply("*", i, stride))
    )


def _zip(emit: Emitter, *things: Any, strict: bool = False) -> Series:
    parts = [series(thing) for thing in things]
    lengths = [part.length for part in parts]
    if strict:
        emit.on_fault(
            emit.apply("<", _extreme("<", emit, lengths), _extreme(">", emit, lengths)), "unequal lengths"
        )
    unrolled = any(part.needs_unrolling for part in parts)
    return Series(_extreme("<", emit, lengths), lambda i: tuple(part.item(i) for part in parts), unrolled)


def _enumerate(emit: Emitter, thing: Any, start: int = 0) -> Series:
    return _zip(emit, Series(series(thing).length, lambda index: emit.apply("+", index, start)), thing)


def _reversed(emit: Emitter, thing: Any) -> Series:
    walked = series(thing)
    last = emit.apply("-", walked.length, 1)
    return Series(walked.length, lambda i: walked.item(emit.apply("-", last, i)), walked.needs_unrolling)


def _extreme(symbol: str, emit: Emitter, *numbers: Any, **options: Any) -> Any:
    if options:
        raise Unsupported("min() and max() take no keywords here; write a for loop")
    candidates = items(numbers[0]) if len(numbers) == 1 else numbers
    return functools.reduce(
        lambda best, new: emit.select(emit.apply(symbol, new, best), new, best), candidates
    )


def _fold(symbol: str, emit: Emitter, thing: Any, start: Any = None) -> Any:
    start = {"+": 0, "*": 1, "|": False, "&": True}[symbol] if start is None else start
    numbers = items(thing) if symbol in "+*" else map(emit.truth, items(thing))
    return functools.reduce(functools.partial(emit.apply, symbol), numbers, start)


def _abs(emit: Emitter, number: Any) -> Any:
    if kind_of(number) is float:
        return emit.intrinsic("fabs", number)
    return _extreme(">", emit, number, emit.apply("-", 0, number))


def _intrinsic(name: str, kind: Kind = float) -> Callable[..., Value]:
    def call(emit: Emitter, *numbers: Any) -> Value:
        if len(numbers) != 1 + (name == "copysign"):
            raise Unsupported("too many or too few arguments; round() takes no digits here")
        return emit.convert(emit.intrinsic(name, *numbers), kind)

    return call


SEQUENCE_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    range: _range,
    zip: _zip,
    enumerate: _enumerate,
    reversed: _reversed,
    len: lambda _, thing: series(thing).length,
    tuple: lambda _, thing: items(thing),
    list: lambda _, thing: items(thing),
    min: functools.partial(_extreme, "<"),
    max: functools.partial(_extreme, ">"),
    sum: functools.partial(_fold, "+"),
    math.prod: functools.partial(_fold, "*"),
    any: functools.partial(_fold, "|"),
    all: functools.partial(_fold, "&"),
}

# With constant arguments, the functions below are simply called.
NUMBER_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    abs: _abs,
    bool: lambda emit, number: emit.convert(number, bool),
    int: lambda emit, number: emit.convert(number, int),
    float: lambda emit, number: emit.convert(number, float),
    round: _intrinsic("rint", int),
    int.bit_count: lambda emit, number: emit.intrinsic("ctpop", _abs(emit, number), kind=int),
    math.floor: _intrinsic("floor", int),
    math.ceil: _intrinsic("ceil", int),
    math.trunc: _intrinsic("trunc", int),
    math.sqrt: _intrinsic("sqrt"),
    math.fabs: _intrinsic("fabs"),
    math.copysign: _intrinsic("copysign"),
    maths.multiply_add: lambda emit, *numbers: emit.intrinsic("fma", *numbers),
    maths.usually_zero: Emitter.usually_zero,
    maths.in_every_lane: Emitter.in_every_lane,
    maths.low_bits: lambda emit, whole: emit.reinterpret(emit.apply("+", whole, INT_IN_LOW_BITS), int),
    maths.nearest_whole: _intrinsic("rint"),
    maths.two_to_the: lambda emit, n: emit.reinterpret(emit.apply("<<", emit.apply("+", n, 1023), 52), float),
    maths.binary_exponent: lambda emit, x: emit.apply(
        "-", emit.apply(">>", emit.reinterpret(x, int), 52), 1023
    ),
    np.sqrt: _intrinsic("sqrt"),
    np.abs: _abs,
    np.minimum: functools.partial(_extreme, "<"),
    np.maximum: functools.partial(_extreme, ">"),
}

_IN_MATH = (
    "sin cos tan asin acos atan atan2 exp log log2 log10 sinh cosh tanh "
    "hypot fmod radians degrees isnan isinf isfinite"
)
WRITTEN_IN_PYTHON: dict[Any, Callable[..., Any]] = {
    **{getattr(module, name): getattr(maths, name) for module in (math, np) for name in _IN_MATH.split()},
    math.remainder: maths.remainder,
    math.pow: maths.power,
    math.dist: maths.distance,
    np.clip: maths.clip,
    np.sign: maths.sign,
    divmod: maths.quotient_and_remainder,
}
