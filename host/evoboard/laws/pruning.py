"""Drops the terms of a law that are missed least."""

from collections.abc import Collection, Sequence

import numpy as np

from evoboard.laws.expression import Expression, Term
from evoboard.laws.places import Place
from evoboard.laws.samples import Samples
from evoboard.tuning.template import Template
from evoboard.tuning.trainer import Trainer
from evoboard_sim.evaluator import Floats

BATCHES = 3
RIDGE = 1e-3
USUAL_LOSS = 0.02
"""The share by which the cost may rise before tuning, for terms after the first."""


class Pruning:
    """A term's neighbours in its sum make up for it as far as they can, by least squares."""

    def __init__(self, law: Expression, places: Sequence[Place], samples: Samples) -> None:
        self._terms = law.tuned_terms()
        self._numbers = {term: at for at, term in enumerate(self._terms)}
        self._gains = np.array([term.gain for term in self._terms])
        self._sums: list[tuple[Place, list[Term], Floats]] = []
        for place in places:
            tuned = [each for each in place.sum.terms if each.is_tuned]
            if tuned and (len(place.sum.terms) > 1 or (place.is_command and len(places) > 1)):
                products = np.array([samples.product(each) for each in tuned])
                self._sums.append((place, tuned, (products * place.weights) @ products.T))

    def prune(self, template: Template, trainer: Trainer) -> bool:
        """False if there is nothing to drop."""
        options = [term for _, tuned, _ in self._sums for term in tuned]
        if not options:
            return False
        rng, cases = trainer.rng, trainer.draw(BATCHES)

        def tried(sets: Sequence[Collection[Term]]) -> tuple[Floats, Floats]:
            rows = np.array([[self._without(each, refits) for refits in (True, False)] for each in sets])
            costs = trainer.costs(template.images(rows.reshape(2 * len(sets), -1)), cases).reshape(-1, 2)
            return rows[np.arange(len(sets)), costs.argmin(axis=1)], costs.min(axis=1)

        order = [options[at] for at in np.argsort(tried([[each] for each in options])[1], kind="stable")]
        # The best is not always first, or a term that tuning could do without would never be tried.
        order.insert(0, order.pop(min(int(rng.geometric(0.45)), len(order)) - 1))
        sets = [order[: count + 1] for count in range(max(len(order) // 2, 1))]
        rows, costs = tried(sets)
        bar = costs[0] + abs(costs[0]) * rng.exponential(USUAL_LOSS)
        most = int(np.flatnonzero(costs <= bar).max(initial=0))
        for term, gain in zip(self._terms, rows[most].tolist(), strict=True):
            term.gain = gain
        for place, _, _ in self._sums:
            place.sum.terms = [each for each in place.sum.terms if each not in sets[most]]
        return True

    def _without(self, dropped: Collection[Term], refits: bool) -> Floats:
        gains = self._gains.copy()
        for _, tuned, moments in self._sums:
            numbers = np.array([self._numbers[each] for each in tuned])
            is_kept = np.array([each not in dropped for each in tuned])
            if refits and is_kept.any() and not is_kept.all():
                kept = moments[is_kept][:, is_kept]
                lost = moments[is_kept][:, ~is_kept] @ gains[numbers[~is_kept]]
                gains[numbers[is_kept]] += np.linalg.solve(
                    kept + np.diag(RIDGE * np.diag(kept) + 1e-300), lost
                )
            gains[numbers[~is_kept]] = 0.0
        return gains
