"""Loops whose number of turns is only known at run time."""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

from llvmlite import ir

from evoboard_sim.translator.faults import Unsupported
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.merging import TOO_VARIED, Merger
from evoboard_sim.translator.flow.things import (
    UNUSED,
    Array,
    Cell,
    Either,
    Fields,
    Function,
    Method,
    Option,
    Ref,
    next_serial,
    options_of,
)
from evoboard_sim.translator.llvm.emitter import INT32, INT64, Emitter
from evoboard_sim.translator.numbers import Value, kind_of_types, types_of

MAX_REHEARSALS = 24
PATIENT_REHEARSALS = 5
"""What still gains options after these is given up, which matters only if it is read."""


class Carried(Value):
    """A number that a loop changes."""


def repeat(context: Context, goes_on: Callable[[Value], Any], turn: Callable[[Value], None]) -> None:
    """Run `turn(number)` while `goes_on(number)`, which must change nothing. A case that fails leaves."""
    _Loop(context, turn).write(goes_on)


class _Loop:
    """First rehearsed, to find what its variables may hold as a turn begins, and then written."""

    def __init__(self, context: Context, turn: Callable[[Value], None]) -> None:
        self._context = context
        self._emit = context.emit
        self._turn = turn
        self._first_serial = next_serial()
        self._slots: dict[Value, Any] = {}
        self._shapes: dict[Cell, Any] = {}
        """For each older cell that the loop changes, all that it may hold, with `Carried` numbers."""
        self._is_settled = False
        with scrap_builder(self._emit):
            for rehearsal in range(MAX_REHEARSALS):
                self._is_settled = True
                context.explore(functools.partial(self._rehearse, rehearsal >= PATIENT_REHEARSALS))
                if self._is_settled:
                    return
        raise Unsupported("a list or object keeps growing in this loop; give it a fixed length")

    def _merger(self, join: Callable[[Any, Any], Any]) -> Merger:
        return Merger(self._first_serial, join, may_blend=self._context.may_blend)

    def _rehearse(self, gives_up: bool) -> None:
        def widen(shape: Any, number: Any) -> Any:
            if number is UNUSED or (isinstance(shape, Carried) and types_of(number) <= shape.types):
                return shape
            merger.has_grown = True
            types = types_of(number) | (frozenset() if shape is UNUSED else types_of(shape))
            return Carried(kind_of_types(types), None, types)

        self._begin_turn()
        self._turn(self._number(self._emit.builder.phi(INT64)))
        changed = dict(self._context.path.before)
        self._compact(changed)
        merger = self._merger(widen)
        shapes = {
            cell: merger.merge(self._shapes.get(cell, old), cell.value) for cell, old in changed.items()
        }
        self._is_settled = not merger.has_grown and len(shapes) == len(self._shapes)
        for cell, shape in self._shapes.items() if gives_up else ():
            if _option_count(shapes[cell]) > _option_count(shape):
                shapes[cell] = TOO_VARIED
        self._shapes = shapes

    def write(self, goes_on: Callable[[Value], Any]) -> None:
        context, emit, builder = self._context, self._emit, self._emit.builder
        self._save(None)
        entry, (top, body, after) = builder.block, (builder.append_basic_block() for _ in range(3))
        builder.branch(top)
        builder.position_at_end(top)
        counter = builder.phi(INT64)
        counter.add_incoming(INT64(0), entry)
        number = self._number(counter)
        self._begin_turn()
        is_running = emit.convert(emit.all(goes_on(number), context.is_sound()), bool)
        builder.cbranch(emit.in_any_lane(is_running), body, after)
        builder.position_at_end(body)
        outer = emit.mask
        emit.mask = emit.all(outer, is_running) if emit.width > 1 else outer

        def turn() -> None:
            self._turn(number)
            self._compact(self._shapes)
            self._save(emit.mask)

        context.explore(turn)
        emit.mask = outer
        counter.add_incoming(builder.add(counter, INT64(1)), builder.block)
        builder.branch(top)
        builder.position_at_end(after)

    def _number(self, counter: Any) -> Value:
        emit = self._emit
        if emit.width > 1:
            lanes = ir.Constant(emit.llvm_type(int), ir.Undefined)
            first_lane = emit.builder.insert_element(lanes, counter, INT32(0))
            counter = emit.builder.shuffle_vector(first_lane, lanes, ir.Constant(emit.lanes_of(INT32), None))
        return Value(int, counter, bounds=(0, 2**62))

    def _slot(self, carried: Value) -> Any:
        builder = self._emit.builder
        if carried not in self._slots:
            with builder.goto_entry_block():
                self._slots[carried] = builder.alloca(self._emit.llvm_type(carried.kind))
        return self._slots[carried]

    def _load(self, carried: Any, _: Any = None) -> Any:
        if not isinstance(carried, Carried):
            return carried
        return Value(carried.kind, self._emit.builder.load(self._slot(carried)), carried.types)

    def _begin_turn(self) -> None:
        merger = self._merger(self._load)
        for cell, shape in self._shapes.items():
            self._context.set(cell, merger.merge(shape, UNUSED))
        for cell in merger.made:
            self._context.watch(cell)

    def _save(self, mask: Any) -> None:
        """Lanes outside the mask keep what they had. There is none before the first turn."""
        emit = self._emit

        def store(carried: Any, number: Any) -> Any:
            if isinstance(carried, Carried) and (mask is None or number is not UNUSED):
                number = 0 if number is UNUSED else number
                kept = emit.select(mask, number, self._load(carried)) if isinstance(mask, Value) else number
                emit.builder.store(emit.llvm(kept, carried.kind), self._slot(carried))
            return carried

        if mask is None:
            self._slots.clear()
        merger = self._merger(store)
        for cell, shape in self._shapes.items():
            merger.merge(shape, cell.value)
        if merger.has_grown:
            raise Unsupported("this loop shares its lists or objects in too many ways; copy them")

    def _compact(self, cells: Iterable[Cell]) -> None:
        """Where a variable holds one of several objects that nothing else does, make them one."""
        holders: Counter[Cell] = Counter()

        def count(thing: Any) -> None:
            if isinstance(thing, Cell) and thing.serial >= self._first_serial:
                holders[thing] += 1
                parts = [thing.value] if holders[thing] == 1 else []
            else:
                parts = _parts(thing)
            for part in parts:
                count(part)

        cells = list(cells)
        for cell in cells:
            count(cell.value)
        for cell in [*cells, *holders] if holders else ():
            self._context.set(cell, self._compacted(cell.value, holders))

    def _compacted(self, thing: Any, holders: Counter[Cell]) -> Any:
        if isinstance(thing, Array):
            return replace(thing, buffer=self._compacted(thing.buffer, holders))
        if isinstance(thing, Fields):
            return Fields({key: self._compacted(part, holders) for key, part in thing.items()})
        if isinstance(thing, tuple):
            return tuple.__new__(type(thing), [self._compacted(part, holders) for part in thing])
        if not isinstance(thing, Either):
            return thing
        groups: dict[Any, list[Option]] = {}
        for at, (holds, each) in enumerate(thing.options):
            is_alone = isinstance(each, Ref) and holders[each] == 1
            groups.setdefault(each.cls if is_alone else at, []).append(
                Option(holds, self._compacted(each, holders))
            )
        options = [self._fused(group, holders) if len(group) > 1 else group[0] for group in groups.values()]
        return Either(tuple(options)) if len(options) > 1 else options[0].thing

    def _fused(self, group: list[Option], holders: Counter[Cell]) -> Option:
        contents = self._context.each_option(Either(tuple(group)), lambda ref: ref.value)
        fused = Ref(group[0].thing.cls, self._compacted(contents, holders))
        for _, ref in group:
            fused.copies |= ref.copies
            fused.is_blended |= ref.is_blended
        return Option(self._emit.any(*(each.holds for each in group)), fused)


def _parts(thing: Any) -> list[Any]:
    match thing:
        case tuple():
            return list(thing)
        case Fields():
            return list(thing.values())
        case Either():
            return [each.thing for each in thing.options]
        case Array():
            return [thing.buffer]
        case Method():
            return [thing.owner]
        case Function():
            return [*thing.captured.values(), *thing.defaults.values()]
    return []


def _option_count(thing: Any) -> int:
    return len(options_of(thing)) + sum(map(_option_count, _parts(thing)))


class _Scrap:
    """Stands in for a builder and all it makes. Making real instructions takes longer than translating."""

    def __getattr__(self, _: str) -> Self:
        return self

    def __call__(self, *_: Any, **__: Any) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    __enter__ = __call__


@contextlib.contextmanager
def scrap_builder(emit: Emitter) -> Iterator[None]:
    real, emit.builder = emit.builder, _Scrap()
    try:
        yield
    finally:
        emit.builder = real
