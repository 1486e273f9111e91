"""The machine-code functions of a plant. Each takes (world, wires, tables, lanes) and returns lanes.

A reactive plant has LANES worlds side by side, and doubles on its wires. An acting plant has one world, and
its wires are a machine's memory.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem
from evoboard_sim.translator import harness
from evoboard_sim.translator.codegen import entry_point
from evoboard_sim.translator.emitter import BIT, INT32, INT64, Emitter, Value
from evoboard_sim.translator.flow import choose
from evoboard_sim.translator.layout import Layout, Repeated, Scalar
from evoboard_sim.translator.memory import Memory, Place, Tables
from evoboard_sim.translator.statements import Compilation
from evoboard_vm import opcodes as op

LANES = 32
SATURATED = 1 << LANES
"""Set in the result if some reading was out of range."""
MOST_FLAGS = 6


def decision_count(interface: Interface) -> int:
    """The entries in a table of decisions by program counter and flags; 0 if flags are not all it sees."""
    sensors = interface.sensors
    fits = interface.actions and interface.outputs == 1 and len(sensors) <= MOST_FLAGS
    return (
        op.MAX_IMAGE_BYTES + 1 << len(sensors) if fits and all(each.type == "flag" for each in sensors) else 0
    )


class Entries:
    def __init__(self, problem: Problem[Any], interface: Interface, layout: Layout, width: int) -> None:
        self.problem, self.interface, self.layout, self.width = problem, interface, layout, width
        self.module = ir.Module()
        self.tables = Tables()
        self.faults = [""]
        self._define("observe", self._observe, masked=True)
        # Masks would double the work, so idle lanes must hold copies of a running one.
        self._define("advance", self._advance, masked=False)
        self._define("finish", self._finish, masked=True)
        self._define(
            "follow", self._follow if decision_count(self.interface) else lambda: False, masked=False
        )

    def _observe(self) -> Any:
        compile, interface, emit = self.compilation.compile, self.interface, self.compilation.emit
        readings = compile(harness.read, self.problem, interface, self.world)
        wires = Place(self.memory, Repeated(self.wire, op.MAX_SLOTS), op.FIRST_SENSOR)
        outside = emit.convert(compile(harness.send, interface, readings, wires), bool)
        with emit.rarely(outside):
            compile(harness.saturate, interface, readings, self.world, wires)
            self._report(INT64(SATURATED * (self.width > 1)))
        return compile(harness.goes_on, self.problem, self.world)

    def _advance(self) -> Any:
        first = op.FIRST_SENSOR + len(self.interface.sensors)
        outputs = tuple(self.memory.load(first + at, self.wire.kind) for at in range(self.interface.outputs))
        self.compilation.compile(harness.act, self.problem, self.interface, self.world, outputs)
        return self._observe()

    def _finish(self) -> bool:
        self.compilation.compile(harness.finish, self.problem, self.world)
        return False

    def _follow(self) -> Any:
        """Its last argument is the address of the decisions, not lanes."""
        emit = self.compilation.emit
        address = emit.builder.inttoptr(emit.builder.function.args[3], ir.PointerType())
        decisions = Place(
            Memory(emit, address, None, int_type=INT32),
            Repeated(Repeated(self.wire, 2), decision_count(self.interface)),
        )
        memory = Place(self.memory, Repeated(self.wire, op.MAX_SLOTS))
        return self.compilation.compile(
            harness.follow, self.problem, self.interface, self.world, memory, decisions
        )

    def _report(self, bits: Any) -> None:
        builder = self.compilation.emit.builder
        builder.store(builder.or_(builder.load(self.result), bits), self.result)

    def _on_fault(self, condition: Any, cause: str) -> None:
        if not isinstance(condition, Value) and not condition:
            return
        emit, fault = self.compilation.emit, self.world.field("fault")
        message = f"{self.compilation.position}: {cause}"
        if message not in self.faults:
            self.faults.append(message)
        with emit.rarely(emit.convert(condition, bool)):
            is_first = emit.apply("&", condition, emit.apply("==", fault.read(), 0))
            choose(emit, is_first, lambda: fault.write(self.faults.index(message)), lambda: None)

    def _define(self, name: str, body: Callable[[], Any], masked: bool) -> None:
        """Run `body` on each block of lanes, up to the highest lane asked for."""
        function = entry_point(self.module, name)
        world, wires, tables, lanes = function.args
        emit = Emitter(function, self.width)
        emit.on_fault, builder, is_reactive = self._on_fault, emit.builder, self.width > 1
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
        self.world = Place(Memory(emit, world, stride), self.layout)
        self.memory = Memory(emit, wires, stride, int_type=INT32)
        self.wire = Scalar(float if is_reactive else int)
        self.compilation = Compilation(emit, self.tables, Memory(emit, tables, None))
        running = body()
        self._report(builder.shl(emit.lane_bits(emit.apply("&", emit.mask, running)), first))
        following = builder.add(first, INT64(self.width))
        builder.store(following, counter)
        more = builder.icmp_unsigned("!=", builder.lshr(lanes, following), INT64(0))
        builder.cbranch(more if is_reactive else BIT(0), block, done)
        builder.position_at_end(done)
        builder.ret(builder.load(self.result))
