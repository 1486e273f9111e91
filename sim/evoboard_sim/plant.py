"""A problem compiled to machine code, and the start states of its cases."""

import contextlib
import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.errors import EvoboardError, error_in_users_file
from evoboard_sim.evaluator import Integers
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem
from evoboard_sim.translator import harness
from evoboard_sim.translator.codegen import MachineCode, vector_width
from evoboard_sim.translator.emitter import Unsupported
from evoboard_sim.translator.entries import Entries
from evoboard_sim.translator.layout import Layout, Record, Repeated, dtype_of, layout_of, pack

MAX_STEPS = 10_000_000
MAX_CASES = 1_000_000
MAX_CASE_WORDS = 100_000_000
ENTRY_POINTS = ("observe", "advance", "finish", "follow")


class PlantCode(NamedTuple):
    """What kernels need of a plant: the addresses of `entries.py`, and sizes."""

    observe: int
    advance: int
    finish: int
    follow: int
    tables: int
    width: int
    """Cases per instruction: 1 for an acting plant."""
    steps: int
    words: int
    sensors: int
    outputs: int
    float_words: Integers
    """The fields in which a diverged plant shows."""


def _float_words(layout: Layout, at: int = 0) -> Iterator[int]:
    if isinstance(layout, Record):
        for offset, field in layout.fields.values():
            yield from _float_words(field, at + offset)
    elif isinstance(layout, Repeated):
        for offset in _float_words(layout.item):
            yield from range(at + offset, at + layout.words, layout.item.words)
    elif layout.kind is float:
        yield at


class Plant:
    def __init__(self, problem: Problem[Any], interface: Interface | None = None) -> None:
        """Another `interface` may narrow the ranges outside which readings are counted."""
        if not 1 <= problem.steps <= MAX_STEPS:
            raise EvoboardError(f"steps must be between 1 and {MAX_STEPS:,}, not {problem.steps}")
        self.problem, self.steps = problem, problem.steps
        self.interface = interface or problem.interface
        self._width = vector_width() if problem.actuators else 1
        with self._blaming_start():
            self._layout = layout_of(self._start(np.random.default_rng(0), 0))
        entries = Entries(problem, self.interface, self._layout, self._width)
        self._assembly, self._faults = str(entries.module), entries.faults
        self._words, self._table_words = self._layout.words, entries.tables.words
        self._float_words = np.array(sorted(_float_words(self._layout)), np.int64)
        self._link()

    def _link(self) -> None:
        self._machine_code = MachineCode(self._assembly)
        observe, advance, finish, follow = map(self._machine_code.address, ENTRY_POINTS)
        tables, sizes = (
            self._table_words.ctypes.data,
            (self._width, self.steps, self._words, len(self.interface.sensors), self.interface.outputs),
        )
        self.code = PlantCode(observe, advance, finish, follow, tables, *sizes, self._float_words)

    def __getstate__(self) -> dict[str, Any]:
        """A plant travels to a cluster as compiled code, so the workers need none of the user's files."""
        stays_here = ("problem", "code", "_layout", "_machine_code")
        return {name: value for name, value in vars(self).items() if name not in stays_here}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._link()

    def cases(self, seed: int | np.random.SeedSequence, count: int | None = None) -> Integers:
        """Draw start states, one packed row each."""
        count = self.problem.cases if count is None else count
        most = min(MAX_CASES, MAX_CASE_WORDS // self._layout.words)
        if not 1 <= count <= most:
            raise EvoboardError(f"the number of cases must be between 1 and {most:,}, not {count}")
        rng = np.random.default_rng(seed)
        rows = np.zeros((count, self._layout.words), np.int64)
        with self._blaming_start():
            pack((self._start(rng, case) for case in range(count)), self._layout, rows)
        return rows

    def states(self, rows: Integers) -> Any:
        """Packed rows as an array of records: `plant.states(cases)["x"]` is every case's x."""
        return rows.view(dtype_of(self._layout))["state"][:, 0]

    def digest(self, cases: Integers) -> str:
        """Changes with the plant's code, its tables or these cases, but not with its comments."""
        return hashlib.sha256(
            self._assembly.encode() + self._table_words.tobytes() + cases.tobytes()
        ).hexdigest()

    def check(self, fault: int) -> None:
        """Raise what Python would have raised, had the plant not been compiled."""
        if fault:
            raise EvoboardError(self._faults[fault])

    def _start(self, rng: np.random.Generator, case: int) -> harness.World:
        return harness.World(state=self.problem.start(rng, case))

    @contextlib.contextmanager
    def _blaming_start(self) -> Iterator[None]:
        try:
            yield
        except EvoboardError:
            raise
        except Unsupported as error:
            raise EvoboardError(f"{type(self.problem).__name__}.start(): {error}") from error
        except Exception as error:
            raise error_in_users_file(error, self.problem.start.__code__.co_filename) from error
