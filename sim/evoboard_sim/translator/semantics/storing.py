"""Assignment to a field or an item of the state. `heap.py` says how sharing is kept."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Raised, Severity, Unsupported
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.merging import MAX_OPTIONS, TOO_VARIED
from evoboard_sim.translator.flow.things import (
    Array,
    Cell,
    Copy,
    Either,
    Fields,
    Option,
    Ref,
    Sharing,
    class_of,
    is_constant,
    options_of,
    require_few,
)
from evoboard_sim.translator.llvm.memory import ONLY_THE_STATE_CHANGES, Place
from evoboard_sim.translator.numbers import Value, is_number, types_of
from evoboard_sim.translator.semantics import heap
from evoboard_sim.translator.semantics.elements import elements_of
from evoboard_sim.translator.state.inspection import is_symbol, parts_of
from evoboard_sim.translator.state.layout import (
    A_NUMBER,
    SEQUENCES,
    Container,
    Fixed,
    Opaque,
    Region,
    Scalar,
    Variant,
    is_mutable,
    keys_of,
    layouts_in,
    shape_of,
)


def store(context: Context, container: Place, part: Place, value: Any) -> None:
    """Assign to a field or an item."""
    heap.before_changing(context, container)
    if isinstance(part.layout, Container):
        require_settled(context, part.region)
        _evacuate(context, part)
    _fill(context, part, value)


def lift_out(context: Context, place: Place, items: Sequence[Any]) -> None:
    """Give a list of the state another length for a while, as between `append` and `pop`."""
    if isinstance(place.offset, Value) or not all(map(is_number, items)):
        raise Unsupported("this list has a fixed length; shift it with `a[:] = [*a[1:], new]`")
    heap.before_changing(context, place)
    assert isinstance(place.layout, Container)
    stand_in = Ref(deque if place.layout.cls is deque else list, tuple(items))
    for ref in dict.fromkeys(context.in_memory):
        options = options_of(ref.value)
        if any(isinstance(each, Place) and each.layout is place.layout for _, each in options):
            moved = [each for option in options for each in _redirected(context, option, [(place, stand_in)])]
            context.set(ref, _gathered(context, moved))
    if place.region not in context.resized:
        context.resized[place.region] = Cell(None)
        context.resized[place.region].serial = -1  # Older than every branch, so that they all merge it.
    context.set(context.resized[place.region], stand_in)


def put_back(context: Context, owner: Ref) -> None:
    """If this list stands in for one of the state, and has the right length again."""
    for region, cell in context.resized.items():
        is_it = any(each is owner for _, each in options_of(cell.value))
        if is_it and len(owner.value) == region.layout.words:
            place = Place(context.state_memory, region.layout, region.starts[0], region.starts)
            context.set(cell, None)
            _fill(context, place, owner)
            # Straight to the place, or each turn of a loop would lengthen the chain.
            for ref in [each for each in context.in_memory if each.value is owner]:
                context.set(ref, place)


def require_settled(context: Context, within: Region | None = None) -> None:
    for region, cell in context.resized.items():
        for holds, stand_in in options_of(cell.value) if within is None or region.may_lie_in(within) else ():
            if stand_in and holds is True:
                raise Unsupported(heap.FIXED_LENGTH)
            context.fault(stand_in and holds, heap.FIXED_LENGTH, Severity.MISTAKE)


def _fill(context: Context, place: Place, value: Any) -> None:
    def fill(thing: Any) -> None:
        layout = place.layout
        if isinstance(layout, Scalar):
            _store_number(context, place, layout, thing)
        elif isinstance(layout, Variant):
            _store_variant(context, place, layout, thing)
        elif isinstance(layout, Container):
            _fill_container(context, place, layout, thing)
        elif not (isinstance(layout, Fixed) and thing is layout.value):
            raise Unsupported(layout.complaint if isinstance(layout, Opaque) else ONLY_THE_STATE_CHANGES)

    context.each_option(value, fill)


def _store_number(context: Context, place: Place, layout: Scalar, number: Any) -> None:
    if not is_number(number):
        remedy = "annotate it `float | None`, or return on every path" if number is None else "use two fields"
        raise Raised(f"this field holds a number, and is given {_described(number)}; {remedy}")
    if place.memory is context.state_memory and not types_of(number) <= layout.types:
        kind, was_empty = layout.kind, not layout.types
        layout.types |= types_of(number)
        context.findings.has_widened |= was_empty or layout.kind is not kind
        context.findings.has_new_types |= layout.is_read
        # Whether a number is NumPy's bears on nearly every error, so no earlier read can be relied on.
        context.findings.relies_on_types |= any(issubclass(each, np.generic) for each in layout.types)
    place.store(number)


def _store_variant(context: Context, place: Place, layout: Variant, thing: Any) -> None:
    if is_symbol(thing):
        if thing not in layout.options:
            layout.options.append(thing)
            context.findings.has_widened |= layout.is_read
        place.memory.store(place.offset, int, layout.options.index(thing))
        place.moved(1, layout.number).store(0)
    else:
        _store_number(context, place.moved(1, layout.number), layout.number, thing)
        place.memory.store(place.offset, int, A_NUMBER)


def _described(thing: Any) -> str:
    return "None" if thing is None else "a number" if is_number(thing) else f"a {class_of(thing).__name__}"


def _fill_container(context: Context, place: Place, layout: Container, thing: Any) -> None:
    _admit_class(context, layout, thing)
    if class_of(thing) is np.ndarray:
        _fill_from_array(context, place, layout, thing)
    elif isinstance(thing, Ref):
        heap.with_contents(context, thing, lambda *source: _fill_from_ref(context, place, *source))
    else:
        _fill_parts(context, place, parts_of(thing))
        if not isinstance(thing, tuple):
            _share(context, place, None)


def _admit_class(context: Context, layout: Container, thing: Any) -> None:
    cls = class_of(thing)
    if cls is layout.cls:
        return
    if cls not in SEQUENCES or layout.cls not in SEQUENCES:
        raise Raised(f"this field holds a {layout.cls.__name__}, and is given {_described(thing)}")
    if layout.cls is not Sequence:
        for each in layouts_in(layout):
            if each is layout or (isinstance(each, Container) and each.cls is np.ndarray):
                each.cls = Sequence
        context.findings.has_widened |= layout.is_read


def _fill_parts(context: Context, place: Place, parts: Any) -> None:
    keys = heap.keys_in(place)
    if set(keys) != set(parts if isinstance(parts, Mapping) else range(len(parts))):
        raise Raised("what the state holds keeps its length and its fields; assign one like the first")
    require_few(len(keys))
    for key in keys:
        _fill(context, place.part(key), parts[key])


def _fill_from_ref(context: Context, place: Place, owner: Ref, contents: Any) -> None:
    _fill_parts(context, place, heap.parts_in(context, contents))
    _adopt(context, place, owner, contents, None)


def _fill_from_array(context: Context, place: Place, layout: Container, array: Any) -> None:
    elements, (shape, leaf) = elements_of(context, array)[0], shape_of(layout)
    if elements.shape != shape or not isinstance(leaf, Scalar):
        raise Raised(f"this field has the shape {shape}, and is given an array of {elements.shape}")
    for position, number in enumerate(elements.flat):
        _store_number(context, place.element(position), leaf, number)
    if not isinstance(array, Array):
        _share(context, place, None)
        return

    def adopt(owner: Ref, contents: Any) -> None:
        positions = array.positions.ravel().tolist()
        is_known = not isinstance(contents, Place) and not isinstance(array.shift, Value)
        is_whole = is_known and positions == list(range(len(contents))) and layout.cls is np.ndarray
        used = frozenset(positions if is_known else heap.keys_in(contents))
        _adopt(context, place, owner, contents, None if is_whole else used)

    context.each_option(
        array.buffer,
        lambda each: (
            _share(context, place, None) if is_constant(each) else heap.with_contents(context, each, adopt)
        ),
    )


def _adopt(context: Context, place: Place, owner: Ref, contents: Any, part: frozenset[int] | None) -> None:
    """Record that `place` now holds what `owner` does: all of it, or only the numbers at some positions."""
    if isinstance(contents, Place):
        _share(context, place, contents.region if contents.memory is context.state_memory else None)
        return
    heap.require_unblended(context, owner)
    for copy in owner.copies:
        if part is None or copy.positions is None or part & copy.positions:
            _share(context, place, copy.region)
    if part is None:
        context.set(owner, place)
    else:
        note_copies(context, owner, [Copy(part, place.region)])


def note_copies(context: Context, owner: Ref, copies: Sequence[Copy]) -> None:
    owner.copies |= frozenset(copies)
    context.has_copies |= bool(copies)
    context.watch(owner)


def _share(context: Context, place: Place, source: Region | None) -> None:
    if not any(isinstance(each, Container) and is_mutable(each.cls) for each in layouts_in(place.layout)):
        return
    partners = [source, *(heap.partners_of(context, source) if source else ())]
    context.set(context.sharing, Sharing(context.sharing.value | {(place.region, each) for each in partners}))
    for ref, copy in _copied_to(context, source) if source else ():
        note_copies(context, ref, [copy._replace(region=place.region)])


def _copied_to(context: Context, region: Region) -> list[tuple[Ref, Copy]]:
    """The local things of which some part is also here."""
    refs = dict.fromkeys(context.in_memory if context.has_copies else ())
    return [
        (ref, each)
        for ref in refs
        for each in ref.copies
        if each.region and heap.overlap(each.region, region)
    ]


def _evacuate(context: Context, place: Place) -> None:
    """Python leaves a replaced list to the names that hold it, so point those at a local copy."""
    region = place.region

    def is_affected(contents: Any) -> bool:
        is_here = isinstance(contents, Place) and contents.memory is place.memory
        return is_here and contents.region.may_lie_in(region)

    refs = [
        ref
        for ref in dict.fromkeys(context.in_memory)
        if any(is_affected(each) for _, each in options_of(ref.value))
    ]
    moves: list[tuple[Place, Ref]] = []
    if refs:
        require_few(place.layout.words)
        _local_copy(context, place, moves)
    for ref in refs:
        options = [
            each
            for option in options_of(ref.value)
            for each in (_redirected(context, option, moves) if is_affected(option.thing) else [option])
        ]
        context.set(ref, _gathered(context, options))
    if region.starts[0] == region.starts[1]:
        _dissolve(context, region)


def _gathered(context: Context, options: Sequence[Option]) -> Any:
    """With the local copies merged, or a loop that replaces a list would add one with every turn."""
    copies = [each for each in options if isinstance(each.thing, Ref)]
    if len(copies) > 1:
        merged = context.each_option(Either(tuple(copies)), lambda thing: thing)
        if isinstance(merged, Ref):
            is_copied = context.emit.any(*(each.holds for each in copies))
            options = [
                Option(is_copied, merged),
                *(each for each in options if not isinstance(each.thing, Ref)),
            ]
    if len(options) > MAX_OPTIONS:
        return TOO_VARIED
    return Either(tuple(options)) if len(options) > 1 else options[0].thing


def _dissolve(context: Context, region: Region) -> None:
    def is_gone(side: Region | None) -> bool:
        end = region.starts[0] + region.layout.words
        return bool(
            side and side.may_lie_in(region) and region.starts[0] <= side.starts[0] <= side.starts[1] < end
        )

    kept = Sharing(pair for pair in context.sharing.value if not any(map(is_gone, pair)))
    if kept != context.sharing.value:
        context.set(context.sharing, kept)


def _redirected(context: Context, option: Option, moves: Sequence[tuple[Place, Ref]]) -> list[Option]:
    emit, (holds, held) = context.emit, option
    options = []
    for old, copy in moves:
        if isinstance(held, Place) and old.layout is held.layout and held.region.may_lie_in(old.region):
            is_here = emit.apply("==", held.offset, old.offset)
            options.append(Option(emit.all(holds, is_here), copy))
            holds = emit.all(holds, emit.negation(is_here))
    return [each for each in (*options, Option(holds, held)) if each.holds is not False]


def _local_copy(context: Context, place: Place, moves: list[tuple[Place, Ref]]) -> Any:
    layout = place.layout
    if not isinstance(layout, Container):
        return heap.read_if_usable(context, place)
    contents: Any
    if layout.cls is np.ndarray:
        contents = tuple(place.element(position).load() for position in range(layout.words))
    else:
        parts = {key: _local_copy(context, place.part(key), moves) for key in keys_of(layout)}
        contents = tuple(parts.values()) if issubclass(layout.cls, Sequence) else Fields(parts)
    copy = Ref(layout.cls, contents)
    partners = heap.partners_of(context, place.region) + [None] * bool(_copied_to(context, place.region))
    note_copies(context, copy, [Copy(None, each) for each in partners])
    moves.append((place, copy))
    return heap.as_thing(copy, layout)
