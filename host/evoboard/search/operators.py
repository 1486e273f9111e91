"""Variation operators.

To add one, write a function and give it a row in `Shares`, at the end of this file. That makes it a setting.

An operator writes one child into `draft.nodes` and returns its length, or -1 if it can make none.
It need not mind the limits: a child that breaks one is replaced by a copy of its parent.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from evoboard.search import genes as gene
from evoboard.search.genes import ANY, FUNCTIONS, TERMINALS, Draft, Genes, grow_tree, pick_point, scope_at
from evoboard.search.streams import below, normal, uniform
from evoboard.trees import language as lang
from evoboard.trees.language import ARITY, FIRST_ARGUMENT, RESULT, primitive_of
from evoboard.trees.primitives import MAX_PARAMETERS
from evoboard.trees.programs import copy_nodes, subtree_end
from evoboard_sim.engine.jit import inlined_part, part
from evoboard_sim.evaluator import Integers, Words
from evoboard_vm import fixed

Operator = Callable[[Genes, Draft, Words, Words], int]


@inlined_part
def _result(genes: Genes, node: int) -> int:
    return int(genes.table[primitive_of(node), RESULT])


@part
def _splice(genes: Genes, draft: Draft, program: Words, point: int, donor: Words, donor_point: int) -> int:
    """The program with the subtree at `point` replaced by the donor's."""
    if point < 0 or donor_point < 0:
        return -1
    at = copy_nodes(program[:point], draft.nodes, 0)
    at = copy_nodes(donor[donor_point : subtree_end(genes.table, donor, donor_point)], draft.nodes, at)
    return copy_nodes(program[subtree_end(genes.table, program, point) :], draft.nodes, at)


@part
def _regrow(genes: Genes, draft: Draft, program: Words, point: int, levels: int, root_arities: int) -> int:
    if point < 0:
        return -1
    result, scope = _result(genes, program[point]), scope_at(program, point)
    at = copy_nodes(program[:point], draft.nodes, 0)
    at = grow_tree(genes, draft, at, result, scope, levels, gene.GROW, root_arities)
    return -1 if at < 0 else copy_nodes(program[subtree_end(genes.table, program, point) :], draft.nodes, at)


@part
def _crossover_point(genes: Genes, stream: Integers, program: Words, result: int) -> int:
    """A function node with probability `function_points`, else a terminal; any node if that is negative."""
    kind = ANY
    if genes.function_points >= 0:
        kind = FUNCTIONS if uniform(stream) < genes.function_points else TERMINALS
    point = pick_point(genes, stream, program, kind, result)
    return point if point >= 0 else pick_point(genes, stream, program, ANY, result)


@inlined_part
def _branch_start(program: Words, point: int) -> int:
    header = 0
    for at in range(point):
        header = at if lang.is_header(program[at]) else header
    return header


@part
def _crossover_points(genes: Genes, stream: Integers, first: Words, second: Words) -> tuple[int, int]:
    """Points of one type, in the same defined function or both among the outputs."""
    point = _crossover_point(genes, stream, first, ANY)
    header = first[_branch_start(first, point)] if first[0] < lang.FIRST_OUTPUT else lang.FIRST_OUTPUT
    start = 0
    while second[start] < lang.FIRST_OUTPUT and not _same_function(second[start], header):
        start = subtree_end(genes.table, second, start)
    if second[start] >= lang.FIRST_OUTPUT and header < lang.FIRST_OUTPUT:
        return point, -1
    end = len(second) if header >= lang.FIRST_OUTPUT else subtree_end(genes.table, second, start)
    other = _crossover_point(genes, stream, second[start:end], _result(genes, first[point]))
    return point, start + other if other >= 0 else -1


@inlined_part
def _same_function(header: int, other: int) -> bool:
    block = MAX_PARAMETERS + 1
    return (header - lang.FIRST_DEFINITION) // block == (other - lang.FIRST_DEFINITION) // block


@part
def cross(genes: Genes, draft: Draft, first: Words, second: Words) -> int:
    point, other = _crossover_points(genes, draft.stream, first, second)
    return _splice(genes, draft, first, point, second, other)


@part
def cross_sibling(genes: Genes, draft: Draft, second: Words, first: Words) -> int:
    """With the same seed and the parents swapped, the second child of the same exchange."""
    point, other = _crossover_points(genes, draft.stream, first, second)
    return _splice(genes, draft, second, other, first, point)


