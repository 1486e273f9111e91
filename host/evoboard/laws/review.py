"""Between generations the leader leaves the training cases: to be audited, and to show rare failures."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evoboard.audits.auditor import Auditor
from evoboard.compiling import compile_formula
from evoboard.laws.context import LawContext, size_charge
from evoboard.laws.generation import is_exploring
from evoboard.search.island import Island
from evoboard.search.loop import CLOSE_RIVAL, Search
from evoboard.search.population import Population
from evoboard.tuning.trainer import failure_cost
from evoboard_sim.evaluator import Floats, Scores

HUNT_EVERY, AUDIT_EVERY = 3, 9
MOST_PROVEN = 3
NEW_HARD_CASES = 4
MOST_HARD_SHARE = 0.2
"""Of the usual cases."""
AUDITS_AT_ONCE = 4
COMMON_SHARE = 0.001
"""More outliers than this are the tail of the usual costs, and only the failures among them are hunted."""
MOST_GROWTH = 8
STALLED = 2
MOST_LUCK = 0.001
"""As a share of the leader's cost: the standard error of its lead over close rivals."""
LAST_ROUNDS, FINALISTS = 4, 3


class Review:
    def __init__(self, context: LawContext, auditor: Auditor) -> None:
        self._context = context
        self._auditor = auditor
        self._outliers = functools.cache(self._find_outliers)

    def after_generations(self, search: Search, count: int) -> None:
        """`count` have passed since the last call."""
        now = search.generations

        def is_due(interval: int) -> bool:
            return now // interval > (now - count) // interval

        if is_due(HUNT_EVERY):
            self._grow_if_luck_decides(search)
            self._hunt(search, [self._leader(search), *self._favourites(search, 1)])
        for _ in range(AUDITS_AT_ONCE if is_due(AUDIT_EVERY) else 0):
            if not self._drop_if_unsound(search):
                break

    def finished(self, search: Search) -> Search:
        """A copy in which the best of the front have met every case of the pool."""
        search = replace(search, islands=[replace(island) for island in search.islands])
        for _ in range(LAST_ROUNDS):
            if not self._hunt(search, self._favourites(search, FINALISTS)):
                break
        return search

    def _leader(self, search: Search) -> str:
        laws = Population.join([island.population for island in search.islands])
        return laws.formulas[int(self._context.for_island(search.islands[0]).fitness(laws).argmin())]

    def _favourites(self, search: Search, count: int) -> list[str]:
        """The likeliest results."""
        front = search.front
        magnitude = front.scores.magnitude(-1) if len(front) else 0.0
        costs = front.scores.cost + magnitude * size_charge(self._context.breeder.settings, front.sizes)
        return [front.formulas[at] for at in np.argsort(costs, kind="stable")[:count].tolist()]

    def _grow_if_luck_decides(self, search: Search) -> None:
        """More cases cost time, so they wait until the search has stopped gaining without them."""
        island = search.islands[0]
        context = self._context.for_island(island)
        most = min(MOST_GROWTH * context.first_cases, context.ordinary_cases)
        if 2 * context.usual_cases > most or is_exploring(context, island) or island.stalled < STALLED:
            return
        laws = Population.join([island.population, island.front])
        if _luck(laws.scores, context.usual_cases) > MOST_LUCK:
            self._train_on(search, context.trained_on(2 * context.usual_cases, context.hard))
            for each in search.islands:
                each.record = math.inf

    def _hunt(self, search: Search, leaders: Sequence[str]) -> bool:
        """The cases on which these do far worse than usual join the training cases."""
        context = self._context.for_island(search.islands[0])
        most = int(MOST_HARD_SHARE * context.first_cases)
        if len(context.all_cases) == context.usual_cases or not most:
            return False
        proven = [*search.islands[0].proven, *(each for each in leaders if not self._outliers(each))]
        search.islands[0].proven = list(dict.fromkeys(proven))[-MOST_PROVEN:]
        known = {*range(context.usual_cases), *context.hard}
        unknown = ([at for at in self._outliers(formula) if at not in known] for formula in leaders)
        found = list(dict.fromkeys(at for places in unknown for at in places[:NEW_HARD_CASES]))
        if found:
            self._train_on(search, context.trained_on(context.usual_cases, [*context.hard, *found][-most:]))
        return bool(found)

    def _train_on(self, search: Search, context: LawContext) -> None:
        # All islands change in one step, so that Ctrl-C leaves none with scores on other cases.
        search.islands = [_rescored(island, context, search.islands[0].proven) for island in search.islands]
        if search.record is not None:
            search.record = float(search.front.scores.cost.min(initial=math.inf))

    def _find_outliers(self, formula: str) -> list[int]:
        everywhere = replace(self._context, cases=self._context.all_cases)
        return _outliers(everywhere.scored([formula]).scores.case_costs[0])

    def _drop_if_unsound(self, search: Search) -> bool:
        """Its lineage ends with it, so that the work goes to others."""
        formula = self._leader(search)
        controller = compile_formula(self._context.breeder.language, formula, "")
        if self._auditor.exemption(controller) or not self._auditor.first_failure(controller):
            return False

        for island in search.islands:
            island.proven = [each for each in island.proven if each != formula]
            others = np.flatnonzero([each != formula for each in island.front.formulas])
            island.front = island.front.take(others if len(others) else np.arange(len(island.front)))
            # The best that is left of the front and of the starts stand in for it.
            context = self._context.for_island(island)
            spares = [*island.front.formulas[-1:], *context.starts]
            kept = [each for each in dict.fromkeys([*island.population.formulas, *spares]) if each != formula]
            island.population = context.scored(kept or [formula])
        return True


def _rescored(island: Island, context: LawContext, proven: Sequence[str]) -> Island:
    """Laws that a fragile rival kept off the front get another chance."""
    population = context.rescore(island.population)
    eligible = context.eligible(Population.join([population, context.scored(proven)]))
    front = Population.join([context.rescore(island.front), eligible]).front()
    return replace(island, population=population, front=front, hard=list(context.hard))


def _outliers(costs: Floats) -> list[int]:
    """The worst first."""
    low, high = np.quantile(costs, [0.1, 0.9], method="nearest")
    if high == math.inf:
        return []
    worst = np.flatnonzero(costs > high + 2 * (high - low) + 0.05 * abs(high))
    if len(worst) > COMMON_SHARE * len(costs):
        worst = worst[costs[worst] > failure_cost(costs)]
    return list(worst[np.argsort(-costs[worst], kind="stable")].tolist())


def _luck(scores: Scores, usual_cases: int) -> float:
    costs = scores.case_costs[:, :usual_cases]
    leader = int(costs.mean(axis=1).argmin())
    magnitude = scores.magnitude(leader) / scores.case_costs.shape[1]
    with np.errstate(invalid="ignore"):
        lags = costs - costs[leader]
        errors = lags.std(axis=1) / math.sqrt(usual_cases)
        is_close = (errors > 0) & (lags.mean(axis=1) < CLOSE_RIVAL * magnitude + 2 * errors)
    return float(np.median(errors[is_close])) / magnitude if is_close.any() and magnitude else 0.0
