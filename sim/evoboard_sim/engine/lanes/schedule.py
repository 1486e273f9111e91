"""Orders a graph into register code."""

from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.engine.jit import inlined_part, part
from evoboard_sim.engine.lanes.graph import (
    CHOOSE,
    CONSTANT,
    COPY,
    FIRST,
    FOURTH,
    LOW,
    MAX_NODES,
    OPERATION,
    SECOND,
    SLOT,
    THIRD,
    UNSATURATED,
    Graph,
    copy,
    equals,
)
from evoboard_sim.evaluator import Integers, Words
from evoboard_vm import opcodes as op
from evoboard_vm.fixed import ONE

# An instruction is a node's first five columns, with registers' offsets for operands, and then its target.
# Adding n times FORMS to the operation says that the nth operand is the previous result, which is still
# in a CPU register. A target of 0 says that only the next instruction wants the result.
TARGET = FOURTH + 1
INSTRUCTION_WORDS = 6
STOP = CONSTANT
MULTIPLY_ADD, CLIP = UNSATURATED + op.DIV + 1, UNSATURATED + op.DIV + 2
"""Two instructions in one: neither saturating, and MAX then MIN."""
FORMS = CLIP + 1
REGISTER_BYTES = 256
FOREVER = MAX_NODES


class Schedule(NamedTuple):
    """Register code, and the arrays that allot its registers."""

    code: Words
    last_use: Integers
    register: Integers
    free: Integers


def new_schedule() -> Schedule:
    return Schedule(np.zeros((MAX_NODES, INSTRUCTION_WORDS), np.int32), *np.zeros((3, MAX_NODES), np.int64))


@part
def operand_count(operation: int) -> int:
    if op.NEG <= operation <= CHOOSE:
        return 4 if operation == CHOOSE else 1 if operation <= COPY else 0
    return 3 if operation >= MULTIPLY_ADD else 2


@inlined_part
def _fused(first: int, second: int) -> int:
    if first == UNSATURATED + op.MUL and second == UNSATURATED + op.ADD:
        return MULTIPLY_ADD
    return CLIP if first == op.MAX and second == op.MIN else 0


@inlined_part
def _operation(nodes: Integers, node: int) -> int:
    """GT is the choice between 1 and -1, with two loads fewer."""
    is_sign = nodes[node, OPERATION] == CHOOSE and equals(nodes, nodes[node, THIRD], ONE)
    return op.GT if is_sign and equals(nodes, nodes[node, FOURTH], -ONE) else int(nodes[node, OPERATION])


@inlined_part
def _find_last_uses(graph: Graph, last_use: Integers, results: Integers) -> None:
    """0 for a node that no slot depends on."""
    for slot in range(len(results)):
        # Slots are written last and in order, so one that feeds another is copied first.
        if slot != results[slot] < len(results):
            results[slot] = copy(graph, results[slot])
    for node in range(graph.total[0]):
        last_use[node] = 0
    for slot in range(len(results)):
        last_use[slot] = last_use[results[slot]] = FOREVER
    for node in range(graph.total[0] - 1, len(results) - 1, -1):
        if last_use[node]:
            for column in range(FIRST, FIRST + operand_count(_operation(graph.nodes, node))):
                operand = graph.nodes[node, column]
                last_use[operand] = max(last_use[operand], node)


@part
def schedule(graph: Graph, work: Schedule, results: Integers, registers: Any) -> None:
    """Write code that leaves node `results[slot]` in each slot, and fill the registers of constants."""
    nodes, (code, last_use, register, free) = graph.nodes, work
    _find_last_uses(graph, last_use, results)
    used = slots = len(results)
    for slot in range(slots):
        register[slot] = slot
    length, spare, previous = 0, 0, -1
    for node in range(slots, graph.total[0]):
        if not last_use[node]:
            continue
        operation, form, uses_of_previous = _operation(nodes, node), 0, 0
        for column in range(FIRST, FIRST + operand_count(operation)):
            operand = nodes[node, column]
            code[length, column] = register[operand] * REGISTER_BYTES
            if operand == previous:
                form, uses_of_previous = column, uses_of_previous + 1
            # Reusing registers keeps them in the cache.
            if last_use[operand] == node:
                last_use[operand], free[spare] = -1, register[operand]
                spare += 1
        is_constant = operation in (CONSTANT, SLOT)
        if spare and not is_constant:
            spare -= 1
            register[node] = free[spare]
        else:
            register[node] = used
            used += 1
        if is_constant:
            last_use[node] = FOREVER
            for lane in range(registers.shape[1]):
                registers[register[node], lane] = nodes[node, LOW]
            continue
        operation += form * FORMS
        if uses_of_previous == 1 and last_use[previous] < 0:
            code[length - 1, TARGET], earlier = 0, code[length - 1, OPERATION]
            fused = _fused(earlier % FORMS, operation % FORMS)
            if fused:
                length -= 1
                code[length, THIRD], operation = (
                    code[length + 1, FIRST + SECOND - form],
                    earlier // FORMS * FORMS + fused,
                )
        code[length, OPERATION], code[length, TARGET] = operation, register[node] * REGISTER_BYTES
        length, previous = length + 1, node
    for slot in range(slots):
        if results[slot] == previous:
            # The last result can go straight to its slot: nothing is left that reads the slot's old value.
            code[length - 1, TARGET], results[slot], register[previous] = slot * REGISTER_BYTES, slot, slot
            break
    for slot in range(slots):
        if results[slot] != slot:
            code[length, OPERATION], code[length, TARGET] = COPY, slot * REGISTER_BYTES
            code[length, FIRST] = register[results[slot]] * REGISTER_BYTES
            length += 1
    code[length, OPERATION] = STOP
