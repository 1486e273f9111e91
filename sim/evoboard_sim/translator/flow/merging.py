"""Joins what two paths through the code left in their variables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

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
    Sharing,
    Transient,
    Unusable,
    options_of,
)
from evoboard_sim.translator.llvm.memory import Place
from evoboard_sim.translator.numbers import Value, hull, is_number

MAX_OPTIONS = 64
TOO_VARIED = Unusable(
    "this may be too many different things here; give it one length and kind, and do not share it"
)
OUTLIVED = Unusable("a generator or iterator must be used in the branch that makes it; make it a list")
MERGED_BY_CLASS = (Ref, Cell, Place, Array, Method, Function, Fields, Sharing, Either, Unusable)


class Merger:
    """Walks two structures together, and calls `join` on each pair of numbers that may differ.

    A list or object that a path made itself cannot exist on the other, so one from each may become one.
    Older ones stay apart, as the options of an `Either`; or else, which is faster and is right for as long
    as none of them changes, their contents are blended into a new one. Either side may be `UNUSED`.
    """

    def __init__(
        self,
        first_new_serial: int,
        join: Callable[[Any, Any], Any],
        changes: Sequence[Mapping[Cell, Any]] = ({}, {}),
        may_blend: bool = False,
    ) -> None:
        """`changes` are what each path left in older cells."""
        self.made: list[Cell] = []
        self.has_grown = False
        """Whether the second side brought anything that the first did not allow for."""
        self._first_new_serial = first_new_serial
        self._join = join
        self._changes = changes
        self._may_blend = may_blend
        self._became: tuple[dict[Cell, Cell], dict[Cell, Cell]] = ({}, {})

    def merge(self, a: Any, b: Any) -> Any:
        if a is b:
            return a
        self.has_grown |= a is UNUSED
        if not isinstance(a, Either) and not isinstance(b, Either) and self._are_alike(a, b):
            return self._merge_alike(a, b)
        return self._merge_options(a, b)

    def _merge_options(self, a: Any, b: Any) -> Any:
        for each in (a, b):
            if isinstance(each, Unusable):
                self.has_grown |= each is not a
                return each
        ours, theirs = options_of(a), options_of(b)
        absent = [Option(UNUSED if side is UNUSED else False, UNUSED) for side in (a, b)]
        merged = []
        for option in ours:
            partner = next((each for each in theirs if self._are_alike(option.thing, each.thing)), absent[1])
            theirs = [each for each in theirs if each is not partner]
            merged.append(self._merge_option(option, partner))
        merged += [self._merge_option(absent[0], option) for option in theirs]
        if len(merged) > MAX_OPTIONS:
            return TOO_VARIED
        return merged[0].thing if len(merged) == 1 else Either(tuple(merged))

    def _merge_option(self, a: Option, b: Option) -> Option:
        self.has_grown |= a.thing is UNUSED
        return Option(self.merge(a.holds, b.holds), self.merge(a.thing, b.thing))

    def _is_new(self, thing: Any) -> bool:
        return isinstance(thing, Cell) and thing.serial >= self._first_new_serial

    def _are_alike(self, a: Any, b: Any) -> bool:
        if a is b or a is UNUSED or b is UNUSED or (is_number(a) and is_number(b)):
            return True
        if type(a) is not type(b):
            return False
        match a:
            case Cell():
                return self._can_become_one(a, b) or self._can_blend(a, b)
            case Place():
                return a.memory is b.memory and a.layout is b.layout
            case Array():
                return a.types == b.types and np.array_equal(a.positions, b.positions)
            case Fields():
                return list(a) == list(b)
            case tuple():
                return len(a) == len(b)
            case Method():
                return a.function is b.function
            case Function():
                cells = zip(a.captured.values(), b.captured.values(), strict=False)
                return a.node is b.node and all(self._are_alike(*pair) for pair in cells)
        return isinstance(a, Sharing) or (isinstance(a, str | range) and a == b)

    def _can_become_one(self, a: Cell, b: Cell) -> bool:
        are_new = self._is_new(a) and self._is_new(b)
        is_same_class = getattr(a, "cls", None) is getattr(b, "cls", None)
        return are_new and is_same_class and self._became[0].get(a) is self._became[1].get(b)

    def _can_blend(self, a: Cell, b: Cell) -> bool:
        if not (self._may_blend and isinstance(a, Ref) and isinstance(b, Ref) and a.cls is b.cls):
            return False
        ours, theirs = self._contents(a, b)
        return (
            not a.copies
            and not b.copies
            and isinstance(ours, tuple | Fields)
            and self._are_alike(ours, theirs)
        )

    def _contents(self, a: Cell, b: Cell) -> list[Any]:
        return [changes.get(cell, cell.value) for changes, cell in zip(self._changes, (a, b), strict=True)]

    def _blend(self, a: Ref, b: Ref) -> Ref:
        self.has_grown |= not (self._is_new(a) and a.is_blended)
        blend = Ref(a.cls, self.merge(*self._contents(a, b)))
        for each in (blend, a, b, self._became[0].get(a), self._became[1].get(b)):
            if isinstance(each, Ref):
                each.is_blended = True
        return blend

    def _merge_alike(self, a: Any, b: Any) -> Any:
        sample = b if a is UNUSED else a
        if is_number(sample):
            return self._merge_numbers(a, b)
        if isinstance(sample, tuple):
            items = self._merge_each(a, b, range(len(sample)))
            return tuple(items) if type(sample) is tuple else tuple.__new__(type(sample), items)
        if isinstance(sample, Transient) or (isinstance(sample, slice) and a is not b):
            return OUTLIVED
        return self._merge_structures(sample, a, b) if isinstance(sample, MERGED_BY_CLASS) else sample

    def _merge_numbers(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Value) and not isinstance(b, Value):
            if a is UNUSED or b is UNUSED:
                return b if a is UNUSED else a
            if type(a) is type(b) and repr(a) == repr(b):
                return a
        return self._join(a, b)

    def _merge_structures(self, sample: Any, a: Any, b: Any) -> Any:
        def merged(name: str) -> Any:
            return self.merge(_attribute(a, name), _attribute(b, name))

        match sample:
            case Ref() if a is not UNUSED and b is not UNUSED and not self._can_become_one(a, b):
                return self._blend(a, b)
            case Cell():
                return self._merge_cells(sample, a, b) if self._is_new(sample) else sample
            case Place():
                return self._merge_places(sample, a, b)
            case Array():
                return replace(sample, buffer=merged("buffer"), shift=merged("shift"))
            case Fields():
                return Fields(zip(sample, self._merge_each(a, b, list(sample)), strict=True))
            case Method():
                return Method(sample.function, merged("owner"))
            case Function():
                captured, defaults = (self._merge_named(a, b, name) for name in ("captured", "defaults"))
                return replace(sample, captured=captured, defaults=defaults)
            case Sharing() if a is not UNUSED and b is not UNUSED:
                self.has_grown |= not b <= a
                return Sharing(a | b)
        return sample

    def _merge_each(self, a: Any, b: Any, keys: Sequence[Any]) -> list[Any]:
        return [self.merge(*(side if side is UNUSED else side[key] for side in (a, b))) for key in keys]

    def _merge_named(self, a: Any, b: Any, name: str) -> Mapping[str, Any]:
        ours, theirs = _attribute(a, name), _attribute(b, name)
        keys = list(theirs if ours is UNUSED else ours)
        return dict(zip(keys, self._merge_each(ours, theirs, keys), strict=True))

    def _merge_cells(self, sample: Cell, a: Any, b: Any) -> Cell:
        if known := self._became[a is UNUSED].get(sample):
            return known
        cell = Ref(sample.cls, UNUSED) if isinstance(sample, Ref) else Cell(UNUSED, sample.is_constant)
        cell.is_captured = sample.is_captured
        for became, side in zip(self._became, (a, b), strict=True):
            if side is not UNUSED:
                became[side] = cell
            if isinstance(cell, Ref) and side is not UNUSED:
                is_news = not side.copies <= cell.copies or (side.is_blended and not cell.is_blended)
                self.has_grown |= side is b and is_news
                cell.copies |= side.copies
                cell.is_blended |= side.is_blended
        self.made.append(cell)
        cell.value = self.merge(_attribute(a, "value"), _attribute(b, "value"))
        return cell

    def _merge_places(self, sample: Place, a: Any, b: Any) -> Place:
        # A path that has failed still runs on, so even its addresses must be sound.
        lowest = replace(sample, offset=sample.starts[0])
        a, b = (lowest if side is UNUSED else side for side in (a, b))
        starts = hull(a.starts, b.starts)
        self.has_grown |= starts != a.starts
        return replace(sample, offset=self.merge(a.offset, b.offset), starts=starts)


def _attribute(side: Any, name: str) -> Any:
    return side if side is UNUSED else getattr(side, name)
