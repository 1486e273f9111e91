"""A problem compiled to machine code, and the start states of its cases."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from evoboard_sim.errors import EvoboardError, error_in_users_file
from evoboard_sim.evaluator import Integers
from evoboard_sim.native import harness
from evoboard_sim.native.codegen import MachineCode
from evoboard_sim.native.emitter import BIT, INT32, INT64, Emitter, Unsupported, Value
from evoboard_sim.native.flow import choose
from evoboard_sim.native.layout import Layout, Record, Repeated, Scalar, layout_of, pack
from evoboard_sim.native.memory import Memory, Place, Tables
from evoboard_sim.native.statements import Compilation
from evoboard_sim.problem import Problem

BLOCK = 8
"""Reactive plants step this many cases with each instruction."""
LANES = 4 * BLOCK
MAX_STEPS = 10_000_000
MAX_CASES = 1_000_000
MAX_CASE_WORDS = 100_000_000
ENTRY_POINTS = (harness.observe, harness.advance, harness.finish)


class PlantCode(NamedTuple):
    """What kernels need of a plant. Entry points take (world, wires, tables, lanes) and return lanes."""

    observe: int
    advance: int
    finish: int
    tables: int
    stride: int
    """Words between a world's fields: LANES if reactive, where wires are doubles; 1 if acting, with int32."""
    words: int
    sensors: int
    outputs: int
    float_words: Integers
    """The fields in which a diverged plant shows."""


def entry_point(module: ir.Module, name: str) -> ir.Function:
    function = ir.Function(module, ir.FunctionType(INT64, [ir.PointerType()] * 3 + [INT64]), name)
    for address in function.args[:3]:
        address.add_attribute("noalias")
    function.attributes.add("nounwind")
    return function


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
    def __init__(self, problem: Problem[Any]) -> None:
        if not 1 <= problem.steps <= MAX_STEPS:
            raise EvoboardError(f"steps must be between 1 and {MAX_STEPS:,}, not {problem.steps}")
        self.problem, self.steps = problem, problem.steps
        self.interface = interface = problem.interface
        self._tables = Tables()
        self._faults = [""]
        self._width, self._stride = (BLOCK, LANES) if interface.actuators else (1, 1)
        with self._blaming_start():
            self._layout = layout_of(self._start(np.random.default_rng(0), 0))
        module = ir.Module()
        for body in ENTRY_POINTS:
            self._define(entry_point(module, body.__name__), body)
        self._assembly = str(module)
        self._words, self._table_words = self._layout.words, self._tables.words
        self._float_words = np.array(sorted(_float_words(self._layout)), np.int64)
        self._link()

    def _link(self) -> None:
        self._machine_code = MachineCode(self._assembly)
        observe, advance, finish = (self._machine_code.address(body.__name__) for body in ENTRY_POINTS)
        sizes = (self._stride, self._words, len(self.interface.sensors), self.interface.outputs)
        self.code = PlantCode(
            observe, advance, finish, self._table_words.ctypes.data, *sizes, self._float_words
        )

    def __getstate__(self) -> dict[str, Any]:
        """A plant travels to a cluster as compiled code, so the workers need none of the user's files."""
        stays_here = ("problem", "code", "_layout", "_tables", "_machine_code")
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
            for case, row in enumerate(rows):
                pack(self._start(rng, case), self._layout, row)
        return rows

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

    def _define(self, function: ir.Function, body: Callable[..., bool]) -> None:
        world_address, wires_address, tables_address, lanes = function.args
        emit = Emitter(function, self._width)
        reactive = self._width > 1
        joins_running_cases = body is harness.observe
        if reactive:
            bits = emit.builder.trunc(lanes, ir.IntType(BLOCK))
            emit.mask = Value(bool, emit.builder.bitcast(bits, emit.lanes_of(BIT)))
        world = Place(Memory(emit, world_address, self._stride), self._layout)
        wires = Place(
            Memory(emit, wires_address, self._stride, masked=joins_running_cases, int_type=INT32),
            Repeated(
                Scalar(float if reactive else int), len(self.interface.sensors) + self.interface.outputs
            ),
        )
        compilation = Compilation(emit, self._tables, Memory(emit, tables_address, None))

        def on_fault(condition: Any, cause: str) -> None:
            if not isinstance(condition, Value) and not condition:
                return
            message = f"{compilation.position}: {cause}"
            if message not in self._faults:
                self._faults.append(message)
            first = emit.apply("==", world.field("fault").read(), 0)
            record = lambda: world.field("fault").write(self._faults.index(message))  # noqa: E731
            choose(emit, condition, lambda: choose(emit, first, record, lambda: None), lambda: None)

        emit.on_fault = on_fault
        running = compilation.compile(body, self.problem, self.interface, world, wires)
        emit.builder.ret(emit.lane_bits(emit.apply("&", emit.mask, running)))
