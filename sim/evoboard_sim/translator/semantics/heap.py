"""Lists and objects, wherever they lie, with Python's sharing between names.

The state has one fixed place for each, so assigning a list to a field copies it there. What named the old
list is then pointed at a local copy, and what named the new one at the field.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Raised, Unsupported
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import (
    Array,
    Either,
    Fields,
    Option,
    Ref,
    Unusable,
    require_few,
)
from evoboard_sim.translator.llvm.memory import Place
from evoboard_sim.translator.numbers import Value, bounds_of, is_number
from evoboard_sim.translator.state.layout import (
    A_NUMBER,
    Container,
    Fixed,
    Opaque,
    Owner,
    Region,
    Scalar,
    Variant,
    keys_of,
    shape_of,
)

SHARED = (
    "this changes a list, array or object that is also in another field or a constant; "
    "give each its own, with list(x), x.copy() or copy.copy(x)"
)
FIXED_LENGTH = "a list in the state must have its first length again when the method returns"
STALE = Unusable("this shares its items with a field that has changed since; give the field a copy")


def read(context: Context, place: Place) -> Any:
    """A number's value. Lists, arrays and objects stay references, as in Python."""
    layout = place.layout
    if isinstance(layout, Scalar):
        return place.load()
    if isinstance(layout, Opaque):
        raise Unsupported(layout.complaint)
    if isinstance(layout, Owner):
        return read(context, place.moved(-layout.distance, layout.record))
    layout.is_read = True
    if isinstance(layout, Fixed):
        return layout.value
    if isinstance(layout, Variant):
        return _read_variant(context, place, layout)
    for region, cell in context.resized.items():
        if cell.value is not None and region.layout is layout:
            if region != place.region:
                raise Unsupported(FIXED_LENGTH)
            return context.each_option(
                cell.value, lambda stand_in: stand_in or _reference(context, place, layout)
            )
    return _reference(context, place, layout)


def _reference(context: Context, place: Place, layout: Container) -> Ref | Array:
    ref = Ref(layout.cls, place)
    context.watch(ref)
    return as_thing(ref, layout)


def as_thing(ref: Ref, layout: Container) -> Ref | Array:
    """An array's reference holds just its numbers, so it needs a view round it."""
    if layout.cls is not np.ndarray:
        return ref
    shape, leaf = shape_of(layout)
    if not isinstance(leaf, Scalar):
        raise Unsupported("an array must hold numbers; use a list")
    return Array(ref, np.arange(layout.words).reshape(shape), leaf.types)


def _read_variant(context: Context, place: Place, layout: Variant) -> Either:
    tag = place.memory.load(place.offset, int)
    options = [Option(context.emit.apply("==", tag, at), each) for at, each in enumerate(layout.options)]
    if layout.number.types:
        options.append(Option(context.emit.apply("==", tag, A_NUMBER), place.moved(1, layout.number).load()))
    return Either(tuple(options))


def with_contents(context: Context, ref: Any, action: Callable[[Ref, Any], Any]) -> Any:
    """`action(owner, contents)`, where the contents are a tuple, `Fields` or a `Place`."""

    def follow(contents: Any) -> Any:
        return (
            with_contents(context, contents, action) if isinstance(contents, Ref) else action(ref, contents)
        )

    return context.each_option(ref.value, follow)


def parts_in(context: Context, contents: Any) -> Any:
    """The items as a tuple, or the attributes or entries as `Fields`."""
    if not isinstance(contents, Place):
        return contents
    layout = contents.layout
    assert isinstance(layout, Container)
    keys = keys_of(layout)
    require_few(len(keys))
    parts = [read_if_usable(context, contents.part(key)) for key in keys]
    is_sequence = issubclass(layout.cls, Sequence | np.ndarray)
    return tuple(parts) if is_sequence else Fields(zip(keys, parts, strict=True))


def read_if_usable(context: Context, place: Place) -> Any:
    return Unusable(place.layout.complaint) if isinstance(place.layout, Opaque) else read(context, place)


