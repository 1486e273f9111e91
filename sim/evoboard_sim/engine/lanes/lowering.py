"""Turns a straight-line image into register code, with its calls inlined."""

from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.engine.jit import part
from evoboard_sim.engine.lanes.graph import (
    MAX_NODES,
    Graph,
    begin,
    binary,
    choose,
    constant,
    new_graph,
    unary,
)
from evoboard_sim.engine.lanes.schedule import Schedule, new_schedule, schedule
from evoboard_sim.evaluator import Integers
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op


class Lowering(NamedTuple):
    """One thread's working arrays."""

    graph: Graph
    schedule: Schedule
    values: Integers
    """Mirrors the machine's memory, with node numbers for numbers."""


def new_lowering() -> Lowering:
    return Lowering(new_graph(), new_schedule(), np.zeros(op.MAX_SLOTS + op.MAX_STACK, np.int64))


@part
def _trace(work: Lowering, image: Any) -> bool:
    """Run the image once on node numbers. False if it jumps, acts or outgrows a bound."""
    graph, values = work.graph, work.values
    pc, sp, frame = (
        op.AT_CODE,
        interpreter.first_cell(image) + image[op.AT_CELLS],
        interpreter.memory_size(image),
    )
    fuel = image[op.AT_FUEL] | image[op.AT_FUEL + 1] << 8
    while graph.total[0] < MAX_NODES - 2 * op.MAX_SLOTS:
        code, operand = image[pc], image[pc + 1]
        pc += 1
        if code >= op.LOAD:
            result = values[code - op.LOAD]
        elif code < op.NEG:
            sp -= 2
            result = binary(graph, code, values[sp], values[sp + 1])
        elif code < op.MINUS_ONE:
            sp -= 1
            result = unary(graph, code, values[sp])
        elif code < op.SELECT:
            result = constant(graph, (code - op.ZERO) * fixed.ONE)
        elif code == op.SELECT:
            sp -= 3
            result = choose(graph, values[sp], constant(graph, 0), values[sp + 1], values[sp + 2])
        elif code == op.WHOLE or code == op.FRACTION or code == op.NUMBER:
            count = 1 if code == op.WHOLE else 2 if code == op.FRACTION else 4
            result = constant(graph, interpreter.signed(image, pc, count) << (15 if code == op.WHOLE else 0))
            pc += count
        elif code == op.PICK:
            result = values[sp - 1 - operand]
            pc += 1
        elif code == op.ACCUMULATE:
            sp -= 2
            result = _accumulate(work, operand, values[sp], values[sp + 1])
            pc += 1
        elif code == op.RETURN:
            result = values[sp - 1]
            sp -= operand + 1
            pc = values[frame]
            frame += 1
        elif code == op.POP or code == op.STORE:
            sp -= 1
            if code == op.STORE:
                values[operand] = values[sp]
                pc += 1
            continue
        elif code == op.CALL:
            routine = operand | image[pc + 1] << 8
            fuel -= 1
            frame -= 1
            if fuel < 0 or sp + image[routine + 2] > frame:
                return False
            values[frame] = pc + 2
            pc = routine + 3
            continue
        else:
            return bool(code == op.END)
        values[sp] = result
        sp += 1
    return False


@part
def _accumulate(work: Lowering, cell: int, amount: int, divisor: int) -> int:
    graph, values = work.graph, work.values
    owed = binary(graph, op.ADD, values[cell + 1], amount)
    paid = binary(graph, op.DIV, owed, divisor)
    values[cell + 1] = binary(graph, op.SUB, owed, binary(graph, op.MUL, paid, divisor))
    values[cell] = binary(graph, op.ADD, values[cell], paid)
    return int(values[cell])


@part
def lower(work: Lowering, image: Any, sensor_ranges: Integers, registers: Any) -> bool:
    """Write code that is right for readings in these ranges. False if the image needs the scalar path."""
    slots = interpreter.first_cell(image) + image[op.AT_CELLS]
    begin(work.graph, slots, sensor_ranges)
    for slot in range(slots):
        work.values[slot] = slot
    if not _trace(work, image):
        return False
    schedule(work.graph, work.schedule, work.values[:slots], registers)
    return True
