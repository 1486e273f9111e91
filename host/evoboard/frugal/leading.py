"""Keeps an island's leader and front. Its population is the leader alone."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evoboard.frugal import duel
from evoboard.frugal.context import FrugalContext
from evoboard.frugal.purse import Purse
from evoboard.laws.compiled import compiled
from evoboard.search.island import Island
from evoboard.search.population import Population
from evoboard.tuning.trainer import Spent
from evoboard_sim.engine.outside.simulation import steps_taken
from evoboard_sim.evaluator import Images

NEGLIGIBLE = 0.003
"""Of the leader's cost."""


class Standing(NamedTuple):
    """A law beside the leader, by the case."""

    law: Population
    loss: float
    error: float
    negligible: float

    @property
    def is_clearly_better(self) -> bool:
        return self.loss + self.error + self.negligible < 0

    @property
    def is_no_worse(self) -> bool:
        """Even if the cases favoured it."""
        return self.loss + self.error <= self.negligible

    @property
    def may_be_better(self) -> bool:
        return self.loss <= self.error


class Leading:
    def __init__(self, context: FrugalContext, island: Island, purse: Purse) -> None:
        self._context = context
        self._island = island
        self._purse = purse
        self.judging_steps = len(context.cases) * context.stock.case_steps
        """The most that it takes to score a law."""

    def is_eligible(self, formula: str) -> bool:
        found = compiled(self._context.stock.language, formula)
        return 0 < len(found.image) <= self._context.most_bytes and not found.has_hazard

    def is_smaller(self, formula: str) -> bool:
        size = len(compiled(self._context.stock.language, formula).image)
        return self.is_eligible(formula) and bool(size < self._island.population.image_bytes[0])

    def scored(self, formulas: list[str]) -> Population:
        laws = self._context.scored(formulas)
        self._purse.work.steps += steps_taken(laws.scores, self._context.stock.case_steps)
        self._purse.work.evaluations += len(laws)
        return laws

    def standing(
        self, formula: str, steps: float, telling: Sequence[int] = (), is_wary: bool = False
    ) -> Standing:
        """It takes about so many steps more to tell, if the training cases and the `telling` ones do not."""
        context, leader = self._context, self._island.population
        pair = Population.join([self.scored([formula]), leader])
        images = Images.of([compiled(context.stock.language, each).image for each in pair.formulas])
        known = pair.scores.case_costs
        with contextlib.suppress(Spent):
            if telling and context.has_more_cases:
                known = np.hstack([known, self._purse.score(images, np.array(telling)).case_costs])
        steps *= context.has_more_cases
        losses = duel.losses(self._purse, images, known, context.stock.case_steps, steps, is_wary)
        magnitude = leader.scores.magnitude(0) / len(context.cases) if leader.scores.cost[0] < np.inf else 0.0
        error = duel.standard_error(losses) * context.has_more_cases
        return Standing(pair.take(np.array([0])), float(losses.mean()), error, NEGLIGIBLE * magnitude)

    def crown(self, law: Population) -> None:
        """A former leader leaves the front if only the luck of the few training cases puts it ahead."""
        island = self._island
        island.population = law
        if law.scores.cost[0] < np.inf:
            worse = island.front.take(np.flatnonzero(island.front.scores.cost > law.scores.cost[0]))
            island.front = Population.join([worse, law]).front()
