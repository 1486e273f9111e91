"""Branches and loops whose conditions are only known at run time."""

from collections.abc import Callable
from typing import Any, Self

from llvmlite import ir

from evoboard_sim.translator.emitter import INT64, Emitter, Kind, Uniform, Value, is_number, kind_of
from evoboard_sim.translator.memory import Place

UNSET: Any = object()
CONFLICT: Any = object()
"""What a variable holds after branches gave it things of different shapes."""
STALE: Any = object()
"""What a variable holds after the list that it named was overwritten, where Python would keep the old one."""

Variables = dict[str, Any]


def merge(a: Any, b: Any, join: Callable[[Any, Any, Kind], Any]) -> Any:
    """Walk two structures together, and join each pair of numbers that may differ."""
    if a is b:
        return a
    if a is UNSET or b is UNSET:
        known = b if a is UNSET else a
        a, b = (_blank(known), b) if a is UNSET else (a, _blank(known))
    if is_number(a) and is_number(b):
        same = not isinstance(a, Value) and not isinstance(b, Value) and a == b and kind_of(a) is kind_of(b)
        return a if same else join(a, b, kind_of(a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return {name: merge(a.get(name, UNSET), b.get(name, UNSET), join) for name in a | b}
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(merge(x, y, join) for x, y in zip(a, b, strict=True))
    if isinstance(a, Place) and isinstance(b, Place) and (a.memory, a.layout) == (b.memory, b.layout):
        return Place(a.memory, a.layout, merge(a.offset, b.offset, join))
    if isinstance(a, str) and isinstance(b, str) and a == b:
        return a
    return a if a is b else STALE if a is STALE or b is STALE else CONFLICT


def _blank(thing: Any) -> Any:
    """A stand-in of the same shape, for the path on which a variable was never set."""
    if isinstance(thing, Value):
        return thing.kind(0)
    if isinstance(thing, tuple):
        return tuple(map(_blank, thing))
    return Place(thing.memory, thing.layout, _blank(thing.offset)) if isinstance(thing, Place) else thing


def choose(emit: Emitter, condition: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
    """`yes() if condition else no()`."""
    condition = emit.truth(condition)
    if not isinstance(condition, Value):
        return yes() if condition else no()
    if emit.width == 1 or isinstance(condition, Uniform):
        return _branch(emit, condition, yes, no)
    outer = emit.mask
    emit.mask = emit.apply("&", outer, condition)
    first = yes()
    emit.mask = emit.apply("&", outer, emit.negation(condition))
    second = no()
    emit.mask = outer
    return merge(first, second, lambda a, b, _: emit.select(condition, a, b))


def _branch(emit: Emitter, condition: Value, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
    builder = emit.builder
    starts = [builder.append_basic_block(), builder.append_basic_block()]
    after = builder.append_basic_block()
    builder.cbranch(condition.llvm, *starts)
    results, ends = [], []
    for start, side in zip(starts, (yes, no), strict=True):
        builder.position_at_end(start)
        results.append(side())
        ends.append(builder.block)

    def join(a: Any, b: Any, kind: Kind) -> Value:
        builder.position_at_end(after)
        phi = builder.phi(emit.llvm_type(kind))
        for number, end in zip((a, b), ends, strict=True):
            builder.position_at_end(end)
            phi.add_incoming(emit.llvm(number, kind), end)
        return Value(kind, phi)

    merged = merge(results[0], results[1], join)
    for end in ends:
        builder.position_at_end(end)
        builder.branch(after)
    builder.position_at_end(after)
    return merged


def repeat(
    emit: Emitter,
    before: Variables,
    body: Callable[[Variables], Variables],
    again: Callable[[Variables], Any],
) -> Variables:
    """Run `body` once, and then for as long as `again` holds in any lane."""
    shape, carried = _carried_numbers(emit, before, body)
    builder = emit.builder
    with builder.goto_entry_block():
        slots = {value: builder.alloca(emit.llvm_type(value.kind)) for value in carried}

    def save(value: Any, number: Any, _: Kind) -> None:
        builder.store(emit.llvm(number, value.kind), slots[value])

    merge(shape, before, save)
    top, after = builder.append_basic_block(), builder.append_basic_block()
    builder.branch(top)
    builder.position_at_end(top)
    variables = body(merge(shape, before, lambda value, _, kind: Value(kind, builder.load(slots[value]))))
    merge(shape, variables, save)
    lanes = emit.lane_bits(emit.apply("&", emit.mask, again(variables)))
    builder.cbranch(builder.icmp_unsigned("!=", lanes, INT64(0)), top, after)
    builder.position_at_end(after)
    return variables


class _Scrap:
    """Stands in for a builder and all it makes. Making real instructions takes longer than translating."""

    def __getattr__(self, _: str) -> Self:
        return self

    def __call__(self, *_: Any, **__: Any) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    __enter__ = __call__


def _carried_numbers(
    emit: Emitter, before: Variables, body: Callable[[Variables], Variables]
) -> tuple[Variables, list[Value]]:
    """Find what a loop changes, and to which kind, by compiling scrap copies until that settles."""
    carried: list[Value] = []

    def widen(old: Any, _: Any, kind: Kind) -> Any:
        if any(old is value for value in carried) and old.kind is kind:
            return old
        carried.append(Value(kind, ir.Constant(emit.llvm_type(kind), ir.Undefined)))
        return carried[-1]

    real_builder, emit.builder = emit.builder, _Scrap()
    shape, settled = before, None
    while settled != (len(carried), len(shape)):
        settled = (len(carried), len(shape))
        shape = merge(shape, body(shape), widen)
    emit.builder = real_builder
    return shape, carried
