"""Turns a straight-line image into register code for the lane interpreter.

Calls are inlined, constants folded, repeated subexpressions shared and dead code dropped, all exactly.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.evaluator import Integers, Words
from evoboard_sim.interface import Sensor
from evoboard_sim.jit import inlined_part, part
from evoboard_vm import fixed, machine
from evoboard_vm import opcodes as op

# Register code has the bytecode's arithmetic and SELECT, and these in the gaps.
COPY, STOP, CONSTANT, SLOT = op.MINUS_ONE, op.ZERO, op.PLUS_ONE, op.POP
# An instruction is these words. Adding a multiple of FORMS to the operation says that the first
# or the second operand is the previous result, which is still in a CPU register.
# A target of 0 says that only the next instruction wants the result, so it is not stored.
# QUICK_OPERATION may be used in place of OPERATION while all readings are in their declared ranges.
OPERATION, TARGET, FIRST, SECOND, THIRD, QUICK_OPERATION = range(6)
INSTRUCTION_WORDS = 6
UNSATURATED = op.POP + 1
"""Added to ADD, SUB or MUL where the result cannot reach the limit."""
FORMS = UNSATURATED + op.MUL + 1
MAX_NODES = 8192
REGISTER_BYTES = 256

# Columns of a node; operands are node numbers, and a constant keeps its value in FIRST.
BUCKET, LAST_USE, REGISTER, BOUND = 1, 5, 6, 7
NODE_COUNT, BUCKET_MASK = 0, 2 * MAX_NODES - 1


class Lowering(NamedTuple):
    """One thread's working arrays. The first nodes stand for the memory slots as a tick finds them."""

    sensor_bounds: Integers
    nodes: Integers
    buckets: Integers
    counters: Integers
    values: Integers
    """Mirrors the machine's memory, with node numbers for numbers."""
    free: Integers
    code: Words


def _largest_reading(sensor: Sensor) -> int:
    return sensor.encode(max(abs(sensor.low), abs(sensor.high))) if sensor.type == "number" else fixed.LIMIT


def new_lowering(sensors: Sequence[Sensor]) -> Lowering:
    return Lowering(
        np.array([_largest_reading(sensor) for sensor in sensors], np.int64),
        np.zeros((MAX_NODES, 8), np.int64),
        np.zeros(2 * MAX_NODES, np.int64),
        np.zeros(1, np.int64),
        np.zeros(op.MAX_SLOTS + op.MAX_STACK, np.int64),
        np.zeros(MAX_NODES, np.int64),
        np.zeros((MAX_NODES, INSTRUCTION_WORDS), np.int32),
    )


@part
def _node(work: Lowering, operation: int, first: int, second: int, third: int) -> int:
    """The node with these contents, made if it is new."""
    nodes = work.nodes
    bucket = (((first * 40503 + second) * 40503 + third) * 31 + operation) * 2654435761 >> 12 & BUCKET_MASK
    while work.buckets[bucket]:
        node = work.buckets[bucket]
        same_operands = nodes[node, FIRST] == first and nodes[node, SECOND] == second
        if same_operands and nodes[node, THIRD] == third and nodes[node, OPERATION] == operation:
            return int(node)
        bucket = (bucket + 1) & BUCKET_MASK
    node = work.counters[NODE_COUNT]
    work.counters[NODE_COUNT] += 1
    work.buckets[bucket] = node
    nodes[node, OPERATION], nodes[node, BUCKET], nodes[node, LAST_USE] = operation, bucket, 0
    nodes[node, FIRST], nodes[node, SECOND], nodes[node, THIRD] = first, second, third
    return int(node)


@part
def _constant(work: Lowering, value: int) -> int:
    return _node(work, CONSTANT, value, 0, 0)


@inlined_part
def _is(nodes: Integers, node: int, value: int) -> bool:
    return bool(nodes[node, OPERATION] == CONSTANT and nodes[node, FIRST] == value)


