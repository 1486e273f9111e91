"""One target's formula: a search without each fold, a last one on all rows, and the choice of a size."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evoboard.regression.climb import FINAL_STEPS, Budget, Limits
from evoboard.regression.front import badness
from evoboard.regression.nodes import Sum
from evoboard.regression.notation import text_of
from evoboard.regression.rounding import rounded
from evoboard.regression.rows import Rows
from evoboard.regression.samples import Samples
from evoboard.regression.search import MOST_ROWS, search, within
from evoboard.regression.writing import Writer
from evoboard_sim.evaluator import Floats, Integers

FOLDS_SHARE = 0.55
"""Of the budget. What the folds find is where the last search starts."""
STRICTNESSES = (1.0, 3.0, 10.0, 30.0, 100.0)
MOST_JUDGED_ROWS = 5 * MOST_ROWS


class Chosen(NamedTuple):
    program: str
    held_out_error: float


def folds_of(rows: int, folds: int, is_series: bool, seed: int) -> Integers:
    """For each row, the fold that holds it out."""
    blocks = np.arange(rows) * folds // rows
    return blocks if is_series else np.random.default_rng(seed).permutation(blocks)


def choose(
    samples: Samples,
    target: int,
    fold_of: Integers,
    limits: Limits,
    budget: Budget,
    seed: int,
    notify: Callable[[str], None],
) -> Chosen:
    inputs, wanted = samples.inputs, samples.targets[:, target]
    rng = random.Random(seed)
    folds = int(fold_of.max()) + 1
    name = samples.interface.actuators[target].name
    fronts = []
    for fold in range(folds):
        notify(f"Fitting {name} without fold {fold + 1} of {folds}.")
        kept = fold_of != fold
        fronts.append(search(inputs[kept], wanted[kept], limits, budget.part(FOLDS_SHARE / folds), rng))
    notify(f"Fitting {name} to all rows.")
    seeds = [each for front in fronts for each in front]
    final = search(inputs, wanted, limits, budget.part(1 - FOLDS_SHARE), rng, seeds)
    judged = np.random.default_rng(seed).permutation(len(wanted))[:MOST_JUDGED_ROWS]
    rows = Rows(inputs[judged], wanted[judged])
    writer = Writer(samples.interface, target, rows)

    def held_out(strictness: float, most_size: float = np.inf) -> Floats:
        """Each row's squared error, under the formula that was found and chosen without it."""
        squares = np.zeros(len(wanted))
        for fold, front in enumerate(fronts):
            held = fold_of == fold
            small = [each for each in front if each.size <= most_size]
            formula = min(small, key=lambda each: badness(each, float(np.sum(~held)), strictness))
            squares[held] = (writer.predicted(formula, inputs[held]) - wanted[held]) ** 2
        return np.nan_to_num(squares, nan=np.inf)

    strictness = _strictness([held_out(each) for each in STRICTNESSES], fold_of)
    ranked = sorted(
        final,
        key=lambda each: (
            (0, each.size)
            if within(rows, each, limits.tolerance)
            else (1, badness(each, len(wanted), strictness))
        ),
    )
    for place, formula in enumerate(ranked):
        refitted = rows.fitted(formula.nodes, FINAL_STEPS)
        program = refitted and writer.program(_tidied(refitted, rows, limits))
        if program:
            squares = held_out(strictness, formula.size if place else np.inf)
            return Chosen(program, float(np.sqrt(squares.mean())))
    return Chosen(text_of(final[0], []), float(wanted.std()))


def _tidied(formula: Sum, rows: Rows, limits: Limits) -> Sum:
    tidy = rounded(formula, rows)
    return (
        formula
        if within(rows, formula, limits.tolerance) and not within(rows, tidy, limits.tolerance)
        else tidy
    )


def _strictness(squares: Sequence[Floats], fold_of: Integers) -> float:
    """The usual one, unless the folds agree that smaller formulas predict better, as when errors persist."""
    by_fold = np.log(np.array([np.bincount(fold_of, each) for each in squares]).clip(1e-300, 1e300))
    gains = by_fold[0] - by_fold
    sure_gains = gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(gains.shape[1] - 1)
    return STRICTNESSES[int(sure_gains.argmax())]
