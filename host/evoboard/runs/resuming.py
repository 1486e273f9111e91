"""A search goes on only with the problem that it began with, and never with stale scores."""

import dataclasses
from typing import Any

import numpy as np

from evoboard.runs.store.provenance import Provenance
from evoboard.search.context import SearchContext
from evoboard.search.loop import Search
from evoboard.search.population import Population
from evoboard_sim.evaluator import Floats
from evoboard_sim.problem import Problem

ROUNDING = 1e-9


def provenance_of(problem: Problem[Any], context: SearchContext) -> Provenance:
    language, genes = context.breeder.language, context.breeder.genes
    names = [
        language.primitives[node].name if node < len(language.primitives) else node
        for node in genes.choices[:, 0].tolist()
    ]
    constants = (language.named_constants, genes.constant_low, genes.constant_high)
    return Provenance.of(problem, (problem.interface, names, constants, context.goal), context.cases)


def has_stale_scores(search: Search, context: SearchContext) -> bool:
    context = context.for_island(search.islands[0])
    stored = [each for island in search.islands for each in (island.front, island.population)]
    return not all(_scores_alike(each, context.score(each.programs)) for each in stored)


def is_repeatable(search: Search, context: SearchContext) -> bool:
    """An environment that ignores its seed, or remembers earlier episodes, never scores the same twice."""
    stored = Population.join([search.front, search.islands[0].population])
    backwards = np.arange(len(stored))[::-1].copy()
    once = context.score(stored.programs)
    return _scores_alike(once.take(backwards), context.score(stored.programs.take(backwards)))


def rescored(search: Search, context: SearchContext) -> Search:
    context = context.for_island(search.islands[0])
    islands = [context.rescored(island) for island in search.islands]
    solved_at = search.solved_at if any(island.solved for island in islands) else 0
    return dataclasses.replace(search, islands=islands, solved_at=solved_at, record=None)


def are_alike(one: Floats, other: Floats) -> bool:
    return one.shape == other.shape and np.allclose(one, other, rtol=ROUNDING, atol=0, equal_nan=True)


def _scores_alike(one: Population, other: Population) -> bool:
    def figures(population: Population) -> Floats:
        scores = population.scores
        table = np.column_stack([scores.case_costs, scores.raw, scores.hits, population.image_bytes])
        # What a diverged plant leaves in the other figures means nothing.
        return np.where(np.isfinite(scores.cost)[:, None], table, np.inf)

    return are_alike(figures(one), figures(other))