@part
def _binary(work: Lowering, code: int, a: int, b: int) -> int:
    nodes = work.nodes
    if nodes[a, OPERATION] == CONSTANT and nodes[b, OPERATION] == CONSTANT:
        return _constant(work, machine.binary(code, nodes[a, FIRST], nodes[b, FIRST]))
    commutes = code != op.SUB and code != op.DIV and code != op.GT
    if commutes and (nodes[a, OPERATION] == CONSTANT or (a > b and nodes[b, OPERATION] != CONSTANT)):
        a, b = b, a
    if a == b and not commutes:
        return _constant(work, machine.binary(code, 1, 1))
    if code == op.GT and _is(nodes, b, 0) and nodes[a, OPERATION] == op.SUB:
        return _node(work, code, nodes[a, FIRST], nodes[a, SECOND], 0)
    if code <= op.SUB and nodes[b, OPERATION] == op.NEG:
        return _node(work, op.ADD + op.SUB - code, a, nodes[b, FIRST], 0)
    if code == op.ADD and nodes[a, OPERATION] == op.NEG:
        return _node(work, op.SUB, b, nodes[a, FIRST], 0)
    if code == op.DIV and nodes[b, OPERATION] == op.GT:
        code = op.MUL
    if code <= op.DIV:
        if _is(nodes, b, 0):
            return a if code <= op.SUB else _constant(work, machine.binary(code, 1, 0))
        if code >= op.MUL and _is(nodes, b, fixed.ONE):
            return a
        if code >= op.MUL and _is(nodes, b, -fixed.ONE):
            return _node(work, op.NEG, a, 0, 0)
    return _node(work, code, a, b, 0)


@part
def _unary(work: Lowering, code: int, a: int) -> int:
    if work.nodes[a, OPERATION] == CONSTANT:
        return _constant(work, machine.unary(code, work.nodes[a, FIRST]))
    inner = work.nodes[a, OPERATION]
    if code == op.ABS and inner == op.GT:
        return _constant(work, fixed.ONE)
    if code == op.ABS and (inner == op.ABS or inner == op.NEG):
        a = work.nodes[a, FIRST]
    return _node(work, code, a, 0, 0)


@part
def _select(work: Lowering, test: int, yes: int, no: int) -> int:
    nodes = work.nodes
    if nodes[test, OPERATION] == CONSTANT or yes == no:
        return yes if nodes[test, FIRST] > 0 else no
    if _is(nodes, yes, fixed.ONE) and _is(nodes, no, -fixed.ONE):
        return test if nodes[test, OPERATION] == op.GT else _binary(work, op.GT, test, _constant(work, 0))
    return _node(work, op.SELECT, test, yes, no)


@part
def _trace(work: Lowering, image: Any) -> bool:
    """Run the image once on node numbers. False if it jumps, acts or outgrows a bound."""
    values = work.values
    pc, sp, frame = op.AT_CODE, machine.first_cell(image) + image[op.AT_CELLS], machine.memory_size(image)
    fuel = image[op.AT_FUEL] | image[op.AT_FUEL + 1] << 8
    while work.counters[NODE_COUNT] < MAX_NODES - 2 * op.MAX_SLOTS:
        code, operand = image[pc], image[pc + 1]
        pc += 1
        if code >= op.LOAD:
            result = values[code - op.LOAD]
        elif code < op.NEG:
            sp -= 2
            result = _binary(work, code, values[sp], values[sp + 1])
        elif code < op.MINUS_ONE:
            sp -= 1
            result = _unary(work, code, values[sp])
        elif code < op.SELECT:
            result = _constant(work, (code - op.ZERO) * fixed.ONE)
        elif code == op.SELECT:
            sp -= 3
            result = _select(work, values[sp], values[sp + 1], values[sp + 2])
        elif code == op.WHOLE or code == op.FRACTION or code == op.NUMBER:
            count = 1 if code == op.WHOLE else 2 if code == op.FRACTION else 4
            result = _constant(work, machine.signed(image, pc, count) << (15 if code == op.WHOLE else 0))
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
    values = work.values
    owed = _binary(work, op.ADD, values[cell + 1], amount)
    paid = _binary(work, op.DIV, owed, divisor)
    values[cell + 1] = _binary(work, op.SUB, owed, _binary(work, op.MUL, paid, divisor))
    values[cell] = _binary(work, op.ADD, values[cell], paid)
    return int(values[cell])


@part
def _operand_count(operation: int) -> int:
    return 0 if operation == CONSTANT else 3 if operation == op.SELECT else 2 if operation < op.NEG else 1


@part
def _bound(nodes: Integers, node: int) -> int:
    """The largest magnitude a node can have before saturating, with all readings in range."""
    operation = nodes[node, OPERATION]
    if operation == CONSTANT:
        return int(abs(nodes[node, FIRST]))
    a, b = int(nodes[nodes[node, FIRST], BOUND]), int(nodes[nodes[node, SECOND], BOUND])
    if operation <= op.MUL:
        return a * b >> 15 if operation == op.MUL else a + b
    if operation == op.MIN or operation == op.MAX:
        return max(a, b)
    if operation == op.SELECT:
        return max(b, int(nodes[nodes[node, THIRD], BOUND]))
    if operation == op.NEG or operation == op.ABS or operation == op.FLOOR or operation == op.SQRT:
        return a + fixed.ONE
    return fixed.ONE if operation == op.GT else fixed.LIMIT