@part
def regrow_subtree(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    point = pick_point(genes, draft.stream, parent, ANY, ANY)
    return _regrow(genes, draft, parent, point, genes.mutation_depth, gene.EVERY_ARITY)


@part
def grow_terminal(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    point = pick_point(genes, draft.stream, parent, TERMINALS, ANY)
    return _regrow(genes, draft, parent, point, genes.mutation_depth, gene.SOME_ARGUMENTS)


@part
def shrink_subtree(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    point = pick_point(genes, draft.stream, parent, FUNCTIONS, ANY)
    return _regrow(genes, draft, parent, point, 1, gene.EVERY_ARITY)


@part
def swap_node(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    """Swap one node for another with the same arguments."""
    at = pick_point(genes, draft.stream, parent, ANY, ANY)
    old = genes.table[primitive_of(parent[at])]
    scope = scope_at(parent, at)
    node = gene.draw_node(genes, draft.stream, old[RESULT], scope, genes.max_depth, 1 << old[ARITY])
    if node < 0 or node == parent[at]:
        return -1
    for column in range(FIRST_ARGUMENT, FIRST_ARGUMENT + old[ARITY]):
        if genes.table[node, column] != old[column]:
            return -1
    length = copy_nodes(parent, draft.nodes, 0)
    draft.nodes[at] = node
    return length


@part
def hoist_subtree(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    """A proper subtree becomes its whole branch."""
    at = pick_point(genes, draft.stream, parent, ANY, _result(genes, parent[1]))
    root = _branch_start(parent, at) + 1
    return -1 if at == root else _splice(genes, draft, parent, root, parent, at)


@part
def delete_function(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    """A function gives way to one of its arguments."""
    at = pick_point(genes, draft.stream, parent, FUNCTIONS, ANY)
    if at < 0:
        return -1
    argument = at + 1
    for _skipped in range(below(draft.stream, genes.table[parent[at], ARITY])):
        argument = subtree_end(genes.table, parent, argument)
    same_type = _result(genes, parent[argument]) == _result(genes, parent[at])
    return _splice(genes, draft, parent, at, parent, argument) if same_type else -1


@part
def insert_function(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    """A new function takes a subtree as one argument; the others are new and small."""
    start = pick_point(genes, draft.stream, parent, ANY, ANY)
    end = subtree_end(genes.table, parent, start)
    result = _result(genes, parent[start])
    scope = scope_at(parent, start)
    node = gene.draw_node(genes, draft.stream, result, scope, genes.max_depth, gene.SOME_ARGUMENTS)
    if node < 0:
        return -1
    kept = below(draft.stream, genes.table[node, ARITY])
    draft.nodes[copy_nodes(parent[:start], draft.nodes, 0)] = node
    at = start + 1
    for argument in range(genes.table[node, ARITY]):
        wanted = genes.table[node, FIRST_ARGUMENT + argument]
        if argument == kept:
            at = copy_nodes(parent[start:end], draft.nodes, at) if wanted == result else -1
        else:
            at = grow_tree(genes, draft, at, wanted, scope, 2, gene.GROW, gene.EVERY_ARITY)
        if at < 0:
            return -1
    return copy_nodes(parent[end:], draft.nodes, at)


@part
def permute_arguments(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    """Shuffle the arguments of one function, among those of equal type."""
    start = pick_point(genes, draft.stream, parent, FUNCTIONS, ANY)
    if start < 0:
        return -1
    spans, arity, end = draft.pending, genes.table[parent[start], ARITY], start + 1
    for argument in range(arity):
        spans[argument, 0], end = end, subtree_end(genes.table, parent, end)
        other = below(draft.stream, argument + 1)
        if _result(genes, parent[spans[other, 0]]) == _result(genes, parent[spans[argument, 0]]):
            spans[argument, 0], spans[other, 0] = spans[other, 0], spans[argument, 0]
    length, at = copy_nodes(parent, draft.nodes, 0), start + 1
    for first in spans[:arity, 0]:
        at = copy_nodes(parent[first : subtree_end(genes.table, parent, first)], draft.nodes, at)
    return length


@part
def encapsulate(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    """Wrap a subtree in CAPSULE: from then on operators move it whole or not at all."""
    at = pick_point(genes, draft.stream, parent, FUNCTIONS, genes.table[lang.CAPSULE, RESULT])
    if at < 0:
        return -1
    draft.nodes[copy_nodes(parent[:at], draft.nodes, 0)] = lang.CAPSULE
    return copy_nodes(parent[at:], draft.nodes, at + 1)


@part
def perturb_constants(genes: Genes, draft: Draft, parent: Words, _: Words) -> int:
    """Add Gaussian noise to some of the constants, on a scale drawn from coarse to fine."""
    count = 0
    for node in parent:
        count += primitive_of(node) == lang.CONSTANT
    if count == 0 or genes.constant_step == 0:
        return -1
    length = copy_nodes(parent, draft.nodes, 0)
    scale = 10 ** (-2 * uniform(draft.stream))
    certain = below(draft.stream, count)
    share = uniform(draft.stream) ** 2
    for at in range(length):
        if primitive_of(parent[at]) == lang.CONSTANT:
            if certain == 0 or uniform(draft.stream) < share:
                value = (parent[at] - lang.CONSTANT_OFFSET) / fixed.ONE
                spread = abs(value) + (genes.constant_high - genes.constant_low) / 40
                noise = normal(draft.stream) * scale * spread
                change = round(noise) if genes.constant_step == 1 else noise
                draft.nodes[at] = lang.constant_node(value + change)
            certain -= 1
    return length


def _row(function: Operator, share: float) -> Any:
    return field(default=share, metadata={"function": function})


@dataclass(frozen=True, kw_only=True)
class Shares:
    """The table of operators: each one's setting, its function, and its default share of the offspring.

    Offspring are dealt to the operators in this order, so another order gives a seed another result.
    """

    crossover: float = _row(cross, 0.5)
    subtree: float = _row(regrow_subtree, 0.12)
    grow: float = _row(grow_terminal, 0.0)
    shrink: float = _row(shrink_subtree, 0.0)
    point: float = _row(swap_node, 0.1)
    hoist: float = _row(hoist_subtree, 0.0)
    delete: float = _row(delete_function, 0.06)
    insert: float = _row(insert_function, 0.1)
    permutation: float = _row(permute_arguments, 0.0)
    encapsulation: float = _row(encapsulate, 0.0)
    constants: float = _row(perturb_constants, 0.2)
    # The breeder does these two itself, in plain Python.
    architecture: float = 0.0
    reproduction: float = 0.0


OPERATORS = tuple(row.name for row in fields(Shares))
COMPILED: dict[str, Operator] = {
    "crossover": cross,
    "crossover_sibling": cross_sibling,
    **{row.name: row.metadata["function"] for row in fields(Shares) if row.metadata},
}
"""A job names its operator by position in this."""
