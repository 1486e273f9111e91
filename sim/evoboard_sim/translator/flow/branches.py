"""Branches whose conditions are only known at run time."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from evoboard_sim.translator.faults import Raised, Severity
from evoboard_sim.translator.flow.merging import Merger
from evoboard_sim.translator.flow.things import UNUSED, Cell, Either, Option, Ref, next_serial, usable
from evoboard_sim.translator.llvm.emitter import Emitter, joined
from evoboard_sim.translator.llvm.memory import Place
from evoboard_sim.translator.numbers import Uniform, Value, bounds_of, kind_of

Action = Callable[[], Any]


def nothing() -> None:
    pass


@dataclass
class Path:
    """What one way through some code did. Its changes are undone until it is merged."""

    first_serial: int = field(default_factory=next_serial)
    before: dict[Cell, Any] = field(default_factory=dict)
    after: dict[Cell, Any] = field(default_factory=dict)
    result: Any = UNUSED
    raised: Raised | None = None

    def value_of(self, cell: Cell) -> Any:
        return UNUSED if self.raised else self.after.get(cell, cell.value)


class Flow(ABC):
    """Runs the translator down both sides of each branch, and merges what they did."""

    def __init__(self, emit: Emitter, may_blend: bool) -> None:
        self.emit = emit
        self.may_blend = may_blend
        self.in_memory: list[Ref] = []
        """The references that a change of memory may concern."""
        self.path = Path()
        self._open_choices = 0

    @abstractmethod
    def fault(self, condition: Any, cause: str, severity: Severity) -> None:
        """Record, for the lanes in which the condition holds, that Python raises here."""

    @abstractmethod
    def calls_unwound(self) -> contextlib.AbstractContextManager[None]:
        """Forgets the calls that an exception leaves open."""

    def set(self, cell: Cell, value: Any) -> None:
        if cell.serial < self.path.first_serial:
            self.path.before.setdefault(cell, cell.value)
        cell.value = value
        self.watch(cell)

    def watch(self, cell: Cell) -> None:
        if isinstance(cell, Ref) and (cell.copies or isinstance(cell.value, Place | Either)):
            self.in_memory.append(cell)

    def choose(self, condition: Any, yes: Action, no: Action = nothing) -> Any:
        """`yes() if condition else no()`."""
        condition = self.emit.truth(condition)
        if not isinstance(condition, Value):
            return yes() if condition else no()
        is_real = self.emit.width == 1 or isinstance(condition, Uniform)
        fork = (_Branches if is_real else _Masks)(self.emit, condition)
        paths = []
        for side, action in enumerate((yes, no)):
            with fork.side(side):
                paths.append(self.explore(action))
        merger = Merger(paths[0].first_serial, fork.join, [each.after for each in paths], self.may_blend)
        result = merger.merge(paths[0].result, paths[1].result)
        changed = dict.fromkeys([*paths[0].after, *paths[1].after])
        values = [merger.merge(paths[0].value_of(cell), paths[1].value_of(cell)) for cell in changed]
        fork.close()
        for cell, value in zip(changed, values, strict=True):
            self.set(cell, value)
        for cell in merger.made:
            self.watch(cell)
        if paths[0].raised and paths[1].raised:
            raise paths[0].raised
        return result

    def each_option(self, thing: Any, action: Callable[[Any], Any]) -> Any:
        """`action(thing)`, for whichever thing an `Either` turns out to be."""
        if not isinstance(thing, Either):
            return action(usable(thing))
        self._open_choices += 1
        try:
            return self._first_of(thing.options, action)
        finally:
            self._open_choices -= 1

    def each_combination(self, things: Sequence[Any], action: Callable[..., Any]) -> Any:
        """`action(*things)`, with no `Either` among them."""
        at = next((at for at, thing in enumerate(things) if isinstance(thing, Either)), None)
        if at is None:
            return action(*things)
        before, thing, after = things[:at], things[at], things[at + 1 :]
        return self.each_option(thing, lambda each: self.each_combination([*before, each, *after], action))

    def _first_of(self, options: Sequence[Option], action: Callable[[Any], Any]) -> Any:
        (holds, thing), *others = options
        if not others:
            return self.each_option(thing, action)
        return self.choose(
            holds, lambda: self.each_option(thing, action), lambda: self._first_of(others, action)
        )

    def explore(self, action: Action) -> Path:
        """Compile something that runs only at times, and undo what it did to the variables."""
        outer, watched = self.path, len(self.in_memory)
        path = self.path = Path()
        with self.calls_unwound():
            try:
                path.result = action()
            except Raised as error:
                if error.severity is Severity.MISUSE and not self._open_choices:
                    raise
                self.fault(True, str(error), error.severity)
                path.raised = error
        for cell, value in path.before.items():
            path.after[cell], cell.value = cell.value, value
        self.path = outer
        del self.in_memory[watched:]
        return path


class _Masks:
    """Both sides run in every lane, and the lanes that take the other keep what they had."""

    def __init__(self, emit: Emitter, condition: Value) -> None:
        self._emit, self._condition = emit, condition

    @contextlib.contextmanager
    def side(self, side: int) -> Iterator[None]:
        emit, outer = self._emit, self._emit.mask
        emit.mask = emit.all(outer, emit.negation(self._condition) if side else self._condition)
        yield
        emit.mask = outer

    def join(self, a: Any, b: Any) -> Any:
        if a is UNUSED or b is UNUSED:
            return b if a is UNUSED else a
        return self._emit.select(self._condition, a, b)

    def close(self) -> None:
        pass


class _Branches:
    """Only one side runs."""

    def __init__(self, emit: Emitter, condition: Value) -> None:
        self._emit = emit
        self._blocks = [emit.builder.append_basic_block() for _ in range(2)]
        self._after = emit.builder.append_basic_block()
        emit.builder.cbranch(condition.llvm, *self._blocks)

    @contextlib.contextmanager
    def side(self, side: int) -> Iterator[None]:
        self._emit.builder.position_at_end(self._blocks[side])
        yield
        self._blocks[side] = self._emit.builder.block

    def join(self, a: Any, b: Any) -> Value:
        emit, builder = self._emit, self._emit.builder
        known = [side for side in (a, b) if side is not UNUSED]
        kind = kind_of(*known)
        blank = min(max(0, bounds_of(known[0])[0]), bounds_of(known[0])[1]) if kind is int else 0
        builder.position_at_end(self._after)
        phi = builder.phi(emit.llvm_type(kind))
        for number, end in zip((a, b), self._blocks, strict=True):
            builder.position_at_end(end)
            phi.add_incoming(emit.llvm(blank if number is UNUSED else number, kind), end)
        return joined(kind, phi, known[0], known[-1])

    def close(self) -> None:
        builder = self._emit.builder
        for end in self._blocks:
            builder.position_at_end(end)
            builder.branch(self._after)
        builder.position_at_end(self._after)
