"""One generation of laws.

Each member of the population is a lineage, which only its own child replaces. Many are founded, and the
worse ones are dropped as the generations pass, so that the work goes to those that keep gaining.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evoboard.laws.children import Workers
from evoboard.laws.context import LawContext
from evoboard.laws.jobs import Job, Kind
from evoboard.search.island import Island
from evoboard.search.population import Population
from evoboard.search.statistics import Row, island_statistics
from evoboard.tuning.trainer import Work
from evoboard_sim.evaluator import Floats

JOBS = 8
EXPLORING_GENERATIONS = 6
EXPLORING_STRICTNESS = 0.1
GROWING_ODDS = 0.3
MENDING_CASES, SATURATING_CASES = 4, 2
SATURATED_CHILDREN = 2
TIGHT_TRIES = 5
FEWEST_LINEAGES = 3
SURVIVAL = 0.8
"""The share of the lineages that lasts each generation."""
HOPELESS = 0.3
"""Once exploring is over, a lineage that lags by this share ends."""
FAVOUR = 1.7
"""How strongly parents are drawn from the better lineages; 1 is evenly."""
SMALLEST_GAIN = 0.005
RESTART_AFTER = 16
"""Generations without a gain."""
LATE = 0.6
"""After this share of the usual work, too little is left to explore or to start again."""
SECONDS_PER_EVALUATION = 100e-6
USUAL_WORK, BRIEF_WORK = 60.0, 10.0
"""By the estimate. On two cores, with all else, they take about a minute and about ten seconds."""


class Plan(NamedTuple):
    job: Job
    lineage: int | None
    """The place in the population that its child competes for."""


def _founders(context: LawContext) -> int:
    return math.ceil(context.breeder.settings.population / JOBS)


def _founding_generations(context: LawContext) -> int:
    return _saturates_first(context) + math.ceil(_founders(context) / JOBS)


def _saturates_first(context: LawContext) -> bool:
    """A few saturations added to a linear law are often the quickest way to a much better one."""
    stock = context.stock
    return stock is not None and "TANH" in stock.functions and not context.is_tight


def is_exploring(context: LawContext, island: Island) -> bool:
    """Laws with terms to spare find better ways to do the task, so at first size hardly counts."""
    # A slow plant has few generations in all, and pruning needs its share of them.
    is_late = not context.breeder.settings.is_limited and not island.restarts and island.work > LATE
    exploring = 0 if is_late or context.is_tight else EXPLORING_GENERATIONS
    return island.age <= _founding_generations(context) + exploring


class LawGeneration:
    """Takes an island one generation on, spending at most so many evaluations."""

    def __init__(
        self, context: LawContext, island: Island, evaluations: int, workers: Workers | None = None
    ) -> None:
        settings = context.breeder.settings
        self._context = context
        self._island = island
        self._workers = workers or Workers()
        # A small population asks for brief generations. The usual one seldom meets this limit.
        evaluations = min(evaluations, 2 * settings.population**2)
        self._allowance = Work(
            evaluations, (settings.env_steps or math.inf) / settings.islands - island.steps
        )
        self._founders = _founders(context)
        self._founding_generations = _founding_generations(context)
        self._rejected = 0

    def run(self) -> None:
        island = self._island
        if island.stalled >= RESTART_AFTER:
            island.restart()
        if not len(island.population):
            self._begin()
        elif not island.age:
            island.population = self._fittest(island.population, 1)
        else:
            self._breed()
        self._note_progress()
        if island.stalled >= RESTART_AFTER and island.work > LATE:
            island.work = max(island.work, 1.0)
        island.age += 1
        island.generations += 1

    def statistics(self) -> Row:
        return island_statistics(self._context.breeder.language, self._island, self._rejected)

    @property
    def _is_exploring(self) -> bool:
        return is_exploring(self._context, self._island)

    def _fitness(self, laws: Population) -> Floats:
        return self._context.fitness(laws, EXPLORING_STRICTNESS if self._is_exploring else 1.0)

    def _fittest(self, laws: Population, count: int) -> Population:
        return laws.take(np.argsort(self._fitness(laws), kind="stable")[:count])

    def _begin(self) -> None:
        starts = self._context.scored(self._context.starts[: int(self._allowance.evaluations)])
        self._take_note_of(starts, Work(len(starts), int(starts.scores.steps.sum())))
        self._island.population = starts

    def _breed(self) -> None:
        island = self._island
        cullings = island.age - self._founding_generations - 1
        lineages = (
            max(FEWEST_LINEAGES, int(self._founders * SURVIVAL**cullings))
            if cullings > 0
            else len(island.population)
        )
        parents = self._fittest(island.population, lineages)
        if not self._is_exploring:
            parents = self._with_the_hopeless_replaced(parents)
        plans = self._plans(parents)
        children = self._workers.children(self._context, [each.job for each in plans], self._allowance)
        members = [parents.take(np.array([at])) for at in range(len(parents))]
        fitness = self._fitness(parents).tolist()
        for (job, lineage), child in zip(plans, children, strict=False):
            self._take_note_of(child.laws, child.work)
            if not child.laws:
                self._rejected += 1
                continue
            law = self._fittest(child.laws, 1)
            own = float(self._fitness(law)[0])
            if lineage is None and (not job.parent or own < min(fitness)):
                members.append(law)
                fitness.append(own)
            elif lineage is not None and own < fitness[lineage]:
                members[lineage] = law
                fitness[lineage] = own
        island.population = Population.join(members)

    def _with_the_hopeless_replaced(self, laws: Population) -> Population:
        """By copies of the first, which is the fittest, so that its lineage forks."""
        fitness = self._fitness(laws)
        has_hope = fitness <= fitness[0] + HOPELESS * self._magnitude()
        return laws.take(np.arange(len(laws)) * has_hope)

    def _plans(self, parents: Population) -> list[Plan]:
        context = self._context
        if self._island.age > 1 or not _saturates_first(context):
            return [self._plan(parents, at) for at in range(JOBS)]
        best = parents.formulas[0]
        seeds = self._island.rng.integers(2**63, size=SATURATED_CHILDREN).tolist()
        at_once, failure_cost = SATURATING_CASES * context.at_once, context.failure_cost(parents, 0)
        jobs = (Job("saturated child", seed, at_once, best, best, failure_cost) for seed in seeds)
        return [self._plan(parents, 0), *(Plan(job, None) for job in jobs)]

    def _plan(self, parents: Population, number: int) -> Plan:
        """For the job of this number."""
        context = self._context
        rng, front = self._island.rng, self._island.front
        seed = int(rng.integers(2**63))
        donor = parents.formulas[int(rng.integers(len(parents)))]
        lineage = int(len(parents) * rng.random() ** FAVOUR)
        growth = 1 if self._is_exploring else context.usual_cases // context.first_cases
        job = Job(
            "founder",
            seed,
            growth * context.at_once,
            donor=donor,
            failure_cost=context.failure_cost(parents, lineage),
        )
        if context.is_tight:
            job = replace(job, most_bytes=context.most_bytes, tries=TIGHT_TRIES)
        if number and self._island.age <= self._founding_generations:
            return Plan(replace(job, kind="linear founder") if number == 1 else job, None)
        if not number and self._island.age > 1 and context.stock:
            # The first one fills in the front, so that it is of use whenever the search ends.
            has_choice = len(front) > 1 and not self._is_exploring
            source, at = (front, int(rng.integers(1, len(front)))) if has_choice else (parents, 0)
            job = replace(job, parent=source.formulas[at], failure_cost=context.failure_cost(source, at))
            return Plan(replace(job, kind="smaller child", most_bytes=context.most_bytes), None)
        failed = context.failures(parents, lineage)
        kind = self._kind(bool(failed), bool(parents.image_bytes[lineage] > context.most_bytes))
        if kind == "larger child" and not self._is_exploring:
            # Many new terms at once find the few that help, and pruning then drops the rest.
            job = replace(job, most_bytes=min(job.most_bytes, int(parents.image_bytes[lineage])))
        if kind == "mended child":
            # Constants that only pass the few cases which failed go on to fail others.
            job = replace(job, at_once=max(job.at_once, MENDING_CASES * context.at_once))
        return Plan(replace(job, kind=kind, parent=parents.formulas[lineage], failed=failed), lineage)

    def _kind(self, has_failures: bool, is_too_large: bool) -> Kind:
        rng = self._island.rng
        if has_failures and rng.random() < 0.5:
            return "mended child"
        if self._is_exploring:
            return "larger child" if rng.random() < 0.75 else "child"
        if is_too_large:
            return "smaller child" if rng.random() < 0.75 else "child"
        return "larger child" if rng.random() < GROWING_ODDS else "child"

    def _take_note_of(self, laws: Population, work: Work) -> None:
        island, context = self._island, self._context
        island.evaluations += int(work.evaluations)
        island.steps += int(work.steps)
        seconds = work.steps * context.step_seconds + work.evaluations * SECONDS_PER_EVALUATION
        # Once a law costs nothing, only its size is left to gain.
        is_brief = not context.stock or (island.front.scores.cost == 0).any()
        island.work += seconds / (BRIEF_WORK if is_brief else USUAL_WORK)
        if laws:
            island.node_steps += int(work.steps * laws.sizes.mean())
            island.front = island.front.front_with(context.eligible(laws))

    def _magnitude(self) -> float:
        scores = self._island.population.scores
        return scores.magnitude(int(scores.cost.argmin())) / self._island.cases

    def _note_progress(self) -> None:
        island = self._island
        best = float(self._context.fitness(island.population).min())
        island.stalled += 1
        if not island.age or best + SMALLEST_GAIN * self._magnitude() < island.record:
            island.stalled = 0
            island.record = best
