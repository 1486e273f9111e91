"""One generation of one island: initialise or breed, score, and choose the survivors."""

import math
from dataclasses import replace

import numpy as np

from evoboard.search import selection
from evoboard.search.context import PROGRAMS_AT_ONCE, SearchContext
from evoboard.search.initialisation import draw_seed
from evoboard.search.island import Island
from evoboard.search.library import with_best_reflexes
from evoboard.search.offspring import apply_operator
from evoboard.search.population import Population
from evoboard.search.statistics import Row, island_statistics
from evoboard.trees.language import MAX_NODES
from evoboard.trees.programs import Programs
from evoboard_sim.evaluator import Integers

MAX_SIGNATURES = 1 << 21
TUNED_PROGRAMS = 4
GROWTH_EXPONENT = 0.7
SEED_HEADROOM = 1.5
SURVIVING_SHARE = 1 / 3
CURRENT_START_WEIGHT = 4
"""A start that keeps gaining raises the limits this many times as fast as failed ones do."""
SMALLEST_GAIN = 0.002
FEWEST_RACING_CASES = 32
RACING_SHARE = 1 / 8


class Generation:
    """Takes an island one generation on, spending at most `allowance` evaluations."""

    def __init__(self, context: SearchContext, island: Island, allowance: int = 1 << 62) -> None:
        self.context = context
        self.island = island
        self.breeder = context.breeder
        self.settings = settings = context.breeder.settings
        self.last_evaluation = island.evaluations + allowance
        self.rejected = 0
        # Small and brief searches come first. The longer they fail, the more room the next ones get.
        spent = max(island.evaluations, CURRENT_START_WEIGHT * (island.evaluations - island.started_at))
        self.scale = max(1.0, spent / settings.growth) if settings.growth else 1.0
        growth = self.scale**GROWTH_EXPONENT
        self.size = max(settings.population, min(int(settings.population * growth), settings.max_population))
        first_limit = len(self.breeder.headers) * (settings.first_size + 1)
        first_limit = max(first_limit, SEED_HEADROOM * self.breeder.seeds.lengths.max(initial=0))
        self.most_nodes = int(first_limit * growth) if settings.growth else MAX_NODES

    def run(self) -> None:
        island, settings = self.island, self.settings
        if not island.solved and island.stalled >= (settings.restart_after or math.inf) * self.scale:
            island.restart()
        population = self._breed() if island.age else self._initialise()
        if settings.editing and island.generations % settings.editing == 0:
            population = self.context.edited(population)
        if settings.tuning:
            population = self._tune(population)
        self._note_progress(population)
        island.population = population
        island.age += 1
        island.generations += 1

    def statistics(self) -> Row:
        return island_statistics(self.breeder.language, self.island, self.rejected, self.breeder.threads)

    def _note_progress(self, population: Population) -> None:
        """Once the problem is solved, a smaller solution is a gain too."""
        island = self.island
        was_solved = island.solved
        island.solved = self.context.solves(island.front)
        best = int(population.scores.cost.argmin())
        cost = float(population.scores.cost[best])
        size = int(island.front.sizes[-1]) if island.solved else 0
        is_gain = cost + SMALLEST_GAIN * population.scores.magnitude(best) < island.record
        island.stalled += self.size
        if is_gain or size < island.record_size or island.solved != was_solved or not island.age:
            island.stalled = 0
            island.record, island.record_size = cost, size

    def _evaluate(self, programs: Programs, racing: bool = False) -> Population:
        island = self.island
        if self.settings.max_bytes:
            image_bytes = np.diff(self.breeder.compile(programs).starts)
            programs = programs.take(np.flatnonzero(image_bytes <= self.settings.max_bytes))
            island.dropped += len(image_bytes) - programs.total
        programs = programs.part(0, self.last_evaluation - island.evaluations)
        island.evaluations += programs.total
        scored = self._score(self.context, self._race(programs) if racing else programs)
        island.front = island.front.front_with(scored)
        if (lengths := self.breeder.reflex_lengths) is not None:
            island.library = with_best_reflexes(island.library, scored, island.front, lengths)
        return scored

    def _score(self, context: SearchContext, programs: Programs) -> Population:
        scored = context.score(programs)
        self.island.node_steps += int(scored.sizes @ scored.scores.steps)
        self.island.steps += int(scored.scores.steps.sum())
        return scored

    def _race(self, children: Programs) -> Programs:
        """Those that would survive beside their parents on a sample of the cases."""
        cases = self.context.cases
        count = min(max(FEWEST_RACING_CASES, int(RACING_SHARE * len(cases))), len(cases))
        sample = self.island.rng.choice(len(cases), count, replace=False)
        scored = self._score(replace(self.context, cases=cases[sample]), children)
        parents = replace(self.island.population, scores=self.island.population.scores.on(sample))
        survivors = self._survivors(Population.join([scored, parents]))
        return children.take(np.sort(survivors[survivors < children.total]))

    def _survivors(self, everyone: Population) -> Integers:
        places = math.ceil(SURVIVING_SHARE * self.size)
        if self.island.solved:
            return everyone.best_first()[:places]
        return self.breeder.survivors(everyone, places, self.island.rng)

    def _unseen(self, programs: Programs) -> Programs:
        """Those that behave like no earlier program, or like a larger one."""
        if not self.settings.unique:
            return programs
        seen = self.island.seen
        if len(seen) > MAX_SIGNATURES:
            seen.clear()
        kept = []
        for first in range(0, programs.total, PROGRAMS_AT_ONCE):
            some = programs.part(first, PROGRAMS_AT_ONCE)
            pairs = zip(self.breeder.signatures(some).tolist(), some.lengths.tolist(), strict=True)
            for index, (signature, length) in enumerate(pairs, first):
                if length < seen.get(signature, length + 1):
                    seen[signature] = length
                    kept.append(index)
        self.island.dropped += programs.total - len(kept)
        return programs.take(np.array(kept, np.int64))

    def _initialise(self) -> Population:
        island, count = self.island, round(self.size / self.settings.decimation)
        is_seeded = island.restarts % 2 == 0
        programs = self.breeder.initial_programs(count, island.rng, is_seeded, island.library)
        scored = self._evaluate(self._unseen(programs))
        if len(scored) <= self.size:
            return scored
        return scored.take(selection.decimate(scored.scores.cost, self.size, island.rng))

    def _breed(self) -> Population:
        island, settings = self.island, self.settings
        parents = island.population
        elite = parents.best_first()[: settings.elitism] if settings.elitism else np.zeros(0, np.int64)
        offspring = self.breeder.breed(
            parents, self.size - len(elite), island.rng, self.most_nodes, island.library
        )
        self.rejected = offspring.rejected
        racing = settings.survival == "best" and len(self.context.cases) >= (settings.racing or math.inf)
        children = self._evaluate(self._unseen(offspring.children), racing)
        if settings.survival == "best":
            everyone = Population.join([children, parents])
            return everyone.take(self._survivors(everyone))
        # Duplicates that were turned away leave places, which go to selected parents.
        places = self.size - len(children) - len(elite) - len(offspring.copied)
        fillers = self.breeder.select(parents, places, island.rng) if places else elite[:0]
        copies = np.concatenate([elite, offspring.copied, fillers])
        if not settings.unique:
            # Koza counts every individual processed, so efforts compare with his.
            island.evaluations += min(len(copies), self.last_evaluation - island.evaluations)
        return Population.join([children, parents.take(copies)])

    def _tune(self, population: Population) -> Population:
        """Try other constants in the best few programs, and keep what does better."""
        leaders = np.resize(population.best_first()[:TUNED_PROGRAMS], self.settings.tuning)
        pairs = np.column_stack([leaders, leaders])
        seed = draw_seed(self.island.rng)
        variants, made = apply_operator("constants", self.breeder.genes, population.programs, pairs, seed)
        scored = self._evaluate(variants)
        everyone = Population.join([population, scored])
        members = np.arange(len(population))
        for variant, leader in enumerate(leaders[made][: len(scored)], len(population)):
            if everyone.scores.cost[variant] < everyone.scores.cost[members[leader]]:
                members[leader] = variant
        return everyone.take(members)
