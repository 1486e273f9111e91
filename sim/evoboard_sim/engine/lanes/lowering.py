"""Turns a straight-line image into register code, with its calls inlined."""

from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.engine.jit import inlined_part, part
from evoboard_sim.engine.lanes.graph import (
    MAX_NODES,
    Graph,
    begin,
    binary,
    choose,
    constant,
    new_graph,
    open_constant,
    unary,
)
from evoboard_sim.engine.lanes.schedule import Schedule, new_schedule, schedule
from evoboard_sim.evaluator import Images, Integers
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op


class Lowering(NamedTuple):
    """One thread's working arrays."""

    graph: Graph
    schedule: Schedule
    values: Integers
    """Mirrors the machine's memory, with node numbers for numbers."""
    open_places: Integers
    open_nodes: Integers
    open_count: Integers
    """The literals in which variants of the image differ: where each is, and its node."""


def new_lowering() -> Lowering:
    values = np.zeros(op.MAX_SLOTS + op.MAX_STACK, np.int64)
    open_places, open_nodes = np.zeros((2, op.MAX_IMAGE_BYTES), np.int64)
    return Lowering(new_graph(), new_schedule(), values, open_places, open_nodes, np.zeros(1, np.int64))


@inlined_part
def _byte(variants: Images, variant: int, place: int) -> int:
    return int(np.int64(variants.data[variants.starts[variant] + place]))


@inlined_part
def literal(variants: Images, variant: int, place: int) -> int:
    value = (_byte(variants, variant, place + 3) ^ 128) - 128
    for byte in range(2, -1, -1):
        value = value * 256 + _byte(variants, variant, place + byte)
    return int(value)


@part
def _number(work: Lowering, variants: Images, place: int) -> int:
    low = high = literal(variants, 0, place)
    for variant in range(1, len(variants.starts) - 1):
        value = literal(variants, variant, place)
        low, high = min(low, value), max(high, value)
    known = work.graph.total[0]
    node = open_constant(work.graph, place, low, high)
    if low < high and node == known:
        work.open_places[work.open_count[0]], work.open_nodes[work.open_count[0]] = place, node
        work.open_count[0] += 1
    return node


@part
def _differ_only_in_literals(work: Lowering, variants: Images) -> bool:
    differences = 0
    for variant in range(1, len(variants.starts) - 1):
        for place in range(variants.starts[1] - variants.starts[0] - op.CHECKSUM_BYTES):
            differences += _byte(variants, variant, place) != _byte(variants, 0, place)
        for first in work.open_places[: work.open_count[0]]:
            for place in range(first, first + 4):
                differences -= _byte(variants, variant, place) != _byte(variants, 0, place)
    return differences == 0


@part
def _trace(work: Lowering, image: Any, variants: Images) -> bool:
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
        elif code == op.NUMBER:
            result = _number(work, variants, pc)
            pc += 4
        elif code == op.WHOLE or code == op.FRACTION:
            count = 1 if code == op.WHOLE else 2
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
def lower(work: Lowering, image: Any, variants: Images, sensor_ranges: Integers, registers: Any) -> bool:
    """Write code that is right for readings in these ranges. False if the image needs the scalar path.

    The image is the first of `variants`. It is also False if the others differ from it in more than literals.
    """
    work.open_count[0] = 0
    slots = interpreter.first_cell(image) + image[op.AT_CELLS]
    begin(work.graph, slots, sensor_ranges)
    for slot in range(slots):
        work.values[slot] = slot
    if not _trace(work, image, variants) or not _differ_only_in_literals(work, variants):
        return False
    schedule(work.graph, work.schedule, work.values[:slots], registers)
    return True
