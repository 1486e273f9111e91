"""One population's life: found, breed, survive, and start again when it stalls."""

import math
from dataclasses import dataclass, field

import numpy as np

from evoboard.search import selection
from evoboard.search.breeder import Breeder
from evoboard.search.initialisation import draw_seed
from evoboard.search.operators import breed
from evoboard.search.population import Population
from evoboard.search.statistics import Row, generation_statistics
from evoboard.trees.compiler import compile_programs
from evoboard.trees.programs import Programs
from evoboard_sim.evaluator import Evaluator, Integers, Scores

# Bounds the memory that images and signatures take, whatever the population.
PROGRAMS_AT_ONCE = 1 << 15
MAX_SIGNATURES = 1 << 21
TUNED_PROGRAMS = 4


@dataclass
class Island:
    """All that changes during a search. A checkpoint is this and nothing more."""

    rng: np.random.Generator
    population: Population
    front: Population
    generations: int = 0
    evaluations: int = 0
    node_steps: int = 0
    restarts: int = 0
    age: int = 0
    """Generations since the last start."""
    stalled: int = 0
    """Generations since the population's best cost last fell."""
    solved: bool = False
    seen: dict[int, int] = field(default_factory=dict)
    """The least size met for each behaviour since the last start."""


@dataclass(frozen=True)
class Habitat:
    """What stays the same during a search."""

    breeder: Breeder
    evaluator: Evaluator
    cases: Integers
    goal: int | None
    """The hits that solve the problem."""

    def score(self, programs: Programs) -> Population:
        scores, image_bytes = [], []
        for first in range(0, max(programs.total, 1), PROGRAMS_AT_ONCE):
            images = compile_programs(self.breeder.language.tables, programs.part(first, PROGRAMS_AT_ONCE))
            scores.append(self.evaluator.evaluate(images, self.cases))
            image_bytes.append(images.starts[1:] - images.starts[:-1])
        return Population(programs, Scores.join(scores), programs.describe()[0], np.concatenate(image_bytes))

    def edited(self, population: Population) -> Population:
        programs = population.programs
        edited = Programs.of([self.breeder.simplify(programs.program(at)) for at in range(programs.total)])
        image_bytes = np.diff(compile_programs(self.breeder.language.tables, edited).starts)
        return Population(edited, population.scores, edited.describe()[0], image_bytes)

    def new_island(self, seed: np.random.SeedSequence) -> Island:
        nobody = self.score(Programs.of([]))
        return Island(np.random.default_rng(seed), nobody, nobody)


class Generation:
    """Takes an island one generation on, spending at most `allowance` evaluations."""

    def __init__(self, habitat: Habitat, island: Island, allowance: int = 1 << 62) -> None:
        self.habitat, self.island, self.last_evaluation = habitat, island, island.evaluations + allowance
        self.breeder, self.settings, self.rng = habitat.breeder, habitat.breeder.settings, island.rng
        self.rejected = 0

    def run(self) -> None:
        island, settings = self.island, self.settings
        if island.generations and self._has_stalled():
            island.restarts, island.age, island.seen = island.restarts + 1, 0, {}
        best_before = island.population.scores.cost.min() if island.age else math.inf
        population = self._breed() if island.age else self._found()
        if settings.editing and island.generations % settings.editing == 0:
            population = self.habitat.edited(population)
        if settings.tuning:
            population = self._tune(population)
        island.stalled = 0 if population.scores.cost.min() < best_before else island.stalled + 1
        island.population, island.age, island.generations = population, island.age + 1, island.generations + 1

    def statistics(self) -> Row:
        island = self.island
        counts = {
            "generation": island.generations - 1,
            "evaluations": island.evaluations,
            "restarts": island.restarts,
        }
        return {
            **counts,
            "rejected": self.rejected,
            **generation_statistics(self.breeder.language, island.population),
        }

    def _has_stalled(self) -> bool:
        island, patience = self.island, self.settings.restart_after
        if patience is None or island.solved:
            return False
        return island.stalled * self.settings.population >= patience

    def _evaluate(self, programs: Programs) -> Population:
        island, goal = self.island, self.habitat.goal
        scored = self.habitat.score(programs.part(0, self.last_evaluation - island.evaluations))
        island.evaluations += len(scored)
        island.node_steps += int(scored.sizes @ scored.scores.steps)
        island.front = island.front.front_with(scored)
        island.solved |= goal is not None and bool((scored.scores.hits >= goal).any())
        return scored

    def _unseen(self, programs: Programs) -> Programs:
        """Those that behave like no earlier program, or like a larger one."""
        if not self.settings.unique:
            return programs
        seen, kept = self.island.seen, []
        if len(seen) > MAX_SIGNATURES:
            seen.clear()
        for first in range(0, programs.total, PROGRAMS_AT_ONCE):
            some = programs.part(first, PROGRAMS_AT_ONCE)
            pairs = zip(self.breeder.signatures(some).tolist(), some.lengths.tolist(), strict=True)
            for index, (signature, length) in enumerate(pairs, first):
                if length < seen.get(signature, length + 1):
                    seen[signature] = length
                    kept.append(index)
        return programs.take(np.array(kept, np.int64))

    def _found(self) -> Population:
        size = self.settings.population
        founders = self.breeder.founders(
            round(size / self.settings.decimation), self.rng, not self.island.restarts
        )
        scored = self._evaluate(self._unseen(founders))
        return (
            scored
            if len(scored) <= size
            else scored.take(selection.decimate(scored.scores.cost, size, self.rng))
        )

    def _breed(self) -> Population:
        island, settings, parents = self.island, self.settings, self.island.population
        elite = parents.best_first()[: settings.elitism] if settings.elitism else np.zeros(0, np.int64)
        brood = self.breeder.brood(parents, settings.population - len(elite), self.rng)
        children, self.rejected = self._evaluate(self._unseen(brood.children)), brood.rejected
        if settings.survival == "best":
            everyone = Population.join([children, parents])
            return everyone.take(everyone.best_first()[: settings.population])
        # Duplicates that were turned away leave places, which go to selected parents.
        places = settings.population - len(children) - len(elite) - len(brood.copied)
        fillers = self.breeder.select(parents, places, self.rng) if places else elite[:0]
        copies = np.concatenate([elite, brood.copied, fillers])
        if not settings.unique:
            # Koza counts every individual processed, so efforts compare with his.
            counted = min(len(copies), self.last_evaluation - island.evaluations)
            island.evaluations += counted
        return Population.join([children, parents.take(copies)])

    def _tune(self, population: Population) -> Population:
        """Try other constants in the best few programs, and keep what does better."""
        leaders = np.resize(population.best_first()[:TUNED_PROGRAMS], self.settings.tuning)
        pairs = np.column_stack([leaders, leaders])
        variants, made = breed(
            "constants", self.breeder.genes, population.programs, pairs, draw_seed(self.rng)
        )
        everyone = Population.join([population, self._evaluate(variants)])
        members, costs = np.arange(len(population)), everyone.scores.cost
        for variant, leader in enumerate(leaders[made][: len(everyone) - len(population)], len(population)):
            if costs[variant] < costs[members[leader]]:
                members[leader] = variant
        return everyone.take(members)
