"""What a tick computes, as a graph in which equal expressions share a node.

Each node knows its range. Ranges and algebra remove work, and every rule is exact in Q14.15.
"""

from typing import NamedTuple

import numpy as np

from evoboard_sim.engine.jit import inlined_part, part
from evoboard_sim.evaluator import Integers
from evoboard_vm import interpreter
from evoboard_vm import opcodes as op
from evoboard_vm.fixed import LIMIT, ONE

MAX_NODES = 8192
# Nodes have the bytecode's arithmetic, and these in the gaps.
COPY, CONSTANT, SLOT = op.MINUS_ONE, op.ZERO, op.PLUS_ONE
CHOOSE = op.SELECT
"""The third operand if the first is above the second, else the fourth. GT and SELECT both become this."""
UNSATURATED = CHOOSE + 1
"""Added to ADD, SUB, MUL or DIV where the result cannot reach the limit, nor the divisor zero."""

# Columns of a node. Operands are node numbers.
OPERATION, FIRST, SECOND, THIRD, FOURTH, LOW, HIGH, BUCKET = range(8)
BUCKET_MASK = 2 * MAX_NODES - 1


class Graph(NamedTuple):
    """The nodes of one tick, with a hash table that finds a node that is already there."""

    nodes: Integers
    buckets: Integers
    total: Integers


def new_graph() -> Graph:
    return Graph(np.zeros((MAX_NODES, 8), np.int64), np.zeros(2 * MAX_NODES, np.int64), np.zeros(1, np.int64))


@inlined_part
def begin(graph: Graph, slots: int, sensor_ranges: Integers) -> None:
    """Leave only a node for each memory slot, as a tick finds it."""
    nodes = graph.nodes
    for node in range(graph.total[0]):
        graph.buckets[nodes[node, BUCKET]] = 0
    for slot in range(slots):
        nodes[slot, OPERATION], nodes[slot, LOW], nodes[slot, HIGH] = SLOT, -LIMIT, LIMIT
    for sensor in range(len(sensor_ranges)):
        slot = op.FIRST_SENSOR + sensor
        nodes[slot, LOW], nodes[slot, HIGH] = sensor_ranges[sensor, 0], sensor_ranges[sensor, 1]
    graph.total[0] = slots


@part
def _node(graph: Graph, operation: int, operands: tuple[int, int, int, int], low: int, high: int) -> int:
    """The node with these contents, made if it is new."""
    nodes, (a, b, c, d) = graph.nodes, operands
    if low == high:
        operation, a, b, c, d = CONSTANT, low, 0, 0, 0
    bucket = ((((a * 40503 + b) * 40503 + c) * 503 + d) * 31 + operation) * 2654435761 >> 12 & BUCKET_MASK
    while graph.buckets[bucket]:
        node = graph.buckets[bucket]
        known = nodes[node, OPERATION], nodes[node, FIRST], nodes[node, SECOND], nodes[node, THIRD]
        if known == (operation, a, b, c) and nodes[node, FOURTH] == d:
            return int(node)
        bucket = (bucket + 1) & BUCKET_MASK
    node = graph.buckets[bucket] = graph.total[0]
    graph.total[0] += 1
    nodes[node, OPERATION], nodes[node, BUCKET] = operation, bucket
    nodes[node, FIRST], nodes[node, SECOND], nodes[node, THIRD], nodes[node, FOURTH] = a, b, c, d
    nodes[node, LOW], nodes[node, HIGH] = low, high
    return int(node)


@part
def constant(graph: Graph, value: int) -> int:
    return _node(graph, CONSTANT, (0, 0, 0, 0), value, value)


@part
def open_constant(graph: Graph, place: int, low: int, high: int) -> int:
    """The literal at this place in the image, of which each lane has its own value."""
    return _node(graph, SLOT, (place, 0, 0, 0), low, high)


@part
def copy(graph: Graph, a: int) -> int:
    return _node(graph, COPY, (a, 0, 0, 0), -LIMIT, LIMIT)


@inlined_part
def _is_constant(nodes: Integers, node: int) -> bool:
    return bool(nodes[node, OPERATION] == CONSTANT)


@inlined_part
def equals(nodes: Integers, node: int, value: int) -> bool:
    return bool(_is_constant(nodes, node) and nodes[node, LOW] == value)


@inlined_part
def _does(nodes: Integers, node: int, code: int) -> bool:
    return bool(nodes[node, OPERATION] == code or nodes[node, OPERATION] == UNSATURATED + code)