@part
def _write(code: Words, at: int, operation: int, target: int, first: int) -> None:
    code[at, QUICK_OPERATION] = operation
    code[at, OPERATION], code[at, TARGET], code[at, FIRST] = operation, target * REGISTER_BYTES, first


@part
def _schedule(work: Lowering, slots: int, registers: Any) -> None:
    """Write code for the nodes that reach a slot, reusing registers so that they stay in the cache."""
    nodes, values, code = work.nodes, work.values, work.code
    for slot in range(slots):
        if values[slot] != slot:
            # Slots are written last and in order, so one that feeds another is copied first.
            if values[slot] < slots:
                values[slot] = _node(work, COPY, values[slot], 0, 0)
            nodes[values[slot], LAST_USE] = MAX_NODES
    count, used = work.counters[NODE_COUNT], slots
    for node in range(count - 1, slots - 1, -1):
        if nodes[node, LAST_USE]:
            for column in range(FIRST, FIRST + _operand_count(nodes[node, OPERATION])):
                nodes[nodes[node, column], LAST_USE] = max(nodes[nodes[node, column], LAST_USE], node)
            if nodes[node, OPERATION] == CONSTANT:
                nodes[node, LAST_USE], nodes[node, REGISTER] = MAX_NODES, used
                for lane in range(registers.shape[1]):
                    registers[used, lane] = nodes[node, FIRST]
                used += 1
    length, free, previous = 0, 0, -1
    for node in range(slots, count):
        operation = nodes[node, OPERATION]
        if not nodes[node, LAST_USE]:
            continue
        nodes[node, BOUND] = min(_bound(nodes, node), fixed.LIMIT)
        if operation == CONSTANT:
            continue
        uses_of_previous = 0
        for column in range(FIRST, FIRST + _operand_count(operation)):
            uses_of_previous += nodes[node, column] == previous
            operand = nodes[node, column]
            code[length, column] = nodes[operand, REGISTER] * REGISTER_BYTES
            if operand >= slots and nodes[operand, LAST_USE] == node:
                nodes[operand, LAST_USE] = -1
                work.free[free] = nodes[operand, REGISTER]
                free += 1
        if free:
            free -= 1
            nodes[node, REGISTER] = work.free[free]
        else:
            nodes[node, REGISTER] = used
            used += 1
        form = 1 if nodes[node, FIRST] == previous else 2 if nodes[node, SECOND] == previous else 0
        if form and uses_of_previous == 1 and nodes[previous, LAST_USE] < 0:
            code[length - 1, TARGET] = 0
        _write(code, length, operation + form * FORMS, nodes[node, REGISTER], code[length, FIRST])
        if operation <= op.MUL and nodes[node, BOUND] < fixed.LIMIT:
            code[length, QUICK_OPERATION] += UNSATURATED
        length, previous = length + 1, node
    for slot in range(slots):
        if values[slot] == previous and previous >= slots:
            # The last result can go straight to its slot: nothing is left that reads the slot's old value.
            code[length - 1, TARGET], values[slot] = slot * REGISTER_BYTES, slot
            nodes[previous, REGISTER] = slot
            break
    for slot in range(slots):
        if values[slot] != slot:
            source = nodes[values[slot], REGISTER] * REGISTER_BYTES
            _write(code, length, COPY + (values[slot] == previous) * FORMS, slot, source)
            length, previous = length + 1, values[slot]
    _write(code, length, STOP, 0, 0)


@part
def lower(work: Lowering, image: Any, registers: Any) -> bool:
    """Fill `work.code` and the constant registers. False if the image needs the scalar interpreter."""
    slots = machine.first_cell(image) + image[op.AT_CELLS]
    for slot in range(slots):
        work.values[slot] = slot
        work.nodes[slot, OPERATION], work.nodes[slot, REGISTER] = SLOT, slot
        is_sensor = 0 <= slot - op.FIRST_SENSOR < len(work.sensor_bounds)
        work.nodes[slot, BOUND] = work.sensor_bounds[slot - op.FIRST_SENSOR] if is_sensor else fixed.LIMIT
    work.counters[NODE_COUNT] = slots
    traced = _trace(work, image)
    if traced:
        _schedule(work, slots, registers)
    for node in range(slots, work.counters[NODE_COUNT]):
        work.buckets[work.nodes[node, BUCKET]] = 0
    return traced
