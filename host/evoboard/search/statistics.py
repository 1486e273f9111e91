"""What is recorded about each generation."""

import math

import numpy as np

from evoboard.search.island import Island
from evoboard.search.population import Population
from evoboard.trees import language as lang
from evoboard.trees.language import Language
from evoboard.trees.primitives import MAX_ARITY
from evoboard.trees.programs import Programs, mix
from evoboard_sim.engine.jit import kernel
from evoboard_sim.engine.threads import ONE_THREAD, Threads
from evoboard_sim.evaluator import Floats, Integers

Row = dict[str, int | float | str]
MICROSECONDS_PER_NODE = 0.003


@kernel
def _survey(table: Integers, programs: Programs, levels: Integers, uses: Integers, hashes: Integers) -> int:
    """Count each primitive's uses, hash each program, and return the sum of the programs' depths."""
    total = 0
    for index in range(len(programs.starts) - 1):
        depth, top, digest = 0, 0, 0
        for node in programs.nodes[programs.starts[index] : programs.starts[index + 1]]:
            primitive = lang.primitive_of(node)
            uses[primitive] += 1
            digest = mix(digest, node)
            top -= not lang.is_header(node)
            level = 0 if lang.is_header(node) else levels[top]
            depth = max(depth, level)
            for slot in range(MAX_ARITY if table[primitive, lang.ARITY] > 4 else 4):
                levels[top + slot] = level + 1
            top += table[primitive, lang.ARITY]
        total += depth
        hashes[index] = digest
    return total


@kernel
def _moments(costs: Floats, sizes: Integers) -> tuple[float, float, float, float]:
    """Mean cost, the two variances and the correlation, over the programs that did not diverge."""
    count = cost_sum = size_sum = cost_squares = size_squares = products = 0.0
    for at in range(len(costs)):
        if costs[at] < math.inf:
            count, cost_sum, size_sum = count + 1, cost_sum + costs[at], size_sum + sizes[at]
    for at in range(len(costs)):
        if costs[at] < math.inf:
            cost, size = costs[at] - cost_sum / count, sizes[at] - size_sum / count
            cost_squares += cost**2
            size_squares += size**2
            products += cost * size
    correlation = products / math.sqrt(cost_squares * size_squares)
    return cost_sum / count, cost_squares / count, size_squares / count, correlation


@kernel
def _tally(ordered: Integers, rows: Integers) -> int:
    """Fill rows of (value, count) from sorted values, and return how many there are."""
    distinct = 0
    for at in range(len(ordered)):
        if at == 0 or ordered[at] != ordered[at - 1]:
            rows[distinct, 0], rows[distinct, 1] = ordered[at], 0
            distinct += 1
        rows[distinct - 1, 1] += 1
    return distinct


def _counted(values: Integers) -> Integers:
    """`np.unique` takes longer than a small generation's breeding."""
    rows = np.empty((len(values), 2), np.int64)
    return rows[: _tally(np.sort(values), rows)]


def _surveyed(language: Language, programs: Programs, threads: Threads) -> tuple[int, Integers, Integers]:
    """The sum of the depths, each primitive's uses, and the programs' hashes."""
    hashes = np.empty(programs.total, np.int64)

    def survey(first: int, count: int) -> tuple[int, Integers]:
        uses = np.zeros(len(language.primitives), np.int64)
        levels = np.empty(lang.MAX_NODES + MAX_ARITY, np.int64)
        return _survey(
            language.tables.primitives, programs.part(first, count), levels, uses, hashes[first:]
        ), uses

    parts = threads.share(survey, programs.total, programs.node_count * MICROSECONDS_PER_NODE)
    return sum(depths for depths, _ in parts), np.add.reduce([uses for _, uses in parts]), hashes


def island_statistics(
    language: Language, island: Island, rejected: int, threads: Threads = ONE_THREAD
) -> Row:
    """Of the generation that it has just had, in which so many children were turned away."""
    return {
        "generation": island.generations - 1,
        "evaluations": island.evaluations,
        "restarts": island.restarts,
        "cases": island.cases,
        "rejected": rejected,
        **generation_statistics(language, island.population, threads),
    }


def generation_statistics(language: Language, population: Population, threads: Threads = ONE_THREAD) -> Row:
    scores, sizes, count = population.scores, population.sizes, len(population)
    best = scores.cost.argmin()
    mean_cost, cost_variance, size_variance, correlation = _moments(np.ascontiguousarray(scores.cost), sizes)
    depths, uses, hashes = _surveyed(language, population.programs, threads)
    copies = _counted(hashes)[:, 1]
    uses[lang.FIRST_DEFINITION : lang.FIRST_CALL] = 0
    used = (f"{language.primitives[at].name or 'constant'}:{uses[at]}" for at in uses.nonzero()[0].tolist())
    return {
        "best_cost": float(scores.cost[best]),
        "mean_cost": mean_cost,
        "worst_cost": float(scores.cost.max()),
        "cost_variance": cost_variance,
        "best_raw": float(scores.raw[best]),
        "best_hits": int(scores.hits[best]),
        "best_size": int(sizes[best]),
        "mean_size": int(sizes.sum()) / count,
        "size_variance": size_variance,
        "cost_size_correlation": correlation,
        "mean_depth": depths / count,
        "mean_bytes": int(population.image_bytes.sum()) / count,
        "mean_steps": int(scores.steps.sum()) / count,
        "variety": int(np.count_nonzero(copies == 1)) / count,
        "distinct": len(copies) / count,
        "distinct_costs": len(_counted(np.ascontiguousarray(scores.cost).view(np.int64))) / count,
        # The first word keeps a spreadsheet from reading these as times or formulas.
        "hits_histogram": "hits "
        + " ".join(f"{hits}:{members}" for hits, members in _counted(scores.hits).tolist()),
        "primitives": "uses " + " ".join(used),
    }
