"""What is recorded about each generation."""

import numpy as np

from evoboard.search.population import Population
from evoboard.trees import language as lang
from evoboard.trees.language import Language
from evoboard.trees.programs import Programs
from evoboard_sim.evaluator import Integers
from evoboard_sim.jit import kernel

Row = dict[str, int | float | str]


@kernel
def _survey(table: Integers, programs: Programs, levels: Integers, uses: Integers) -> int:
    """Count each primitive's uses, and return the sum of the programs' depths."""
    total = 0
    for index in range(len(programs.starts) - 1):
        depth, top = 0, 0
        for node in programs.nodes[programs.starts[index] : programs.starts[index + 1]]:
            primitive = lang.primitive_of(node)
            uses[primitive] += 1
            top -= not lang.is_header(node)
            level = 0 if lang.is_header(node) else levels[top]
            depth = max(depth, level)
            for slot in range(8):
                levels[top + slot] = level + 1
            top += table[primitive, lang.ARITY]
        total += depth
    return total


def generation_statistics(language: Language, population: Population) -> Row:
    scores, sizes, count = population.scores, population.sizes, len(population)
    best = scores.cost.argmin()
    finite = np.isfinite(scores.cost)
    # Rows: cost and size, of the programs that did not diverge.
    pairs = np.array([scores.cost[finite], sizes[finite]]) if finite.any() else np.full((2, 1), np.nan)
    with np.errstate(all="ignore"):
        means = pairs.sum(axis=1) / pairs.shape[1]
        centred = pairs - means[:, None]
        cost_variance, size_variance = (centred * centred).sum(axis=1) / pairs.shape[1]
        correlation = (
            (centred[0] * centred[1]).sum() / pairs.shape[1] / np.sqrt(cost_variance * size_variance)
        )
    copies = np.unique(population.programs.hashes(), return_counts=True)[1]
    uses = np.zeros(len(language.primitives), np.int64)
    depths = _survey(
        language.tables.primitives, population.programs, np.empty(sizes.max() + 16, np.int64), uses
    )
    uses[lang.FIRST_DEFINITION : lang.FIRST_CALL] = 0
    hits, members = np.unique(scores.hits, return_counts=True)
    return {
        "best_cost": float(scores.cost[best]),
        "mean_cost": float(means[0]),
        "worst_cost": float(scores.cost.max()),
        "cost_variance": float(cost_variance),
        "best_raw": float(scores.raw[best]),
        "best_hits": int(scores.hits[best]),
        "best_size": int(sizes[best]),
        "mean_size": int(sizes.sum()) / count,
        "size_variance": float(size_variance),
        "cost_size_correlation": float(correlation),
        "mean_depth": depths / count,
        "mean_bytes": int(population.image_bytes.sum()) / count,
        "mean_steps": int(scores.steps.sum()) / count,
        "variety": int((copies == 1).sum()) / count,
        "distinct": len(copies) / count,
        "hits_histogram": "hits " + " ".join(map("{}:{}".format, hits.tolist(), members.tolist())),
        "primitives": "uses "
        + " ".join(
            f"{language.primitives[at].name or 'constant'}:{uses[at]}" for at in np.flatnonzero(uses).tolist()
        ),
    }