def with_parts(context: Context, ref: Ref, action: Callable[[Any], Any]) -> Any:
    return with_contents(context, ref, lambda _, contents: action(parts_in(context, contents)))


def keys_in(contents: Any) -> Sequence[Any]:
    if isinstance(contents, Place):
        assert isinstance(contents.layout, Container)
        return keys_of(contents.layout)
    return list(contents) if isinstance(contents, Mapping) else range(len(contents))


def pick(context: Context, items: Sequence[Any], index: Any) -> Any:
    """One of some things in hand, by an index that is known to be in range."""
    if not isinstance(index, Value):
        return items[index]
    emit, (low, high) = context.emit, bounds_of(index)
    places = range(max(low, 0), min(high + 1, len(items)))
    if not all(is_number(items[at]) for at in places):
        options = tuple(Option(emit.apply("==", index, at), items[at]) for at in places)
        return context.each_option(Either(options), lambda thing: thing)
    chosen = items[places[0]]
    for at in places[1:]:
        chosen = emit.select(emit.apply("==", index, at), items[at], chosen)
    return chosen


def require_unblended(context: Context, ref: Ref) -> None:
    """For what depends on which object it is, and not just on what it holds."""
    if ref.is_blended:
        context.findings.may_blend = False
        context.findings.has_widened = True
        raise Unsupported("this needs another pass")


def replace_contents(context: Context, owner: Ref, contents: Any) -> None:
    """Change a local list or object."""
    require_unblended(context, owner)
    if owner.copies:
        raise Unsupported(SHARED)
    require_few(len(contents))
    context.set(owner, contents)


def with_one_replaced(context: Context, items: Sequence[Any], index: Any, new: Any) -> tuple[Any, ...]:
    def at(place: int, old: Any) -> Any:
        return context.choose(context.emit.apply("==", index, place), lambda: new, lambda: old)

    return tuple(at(place, old) for place, old in enumerate(items))


def before_changing(context: Context, container: Place) -> None:
    """Called before anything in a list or object of the state changes."""
    if container.memory is not context.state_memory:
        return
    region = container.region
    context.findings.changed_in_place.add(region)
    context.changes_of_state += 1
    if any(side and region.may_lie_in(side) for pair in context.sharing.value for side in pair):
        raise Unsupported(SHARED)
    for ref in dict.fromkeys(context.in_memory if context.has_copies else ()):
        if any(copy.region and region.may_lie_in(copy.region) for copy in ref.copies):
            context.set(ref, STALE)


def partners_of(context: Context, region: Region) -> list[Region | None]:
    """What else may hold some of the same. None stands for a constant."""
    pairs = [pair for a, b in context.sharing.value for pair in ((a, b), (b, a))]
    return [other for own, other in pairs if own and overlap(own, region)]


def overlap(a: Region, b: Region) -> bool:
    return a.may_lie_in(b) or b.may_lie_in(a)


def are_identical(context: Context, a: Ref, b: Ref) -> Any:
    def compare(ours: Ref, our_contents: Any, theirs: Ref, their_contents: Any) -> Any:
        for each in (ours, theirs):
            require_unblended(context, each)
        places = [each for each in (our_contents, their_contents) if isinstance(each, Place)]
        is_shared = ours.copies or theirs.copies or any(partners_of(context, each.region) for each in places)
        if is_shared or any(each.memory is not context.state_memory for each in places):
            raise Unsupported("`is` cannot follow objects that tables or several fields hold; use ==")
        if len(places) < 2:
            return ours is theirs
        is_alike = our_contents.layout is their_contents.layout
        return is_alike and context.emit.apply("==", our_contents.offset, their_contents.offset)

    return with_contents(
        context, a, lambda *first: with_contents(context, b, lambda *second: compare(*first, *second))
    )


def no_such(what: str, key: Any) -> Raised:
    return Raised(f"AttributeError: there is no {what} {key!r}")
