"""Turns a tuner's steps into those of a law's gains, so that each moves its sum about as much."""

from collections.abc import Sequence

import numpy as np

from evoboard.laws.places import Place
from evoboard.laws.samples import Samples, size_of
from evoboard_sim.evaluator import Floats

LEAST_SPREAD = 0.3
"""Of a term's size. One that is nearly constant would else get a huge gain, for the constant to cancel."""
TOWARDS_ONE = (0.5, 5.0)
"""A few runs say little of how a signal can move. So a spread goes halfway to 1, within these factors.

A careful lineage does without that, since it measures the spreads in its neighbours' runs.
"""
FEW_GAINS = 10
"""With fewer, a careful step is longer for each, so that together they move as far."""
SLOW_OFFSET, FAR_FROM_ZERO = 0.2, 2.0
"""A plant that cannot be lost gets bold steps. An offset that took them would pin it against a stop."""


def gain_axes(
    places: Sequence[Place], samples: Samples, scales: Sequence[float], can_be_lost: bool, is_careful: bool
) -> Floats:
    """A matrix with a row for each tuned gain. `scales` are the commands'.

    Terms are not made unlike, as they are for cheap plants: that takes more runs to judge than there are.
    """
    count = sum(term.is_tuned for place in places for term in place.sum.terms)
    axes, first = np.zeros((count, count)), 0
    for place in places:
        if not (terms := [term for term in place.sum.terms if term.is_tuned]):
            continue
        weights = samples.weights if place.is_command else place.weights / place.weights.sum()
        products = np.array([samples.product(term) for term in terms])
        constants = [at for at, term in enumerate(terms) if not term.factors]
        means = products @ weights * bool(constants)
        if not can_be_lost:
            means *= np.abs(means) > FAR_FROM_ZERO * np.sqrt((products - means[:, None]) ** 2 @ weights)
        spreads = [_spread(values, mean, weights) for values, mean in zip(products, means, strict=True)]
        if not is_careful:
            spreads = [each * float(np.clip(each**-0.5, *TOWARDS_ONE)) for each in spreads]
        block = np.eye(len(terms))
        for at in constants[:1]:
            # It takes out the other terms' means, so that only their changes count.
            block[at] = -means
            block[at, at] = 1.0 if can_be_lost else SLOW_OFFSET
            spreads[at] = 1.0
        rows = slice(first, first := first + len(terms))
        axes[rows, rows] = block * (scales[place.output] if place.is_command else place.size) / spreads
    return axes * float(np.sqrt(max(FEW_GAINS / count, 1.0))) if can_be_lost else axes


def _spread(values: Floats, mean: float, weights: Floats) -> float:
    spread = max(size_of(values - mean, weights), LEAST_SPREAD * size_of(values, weights))
    if len(np.unique(values)) == 2:
        # A switch that is seldom on matters no less when it is.
        spread = max(spread, float(np.ptp(values)) / 2)
    return spread or 1.0
