"""What all parts of the translator share while they write one machine-code function."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from evoboard_sim.translator.faults import Fault, Severity
from evoboard_sim.translator.flow.branches import Flow
from evoboard_sim.translator.flow.constants import Constants
from evoboard_sim.translator.flow.source import Definition, SourceModule
from evoboard_sim.translator.flow.things import Cell, Sharing
from evoboard_sim.translator.llvm.emitter import Emitter
from evoboard_sim.translator.llvm.memory import ConstantPool, Memory, Place
from evoboard_sim.translator.numbers import Value
from evoboard_sim.translator.state.layout import Region

TRUSTED = "evoboard_sim.translator."
OWN_MODULES = (
    TRUSTED,
    "evoboard_vm.",
    *(f"evoboard_sim.{each}" for each in ("machines.", "interface", "noise")),
)
"""Users call these, but an error is reported at the line of their own that did."""


@dataclass
class Findings:
    """What one pass over a plant learns. If that overturns what it assumed, there must be another."""

    shared: Sharing
    """What is assumed to be shared when a method begins."""
    may_blend: bool
    """Whether it is assumed that no list or object changes once `Merger` has blended it."""
    tables: ConstantPool = field(default_factory=ConstantPool)
    constants: Constants = field(default_factory=Constants)
    faults: list[Fault] = field(default_factory=list)
    """A fault's code is its place here, from 1. It is negative if only the case fails."""
    sources: dict[CodeType, Definition] = field(default_factory=dict)
    """Of each function that was translated."""
    changed_in_place: set[Region] = field(default_factory=set)
    has_widened: bool = False
    """A field turned out to hold more than its layout allowed for."""
    has_new_types: bool = False
    """The same, where the difference is only one such as between NumPy's floats and Python's."""
    relies_on_types: bool = False
    has_single_precision: bool = False

    @property
    def needs_another_pass(self) -> bool:
        return self.has_widened or (self.has_new_types and self.relies_on_types)

    def code_of(self, fault: Fault) -> int:
        if fault not in self.faults:
            self.faults.append(fault)
        number = self.faults.index(fault) + 1
        return -number if fault.severity in (Severity.ARITHMETIC, Severity.LIMIT) else number


class Position:
    """The line that one call has reached."""

    def __init__(self, origin: SourceModule, line: int) -> None:
        self.file = origin.file
        self.line = line
        module: str = origin.globals.get("__name__", "")
        self.is_trusted = module.startswith(TRUSTED)
        self.is_users = not module.startswith(OWN_MODULES)


class Context(Flow):
    """`calls.Translator` completes it."""

    def __init__(self, emit: Emitter, findings: Findings, table_memory: Memory, fault_word: Place) -> None:
        super().__init__(emit, findings.may_blend)
        self.findings = findings
        self.state_memory = fault_word.memory
        self.sharing = Cell(findings.shared)
        self.has_copies = False
        self.changes_of_state = 0
        self.resized: dict[Region, Cell] = {}
        """For a list in the state, the local list that stands in for it while its length differs; or None."""
        self.calls: list[Position] = []
        self.last_users_call: Position | None = None
        self._table_memory = table_memory
        self._fault_word = fault_word

    @abstractmethod
    def call(self, function: Any, /, *args: Any, **keywords: Any) -> Any:
        """Compile a call of anything, in place."""

    @property
    def is_trusted(self) -> bool:
        """Whether this is the translator's own Python, which needs no checks of its arithmetic."""
        return self.calls[-1].is_trusted

    @property
    def position(self) -> str:
        """The user's line being compiled; or else the one that gave the result being used."""
        call = next((each for each in reversed(self.calls) if each.is_users), self.last_users_call)
        return f"{call.file}, line {call.line}" if call else "the problem"

    def note_constant(self, owner: Any, name: str, value: Any) -> None:
        if self.calls[-1].is_users:
            self.findings.constants.note(owner, name, value, self.position)

    def table(self, constant: Any) -> Place:
        """Put a constant sequence in memory, so that it can be indexed at run time."""
        return self.findings.tables.place(constant, self._table_memory)

    def fault(self, condition: Any, cause: str, severity: Severity) -> None:
        if not isinstance(condition, Value) and not condition:
            return
        emit, code = self.emit, self.findings.code_of(Fault(f"{self.position}: {cause}", severity))
        with emit.rarely(condition):
            earlier, mask = self._fault_word.load(), emit.mask
            is_first = emit.all(mask, condition, emit.apply("==", earlier, 0))
            emit.mask = True
            self._fault_word.store(emit.select(is_first, code, earlier))
            emit.mask = mask

    def is_sound(self) -> Any:
        """Whether the case has had no fault yet."""
        return self.emit.apply("==", self._fault_word.load(), 0)

    @contextlib.contextmanager
    def calls_unwound(self) -> Iterator[None]:
        depth = len(self.calls)
        yield
        del self.calls[depth:]