@inlined_part
def _has_two_values(nodes: Integers, node: int) -> bool:
    return bool(
        nodes[node, OPERATION] == CHOOSE
        and _is_constant(nodes, nodes[node, THIRD])
        and _is_constant(nodes, nodes[node, FOURTH])
    )


@inlined_part
def _either_value(nodes: Integers, node: int) -> tuple[int, int]:
    """What a constant or two-valued node is when the latter's test holds, and when it does not."""
    if _is_constant(nodes, node):
        return nodes[node, LOW], nodes[node, LOW]
    return nodes[nodes[node, THIRD], LOW], nodes[nodes[node, FOURTH], LOW]


@inlined_part
def _deciding_node(nodes: Integers, a: int, b: int) -> int:
    """Of a constant and a two-valued node, the latter. For other pairs, 0."""
    if _is_constant(nodes, b) and _has_two_values(nodes, a):
        return a
    return b if _is_constant(nodes, a) and _has_two_values(nodes, b) else 0


@part
def choose(graph: Graph, a: int, b: int, yes: int, no: int) -> int:
    nodes = graph.nodes
    while True:
        if yes == no or nodes[a, LOW] > nodes[b, HIGH]:
            return yes
        if a == b or nodes[a, HIGH] <= nodes[b, LOW]:
            return no
        deciding = _deciding_node(nodes, a, b)
        if deciding:
            left, right = _either_value(nodes, a), _either_value(nodes, b)
            yes, no = yes if left[0] > right[0] else no, yes if left[1] > right[1] else no
            a, b = nodes[deciding, FIRST], nodes[deciding, SECOND]
        elif equals(nodes, b, 0) and _does(nodes, a, op.SUB):
            a, b = nodes[a, FIRST], nodes[a, SECOND]
        elif equals(nodes, a, 0) and _does(nodes, b, op.SUB):
            a, b = nodes[b, SECOND], nodes[b, FIRST]
        elif _is_constant(nodes, b) and nodes[a, OPERATION] == op.NEG:
            a, b = constant(graph, -nodes[b, LOW]), nodes[a, FIRST]
        elif _is_constant(nodes, a) and nodes[b, OPERATION] == op.NEG:
            a, b = nodes[b, FIRST], constant(graph, -nodes[a, LOW])
        elif _is_constant(nodes, b) and _is_shifted(nodes, a):
            a, b = nodes[a, FIRST], constant(graph, nodes[b, LOW] - nodes[nodes[a, SECOND], LOW])
        else:
            low, high = min(nodes[yes, LOW], nodes[no, LOW]), max(nodes[yes, HIGH], nodes[no, HIGH])
            return _node(graph, CHOOSE, (a, b, yes, no), low, high)


@inlined_part
def _is_shifted(nodes: Integers, node: int) -> bool:
    return bool(nodes[node, OPERATION] == UNSATURATED + op.ADD and _is_constant(nodes, nodes[node, SECOND]))


@part
def _choose_values(graph: Graph, deciding: int, yes: int, no: int) -> int:
    a, b = graph.nodes[deciding, FIRST], graph.nodes[deciding, SECOND]
    return choose(graph, a, b, constant(graph, yes), constant(graph, no))


@part
def _magnitude(graph: Graph, a: int) -> int:
    a = graph.nodes[a, FIRST] if graph.nodes[a, OPERATION] == op.NEG else a
    low, high = graph.nodes[a, LOW], graph.nodes[a, HIGH]
    return a if low >= 0 else _node(graph, op.ABS, (a, 0, 0, 0), max(-high, 0), max(-low, high))


@part
def unary(graph: Graph, code: int, a: int) -> int:
    nodes = graph.nodes
    if _has_two_values(nodes, a):
        yes, no = _either_value(nodes, a)
        return _choose_values(graph, a, interpreter.unary(code, yes), interpreter.unary(code, no))
    if code == op.LOG2 or code == op.SQRT:
        a = _magnitude(graph, a)
    if code == op.ABS:
        return _magnitude(graph, a)
    if code == op.NEG and nodes[a, OPERATION] == op.NEG:
        return int(nodes[a, FIRST])
    ends = interpreter.unary(code, nodes[a, LOW]), interpreter.unary(code, nodes[a, HIGH])
    return _node(graph, code, (a, 0, 0, 0), min(ends), max(ends))


