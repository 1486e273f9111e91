"""Generation 0."""

import math

import numpy as np

from evoboard.search import genes as gene
from evoboard.search.genes import Draft, Genes
from evoboard.search.settings import Settings
from evoboard.search.streams import below, start_stream
from evoboard.trees import language as lang
from evoboard.trees.programs import Programs, copy_nodes
from evoboard_sim.engine.jit import kernel
from evoboard_sim.engine.threads import ONE_THREAD, Threads
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats, Integers

REDRAWS_PER_DEPTH = 20
MAX_REDRAWS = 120
MICROSECONDS_TO_GROW = 1.0


@kernel
def _grow_some(
    genes: Genes,
    draft: Draft,
    headers: Integers,
    plans: Integers,
    seed: int,
    first: int,
    programs: Programs,
    done: int,
) -> int:
    """A plan is a method and a depth. A program that cannot be made within the limits is left empty.

    `first` is the place of these plans among all.
    """
    for index in range(done, len(plans)):
        start_stream(draft.stream, seed, first + index)
        at, scope = 0, 0
        for header in headers:
            if at >= 0:
                draft.nodes[at], scope = header, gene.scope_after(scope, header)
                result = genes.table[header, lang.FIRST_ARGUMENT]
                method, depth = plans[index, 0], plans[index, 1]
                at = gene.grow_tree(genes, draft, at + 1, result, scope, depth, method, gene.SOME_ARGUMENTS)
        length = at if at > 0 and gene.is_legal(genes, draft, at) else 0
        if programs.starts[index] + length > len(programs.nodes):
            return index
        programs.starts[index + 1] = copy_nodes(draft.nodes[:length], programs.nodes, programs.starts[index])
    return len(plans)


@kernel
def _shape_uniformly(
    genes: Genes, draft: Draft, header: int, arity: int, seed: int, programs: Programs
) -> None:
    """Fill each program's span with a uniformly drawn tree of functions of one arity."""
    for index in range(len(programs.starts) - 1):
        start_stream(draft.stream, seed, index)
        tree = programs.nodes[programs.starts[index] + 1 : programs.starts[index + 1]]
        size, functions = len(tree), len(tree) // arity if arity > 1 else len(tree) - 1
        # Of the rotations of any shuffle of functions and terminals, exactly one is a tree.
        open_slots, lowest, rotation = 0, 0, 0
        for at in range(size):
            draft.nodes[at] = arity if below(draft.stream, size - at) < functions else 0
            functions -= draft.nodes[at] > 0
            open_slots += draft.nodes[at] - 1
            if open_slots < lowest:
                lowest, rotation = open_slots, at + 1
        result, scope = genes.table[header, lang.FIRST_ARGUMENT], gene.scope_after(0, header)
        programs.nodes[programs.starts[index]] = header
        for at in range(size):
            arities = 1 << draft.nodes[(at + rotation) % size]
            tree[at] = gene.draw_node(genes, draft.stream, result, scope, 2, arities)


def lagrange_law(arity: int, mean_size: float, most_functions: int) -> Floats:
    """The chance of each number of function nodes, which crossover without selection tends to."""
    root = math.sqrt((1 - arity - 2 * mean_size) ** 2 + 4 * (1 - mean_size**2))
    p = (2 * mean_size + arity - 1 - root) / (2 * arity * (1 + mean_size))

    def chance(n: int) -> float:
        size, leaves = arity * n + 1, (arity - 1) * n + 1
        ways = math.lgamma(size + 1) - math.lgamma(n + 1) - math.lgamma(leaves + 1)
        return (1 - arity * p) * math.exp(ways + leaves * math.log(1 - p) + n * math.log(p))

    return np.array([chance(n) for n in range(most_functions + 1)])


def _lagrange(
    genes: Genes, headers: Integers, settings: Settings, count: int, rng: np.random.Generator
) -> Programs:
    arities = genes.choices[:, gene.CHOICE_ARITY]
    if len(headers) > 1 or len(set(genes.choices[:, gene.CHOICE_RESULT])) > 1 or not arities.any():
        raise EvoboardError("Lagrange initialisation needs one untyped branch with functions; use ramped")
    arity = int(np.bincount(arities[arities > 0]).argmax())
    chances = lagrange_law(arity, settings.mean_size, (settings.max_size - 1) // arity)
    lengths = arity * rng.choice(len(chances), count, p=chances / chances.sum()) + 2
    programs = Programs(np.empty(lengths.sum(), np.int32), np.cumsum([0, *lengths], dtype=np.int64))
    _shape_uniformly(genes, gene.new_draft(settings.max_size), headers[0], arity, draw_seed(rng), programs)
    return programs


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(1 << 62))


def _grow(genes: Genes, headers: Integers, plans: Integers, seed: int, threads: Threads) -> Programs:
    def grow(first: int, count: int) -> Programs:
        draft, some = gene.new_draft(len(headers) * (genes.max_size + 1)), plans[first : first + count]
        programs, done = Programs(np.empty(32 * count, np.int32), np.zeros(count + 1, np.int64)), 0
        while (done := _grow_some(genes, draft, headers, some, seed, first, programs, done)) < count:
            programs = Programs(np.resize(programs.nodes, 2 * len(programs.nodes)), programs.starts)
        return programs

    return Programs.join(threads.share(grow, len(plans), len(plans) * MICROSECONDS_TO_GROW))


def random_programs(
    genes: Genes,
    headers: Integers,
    settings: Settings,
    count: int,
    rng: np.random.Generator,
    threads: Threads = ONE_THREAD,
) -> Programs:
    """Programs with these branches, all different unless the primitives allow too few."""
    if settings.initialisation == "lagrange":
        return _lagrange(genes, headers, settings, count, rng)
    slots = np.arange(count)
    depth_count = settings.initial_depth - settings.least_depth + 1
    methods: dict[str, int | Integers] = {
        "full": gene.FULL,
        "grow": gene.GROW,
        "arity": gene.BY_ARITY,
        "ramped": slots // depth_count % 2,
    }
    plans = np.empty((count, 2), np.int64)
    plans[:, 0], plans[:, 1] = methods[settings.initialisation], settings.least_depth + slots % depth_count
    parts: list[Programs] = []
    known = np.zeros(0, np.int64)
    for redraw in range(1, MAX_REDRAWS + 1):
        drawn = _grow(genes, headers, plans, draw_seed(rng), threads)
        hashes, fits = drawn.hashes(), drawn.lengths > 0
        kept = np.zeros(len(plans), np.bool_)
        kept[np.unique(hashes, return_index=True)[1]] = True
        places = np.searchsorted(known, hashes)
        kept &= np.append(known, 0)[places] != hashes
        kept = fits & (kept | (redraw > MAX_REDRAWS - settings.initial_depth - REDRAWS_PER_DEPTH))
        parts.append(drawn.take(np.flatnonzero(kept)))
        known = np.sort(np.concatenate([known, hashes[kept]]), kind="stable")
        plans[~fits, 1] = np.maximum(plans[~fits, 1] - 1, 1)
        if redraw % REDRAWS_PER_DEPTH == 0:
            plans[fits, 1] = np.minimum(plans[fits, 1] + 1, settings.max_depth)
        plans = plans[~kept]
        if not len(plans):
            return Programs.join(parts)
    raise EvoboardError(f"no program fits max_size {settings.max_size}; raise it")
