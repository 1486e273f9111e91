"""The search for the most accurate formula of each size: short climbs, one after another."""

import itertools
import random
from collections.abc import Sequence

import numpy as np

from evoboard.regression.climb import Budget, Climb, Limits, refitted
from evoboard.regression.front import EXACT, Front, badness
from evoboard.regression.nodes import Sum
from evoboard.regression.rows import Rows
from evoboard_sim.evaluator import Floats

FEW_ROWS, MANY_ROWS, MOST_ROWS = 128, 400, 4000
CLEAN = 3e-3
"""Below this error few rows tell formulas apart."""
MOST_STALE_CLIMBS = 12


def search(
    inputs: Floats,
    target: Floats,
    limits: Limits,
    budget: Budget,
    rng: random.Random,
    seeds: Sequence[Sum] = (),
) -> list[Sum]:
    """The front, fitted to these rows. Climbs go on from the best so far and start afresh, by turns."""

    def sample(count: int) -> Rows:
        chosen = sorted(rng.sample(range(len(target)), min(count, len(target))))
        return Rows(inputs[chosen], target[chosen])

    everything = sample(MOST_ROWS)
    front = Front(refitted(everything, [(), *(each.nodes for each in seeds)]))
    stale = 0
    for turn in itertools.count(bool(seeds)):
        best = min(front.formulas, key=lambda each: badness(each, everything.count))
        is_done = best.error <= EXACT or within(everything, best, limits.tolerance)
        if budget.is_spent or stale >= (1 if is_done else MOST_STALE_CLIMBS):
            break
        rows = sample(FEW_ROWS if best.error < CLEAN else MANY_ROWS)
        starts = [each.nodes for each in front.formulas] if turn % 2 or is_done else []
        found = Climb(rows, limits, rng, front.formulas if starts else []).run(starts, budget)
        for each in refitted(everything, [each.nodes for each in found]):
            front.add(each)
        gain = badness(best, everything.count) - min(
            badness(each, everything.count) for each in front.formulas
        )
        stale = 0 if gain > 1e-3 else stale + 1
    return front.formulas


def within(rows: Rows, formula: Sum, tolerance: float | None) -> bool:
    if tolerance is None or not rows.linearise(formula.nodes, formula.weights):
        return False
    return bool(np.abs(rows.bench.residuals).max() <= tolerance)