@part
def _range(nodes: Integers, code: int, a: int, b: int) -> tuple[int, int]:
    """A range that holds every result. It reaches the limit if a result may saturate."""
    a_low, a_high, b_low, b_high = nodes[a, LOW], nodes[a, HIGH], nodes[b, LOW], nodes[b, HIGH]
    if code >= op.AND:
        return 0, LIMIT
    if code == op.DIV and b_low <= 0 <= b_high:
        return (0 if min(a_low, b_low) >= 0 else -LIMIT), LIMIT
    corners = (
        interpreter.binary(code, a_low, b_low),
        interpreter.binary(code, a_low, b_high),
        interpreter.binary(code, a_high, b_low),
        interpreter.binary(code, a_high, b_high),
    )
    return max(min(corners), 0) if code == op.MUL and a == b else min(corners), max(corners)


@inlined_part
def _is_of(nodes: Integers, node: int, code: int, operand: int) -> bool:
    return bool(nodes[node, OPERATION] == code and nodes[node, FIRST] == operand)


@part
def _narrower_range(nodes: Integers, code: int, a: int, b: int) -> tuple[int, int]:
    """For the ways in which routines reduce their arguments, where `a` and `b` move together."""
    p, q = nodes[a, FIRST], nodes[a, SECOND]
    if code == op.SUB and _is_of(nodes, b, op.FLOOR, a):
        return 0, ONE
    if code == op.DIV and nodes[b, OPERATION] == op.POW2 and _is_of(nodes, nodes[b, FIRST], op.LOG2, a):
        return -2 * ONE, 2 * ONE
    if code == op.DIV and _does(nodes, a, op.SUB) and _does(nodes, b, op.ADD):
        is_sum = nodes[b, FIRST] + nodes[b, SECOND] == p + q and (
            nodes[b, FIRST] == p or nodes[b, FIRST] == q
        )
        return (-ONE, ONE) if is_sum and min(nodes[p, LOW], nodes[q, LOW]) >= 0 else (-LIMIT, LIMIT)
    return -LIMIT, LIMIT


@part
def binary(graph: Graph, code: int, a: int, b: int) -> int:
    nodes = graph.nodes
    if _is_constant(nodes, a) and _is_constant(nodes, b):
        return constant(graph, interpreter.binary(code, nodes[a, LOW], nodes[b, LOW]))
    if code == op.GT:
        return choose(graph, a, b, constant(graph, ONE), constant(graph, -ONE))
    deciding = _deciding_node(nodes, a, b)
    if deciding:
        left, right = _either_value(nodes, a), _either_value(nodes, b)
        yes, no = interpreter.binary(code, left[0], right[0]), interpreter.binary(code, left[1], right[1])
        return _choose_values(graph, deciding, yes, no)
    if a == b and (code == op.SUB or code == op.DIV):
        return constant(graph, interpreter.binary(code, 1, 1))
    if code == op.SUB and _is_constant(nodes, b):
        code, b = op.ADD, constant(graph, -nodes[b, LOW])
    if code <= op.SUB and nodes[b, OPERATION] == op.NEG:
        code, b = op.ADD + op.SUB - code, nodes[b, FIRST]
    if code == op.ADD and nodes[a, OPERATION] == op.NEG:
        code, a, b = op.SUB, b, nodes[a, FIRST]
    if code == op.DIV and (_is_constant(nodes, b) or _has_two_values(nodes, b)):
        yes, no = _either_value(nodes, b)
        code = op.MUL if abs(yes) == abs(no) == ONE else code
    commutes = code != op.SUB and code != op.DIV
    if commutes and (_is_constant(nodes, a) or (a > b and not _is_constant(nodes, b))):
        a, b = b, a
    if code <= op.DIV and equals(nodes, b, 0):
        return a if code <= op.SUB else constant(graph, interpreter.binary(code, 1, 0))
    if code == op.MUL and _is_constant(nodes, b) and abs(nodes[b, LOW]) == ONE:
        return a if nodes[b, LOW] > 0 else unary(graph, op.NEG, a)
    if code == op.MIN or code == op.MAX:
        for less, more in ((a, b), (b, a)):
            if nodes[less, HIGH] <= nodes[more, LOW]:
                return less if code == op.MIN else more
    wide, narrow = _range(nodes, code, a, b), _narrower_range(nodes, code, a, b)
    low, high = max(wide[0], narrow[0]), min(wide[1], narrow[1])
    may_divide_by_zero = code == op.DIV and nodes[b, LOW] <= 0 <= nodes[b, HIGH]
    is_safe = code <= op.DIV and low > -LIMIT and high < LIMIT and not may_divide_by_zero
    return _node(graph, code + UNSATURATED * is_safe, (a, b, 0, 0), low, high)
