"""One population's life: found, breed, survive, and start again when it stalls."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from evoboard.search import selection
from evoboard.search.breeder import Breeder
from evoboard.search.initialisation import draw_seed
from evoboard.search.offspring import breed
from evoboard.search.population import Population
from evoboard.search.statistics import Row, generation_statistics
from evoboard.trees.language import MAX_NODES
from evoboard.trees.programs import Programs
from evoboard_sim.evaluator import Evaluator, Integers, Scores

# Bounds the memory that images and signatures take, whatever the population.
PROGRAMS_AT_ONCE = 1 << 15
MAX_SIGNATURES = 1 << 21
TUNED_PROGRAMS = 4
ROOM_EXPONENT = 0.7
SEED_ROOM = 1.5
SURVIVING_SHARE = 1 / 3
LONG_LIFE = 4
"""A start that keeps gaining earns room this many times as fast as failed ones do."""
SMALLEST_GAIN = 0.002
HEAT_CASES, HEATS = 32, 8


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
    started_at: int = 0
    """The evaluation count at the last start."""
    stalled: int = 0
    """Offspring bred since the last gain."""
    record: float = math.inf
    """The cost at the last gain."""
    record_size: int = 0
    solved: bool = False
    """Whether the best program so far meets the goal."""
    seen: dict[int, int] = field(default_factory=dict)
    """The least size met for each behaviour since the last start."""

    @property
    def cases(self) -> int:
        return int(self.front.scores.case_costs.shape[1])


@dataclass(frozen=True)
class Habitat:
    """What stays the same during a search."""

    breeder: Breeder
    evaluator: Evaluator
    cases: Integers
    goal: int | None
    """The hits that solve the problem."""
    pool: Integers | None = field(default=None, kw_only=True)
    """`cases`, and then more that a search may go on to."""

    def with_cases(self, count: int) -> Self:
        if self.pool is None or count == len(self.cases):
            return self
        return replace(self, cases=self.pool[:count], goal=self.goal and self.goal // len(self.cases) * count)

    def solves(self, population: Population) -> bool:
        """Whether the last member, which on a front is the best, meets the goal."""
        return self.goal is not None and len(population) > 0 and bool(population.scores.hits[-1] >= self.goal)

    def score(self, programs: Programs) -> Population:
        scores, image_bytes = [], []
        for first in range(0, max(programs.total, 1), PROGRAMS_AT_ONCE):
            images = self.breeder.compile(programs.part(first, PROGRAMS_AT_ONCE))
            scores.append(self.evaluator.evaluate(images, self.cases))
            image_bytes.append(images.starts[1:] - images.starts[:-1])
        return Population(programs, Scores.join(scores), programs.sizes(), np.concatenate(image_bytes))

    def edited(self, population: Population) -> Population:
        programs = population.programs
        edited = Programs.of([self.breeder.simplify(programs.program(at)) for at in range(programs.total)])
        image_bytes = np.diff(self.breeder.compile(edited).starts)
        return Population(edited, population.scores, edited.sizes(), image_bytes)

    def rescored(self, island: Island) -> Island:
        """The island, scored anew on these cases."""
        population = self.score(island.population.programs)
        front = self.score(island.front.programs).front().front_with(population)
        return replace(
            island,
            population=population,
            front=front,
            solved=self.solves(front),
            record=math.inf,
            seen={},
            stalled=0,
        )

    def new_island(self, seed: np.random.SeedSequence) -> Island:
        nobody = self.score(Programs.of([]))
        return Island(np.random.default_rng(seed), nobody, nobody)


class Generation:
    """Takes an island one generation on, spending at most `allowance` evaluations."""

    def __init__(self, habitat: Habitat, island: Island, allowance: int = 1 << 62) -> None:
        self.habitat, self.island, self.last_evaluation = habitat, island, island.evaluations + allowance
        self.breeder, self.settings, self.rng = habitat.breeder, habitat.breeder.settings, island.rng
        self.rejected = 0
        settings = self.settings
        # Small and brief searches come first. The longer they fail, the more room the next ones get.
        spent = max(island.evaluations, LONG_LIFE * (island.evaluations - island.started_at))
        self.scale = max(1.0, spent / settings.growth) if settings.growth else 1.0
        room = self.scale**ROOM_EXPONENT
        self.population = max(
            settings.population, min(int(settings.population * room), settings.max_population)
        )
        branches = len(self.breeder.headers)
        first_nodes = max(
            branches * (settings.first_size + 1), SEED_ROOM * self.breeder.seeds.lengths.max(initial=0)
        )
        self.most_nodes = int(first_nodes * room) if settings.growth else MAX_NODES

    def run(self) -> None:
        island, settings = self.island, self.settings
        if (
            settings.restart_after
            and not island.solved
            and island.stalled >= settings.restart_after * self.scale
        ):
            island.restarts, island.age, island.seen, island.record = island.restarts + 1, 0, {}, math.inf
            island.started_at = island.evaluations
        population = self._breed() if island.age else self._found()
        if settings.editing and island.generations % settings.editing == 0:
            population = self.habitat.edited(population)
        if settings.tuning:
            population = self._tune(population)
        self._note_progress(population)
        island.population, island.age, island.generations = population, island.age + 1, island.generations + 1

    def _note_progress(self, population: Population) -> None:
        """Once the problem is solved, a smaller solution is a gain too."""
        island, front = self.island, self.island.front
        was_solved, island.solved = island.solved, self.habitat.solves(front)
        cost, size = float(population.scores.cost.min()), int(front.sizes[-1]) if island.solved else 0
        is_gain = (
            cost + SMALLEST_GAIN * population.scores.magnitude(int(population.scores.cost.argmin()))
            < island.record
        )
        island.stalled += self.population
        if is_gain or size < island.record_size or island.solved != was_solved or not island.age:
            island.stalled, island.record, island.record_size = 0, cost, size

    def statistics(self) -> Row:
        island = self.island
        counts = {
            "generation": island.generations - 1,
            "evaluations": island.evaluations,
            "restarts": island.restarts,
            "cases": island.cases,
        }
        return {
            **counts,
            "rejected": self.rejected,
            **generation_statistics(self.breeder.language, island.population),
        }

    def _evaluate(self, programs: Programs, races: bool = False) -> Population:
        island = self.island
        programs = programs.part(0, self.last_evaluation - island.evaluations)
        island.evaluations += programs.total
        scored = self._score(self.habitat, self._heat_winners(programs) if races else programs)
        island.front = island.front.front_with(scored)
        return scored

    def _score(self, habitat: Habitat, programs: Programs) -> Population:
        scored = habitat.score(programs)
        self.island.node_steps += int(scored.sizes @ scored.scores.steps)
        return scored

    def _heat_winners(self, children: Programs) -> Programs:
        """Those that would survive beside their parents on a sample of the cases."""
        cases, parents = self.habitat.cases, self.island.population
        sample = self.rng.choice(len(cases), min(max(HEAT_CASES, len(cases) // HEATS), len(cases)), False)
        entrants = self._score(replace(self.habitat, cases=cases[sample]), children)
        winners = self._survivors(
            Population.join([entrants, replace(parents, scores=parents.scores.on(sample))])
        )
        return children.take(np.sort(winners[winners < children.total]))

    def _survivors(self, everyone: Population) -> Integers:
        places = math.ceil(SURVIVING_SHARE * self.population)
        if self.island.solved:
            return everyone.best_first()[:places]
        return self.breeder.survivors(everyone, places, self.rng)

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
        size = self.population
        founders = self.breeder.founders(
            round(size / self.settings.decimation), self.rng, self.island.restarts % 2 == 0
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
        brood = self.breeder.brood(parents, self.population - len(elite), self.rng, self.most_nodes)
        races = settings.survival == "best" and len(self.habitat.cases) >= (settings.racing or math.inf)
        children, self.rejected = self._evaluate(self._unseen(brood.children), races), brood.rejected
        if settings.survival == "best":
            everyone = Population.join([children, parents])
            return everyone.take(self._survivors(everyone))
        # Duplicates that were turned away leave places, which go to selected parents.
        places = self.population - len(children) - len(elite) - len(brood.copied)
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
