"""The machine-code functions of a plant. Each takes (world, wires, tables, lanes) and returns lanes.

A reactive plant has LANES worlds side by side, and doubles on its wires. An acting plant has one world, and
its wires are a machine's memory.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Integers
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem
from evoboard_sim.translator import harness
from evoboard_sim.translator.calls import Translator
from evoboard_sim.translator.faults import NotCompiled
from evoboard_sim.translator.flow.context import Findings
from evoboard_sim.translator.flow.things import Sharing
from evoboard_sim.translator.llvm.codegen import entry_point
from evoboard_sim.translator.llvm.emitter import BIT, INT32, INT64, Emitter
from evoboard_sim.translator.llvm.memory import Memory, Place
from evoboard_sim.translator.numbers import Value, only
from evoboard_sim.translator.semantics import heap
from evoboard_sim.translator.state.layout import Layout, Repeated, Scalar
from evoboard_sim.translator.survey import all_causes
from evoboard_vm import opcodes as op

LANES = 32
SATURATED = 1 << LANES
"""Set in the result if some reading was out of range."""
MOST_FLAGS = 6


class PlantCode(NamedTuple):
    """What kernels need of a plant: the addresses of its functions, and sizes."""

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
    failures: Integers
    """For each fault, how many cases it has failed."""


def decision_count(interface: Interface) -> int:
    """The entries in a table of decisions by program counter and flags; 0 if flags are not all it sees."""
    sensors = interface.sensors
    fits = interface.actions and interface.outputs == 1 and len(sensors) <= MOST_FLAGS
    return (
        op.MAX_IMAGE_BYTES + 1 << len(sensors) if fits and all(each.type == "flag" for each in sensors) else 0
    )


def translate(
    problem: Problem[Any], interface: Interface, layout: Layout, shared: Sharing, width: int
) -> tuple[str, Findings]:
    """A plant's LLVM text. The layout widens until it allows for all that the plant stores in it."""
    findings = Findings(shared, may_blend=True)
    while True:
        try:
            entries = _Entries(problem, interface, layout, findings, width)
        except EvoboardError as error:
            if not findings.has_widened and not findings.has_new_types:
                if isinstance(error, NotCompiled):
                    found = all_causes(problem, interface, layout, findings.shared)
                    first = str(error).partition(": ")[0]
                    error.causes += [f"{at}: {cause}" for at, cause in found.items() if at != first]
                raise
        else:
            if not findings.needs_another_pass:
                return str(entries.module), findings
        findings = Findings(findings.shared, findings.may_blend)


class _Entries:
    def __init__(
        self, problem: Problem[Any], interface: Interface, layout: Layout, findings: Findings, width: int
    ) -> None:
        self.problem = problem
        self.interface = interface
        self.layout = layout
        self.findings = findings
        self.width = width
        self.wire = Scalar(only(float if width > 1 else int))
        self.module = ir.Module()
        self._define("observe", self._observe, masked=True)
        # Masks would double the work, so idle lanes must hold copies of a running one.
        self._define("advance", self._advance, masked=False)
        self._define("finish", self._finish, masked=True)
        self._define("follow", self._follow if decision_count(interface) else lambda: False, masked=False)

    def _observe(self) -> Any:
        translate, interface, emit = self.translator.translate, self.interface, self.translator.emit
        readings = translate(harness.read, self.problem, interface, self.world)
        wires = self._wires(op.FIRST_SENSOR)
        is_outside = translate(harness.send, interface, readings, wires)
        with emit.rarely(is_outside):
            translate(harness.saturate, interface, readings, self.world, wires)
            self._report(INT64(SATURATED * (self.width > 1)))
        return translate(harness.goes_on, self.problem, self.world)

    def _advance(self) -> Any:
        first = op.FIRST_SENSOR + len(self.interface.sensors)
        outputs = tuple(self.memory.load(first + at, self.wire.kind) for at in range(self.interface.outputs))
        self.translator.translate(harness.act, self.problem, self.interface, self.world, outputs)
        return self._observe()

    def _finish(self) -> bool:
        self.translator.translate(harness.finish, self.problem, self.world)
        return False

    def _follow(self) -> Any:
        """Its last argument is the address of the decisions, not lanes."""
        emit = self.translator.emit
        address = emit.builder.inttoptr(emit.builder.function.args[3], ir.PointerType())
        rows = Repeated(list, Repeated(tuple, self.wire, 2), decision_count(self.interface))
        decisions = heap.read(self.translator, Place(Memory(emit, address, None, int_type=INT32), rows))
        return self.translator.translate(
            harness.follow, self.problem, self.interface, self.world, self._wires(0), decisions
        )

    def _wires(self, first: int) -> Any:
        place = Place(self.memory, Repeated(list, self.wire, op.MAX_SLOTS), first, (first, first))
        return heap.read(self.translator, place)

    def _report(self, bits: Any) -> None:
        builder = self.translator.emit.builder
        builder.store(builder.or_(builder.load(self.result), bits), self.result)

    def _define(self, name: str, body: Callable[[], Any], masked: bool) -> None:
        """Run `body` on each block of lanes, up to the highest lane asked for."""
        function = entry_point(self.module, name)
        world, wires, tables, lanes = function.args
        emit = Emitter(function, self.width)
        builder, is_reactive = emit.builder, self.width > 1
        self.result, counter = builder.alloca(INT64), builder.alloca(INT64)
        for variable in (self.result, counter):
            builder.store(INT64(0), variable)
        block, done = builder.append_basic_block(), builder.append_basic_block()
        builder.branch(block)
        builder.position_at_end(block)
        first = builder.load(counter)
        if is_reactive and masked:
            bits = builder.trunc(builder.lshr(lanes, first), ir.IntType(self.width))
            emit.mask = Value(bool, builder.bitcast(bits, emit.lanes_of(BIT)))
        world, wires = (
            builder.gep(base, [first], inbounds=True, source_etype=INT64) for base in (world, wires)
        )
        stride = LANES if is_reactive else 1
        place = Place(Memory(emit, world, stride), self.layout)
        self.memory = Memory(emit, wires, stride, int_type=INT32)
        self.translator = Translator(emit, self.findings, Memory(emit, tables, None), place.part("fault"))
        self.world = heap.read(self.translator, place)
        running = body()
        self._carry_sharing_over()
        self._report(builder.shl(emit.lane_bits(emit.all(emit.mask, running)), first))
        following = builder.add(first, INT64(self.width))
        builder.store(following, counter)
        more = builder.icmp_unsigned("!=", builder.lshr(lanes, following), INT64(0))
        builder.cbranch(more if is_reactive else BIT(0), block, done)
        builder.position_at_end(done)
        builder.ret(builder.load(self.result))

    def _carry_sharing_over(self) -> None:
        """What two fields share when one method ends, they share when the next begins."""
        findings, shared = self.findings, self.translator.sharing.value
        findings.has_widened |= not shared <= findings.shared
        findings.shared = Sharing(findings.shared | shared)
