"""A search in progress: its islands, their migrations, and when it stops."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from evoboard.search.breeder import Breeder
from evoboard.search.context import SearchContext
from evoboard.search.generation import Generation
from evoboard.search.island import Island
from evoboard.search.population import Population
from evoboard.search.settings import Settings
from evoboard.search.statistics import Row
from evoboard.seeds import BREEDING, TRAINING, stream
from evoboard_sim.evaluator import Evaluator, Integers
from evoboard_sim.problem import Problem
from evoboard_sim.simulation import Simulation

DEFAULT_CASES = 64
"""For problems whose cases vary, unless the problem asks for more: fewer invite overfitting."""
FEWEST_CASES = 16
USUAL_STEPS = 500
DEFAULT_EVALUATIONS = 3_000_000
WORTHWHILE_GAIN = 0.005
CLOSE_RIVAL = 0.03
POOL_FACTOR = 16
UNLIMITED = 1 << 62

Reason = Literal[
    "solved", "generations", "evaluations", "env_steps", "seconds", "work", "patience", "interrupted"
]
Epoch = tuple[Island, list[Row]]
EpochRunner = Callable[[Sequence[Island], int, int], list[Epoch]]
"""It takes the generations, and the most evaluations, for each island."""


def affordable_cases(problem: Problem[Any], chosen: int | None, usual: int) -> int:
    """The user's choice; else the usual number, fewer if cases are long, but at least the problem's own."""
    if chosen or not problem.varied:
        return chosen or problem.cases
    return max(problem.cases, FEWEST_CASES, min(usual, usual * USUAL_STEPS // problem.steps))


def training_cases(simulation: Simulation, settings: Settings, seed: int) -> Integers:
    count = affordable_cases(simulation.problem, settings.cases, DEFAULT_CASES)
    return simulation.cases(stream(seed, TRAINING), count)


def make_context(simulation: Simulation, breeder: Breeder, evaluator: Evaluator, seed: int) -> SearchContext:
    problem, cases = simulation.problem, training_cases(simulation, breeder.settings, seed)
    goal = None if problem.perfect_hits is None else problem.perfect_hits * len(cases)
    may_grow = problem.varied and not breeder.settings.cases and breeder.settings.patience
    pool = simulation.cases(stream(seed, TRAINING), POOL_FACTOR * len(cases)) if may_grow else None
    return SearchContext(breeder, evaluator, cases, goal, pool=pool)


def is_overfitted(context: SearchContext, front: Population) -> bool:
    """Whether the best program's success, or its lead over close rivals, shrinks on the rest of the pool."""
    known = len(context.cases)
    if context.pool is None or 2 * known == len(context.pool) or not len(front):
        return False
    trained, magnitude = front.scores.cost, front.scores.magnitude(-1)
    rivals = np.flatnonzero(trained <= trained[-1] + CLOSE_RIVAL * magnitude)
    everywhere = context.with_cases(len(context.pool))
    tried = everywhere.score(front.programs.take(rivals))
    if context.solves(front):
        return not everywhere.solves(tried)
    costs = tried.scores.case_costs[:, known:].mean(axis=1) * known
    luck = trained[rivals] - trained[-1] - (costs - costs[-1]) if costs[-1] < np.inf else np.inf
    return bool(np.max(luck) > WORTHWHILE_GAIN / 2 * magnitude)


def run_epoch(
    context: SearchContext, island: Island, generations: int, monitored: bool, allowance: int = UNLIMITED
) -> Epoch:
    context = context.for_island(island)
    rows, limit = [], island.evaluations + allowance
    for _ in range(generations):
        if island.evaluations >= limit:
            break
        generation = (context.generation or Generation)(context, island, limit - island.evaluations)
        generation.run()
        if monitored:
            rows.append(generation.statistics())
    return island, rows


@dataclass
class Search:
    """The state of a whole search: its islands, and the counts that decide when it stops."""

    islands: list[Island]
    solved_at: int = 0
    """Evaluations over all islands when the goal was first met, or 0."""
    record: float | None = None
    record_at: int = 0
    """The evaluation count at the last worthwhile gain."""
    checked_at: int = 0
    """The evaluation count at the last check for overfitting."""
    grown_at: int = 0
    """The evaluation count when the cases last doubled."""

    @classmethod
    def begin(cls, context: SearchContext, seed: int) -> Self:
        islands = range(context.breeder.settings.islands)
        return cls([context.new_island(stream(seed, BREEDING, island)) for island in islands])

    @property
    def evaluations(self) -> int:
        return sum(island.evaluations for island in self.islands)

    @property
    def steps(self) -> int:
        return sum(island.steps for island in self.islands)

    @property
    def generations(self) -> int:
        return self.islands[0].generations

    @property
    def front(self) -> Population:
        fronts = [island.front for island in self.islands]
        return fronts[0] if len(fronts) == 1 else Population.join(fronts).front()

    def reason_to_stop(self, settings: Settings, can_be_solved: bool) -> Reason | None:
        """It depends on counts alone, so that a run can be replayed."""
        is_limited = settings.is_limited
        solved = [island for island in self.islands if island.solved]
        if any(island.stalled >= settings.polish for island in solved):
            return "solved"
        if self.generations >= (settings.generations or UNLIMITED):
            return "solved" if solved else "generations"
        if self.evaluations >= (settings.evaluations or (UNLIMITED if is_limited else DEFAULT_EVALUATIONS)):
            return "solved" if solved else "evaluations"
        if self.steps + sum(each.steps_forgone for each in self.islands) >= (settings.env_steps or UNLIMITED):
            return "solved" if solved else "env_steps"
        if not is_limited and sum(island.work for island in self.islands) >= 1:
            return "work"
        seeks_goal = can_be_solved and not self.solved_at
        is_spent = self._is_impatient(settings, self.grown_at) and not (is_limited or seeks_goal or solved)
        return "patience" if is_spent else None

    def _is_impatient(self, settings: Settings, since: int) -> bool:
        if not settings.patience:
            return False
        patience = settings.patience
        return self.evaluations >= max(self.record_at + max(patience, self.record_at), since + patience)

    def advance(
        self, context: SearchContext, monitored: bool, elsewhere: EpochRunner | None = None
    ) -> list[Row]:
        """One generation; or with several islands, the generations up to a migration."""
        settings = context.breeder.settings
        was_solved = any(island.solved for island in self.islands)
        allowance = (settings.evaluations or UNLIMITED) - self.evaluations
        if len(self.islands) == 1:
            epochs = [run_epoch(context, self.islands[0], 1, monitored, allowance)]
        else:
            if self.generations:
                self._migrate(context.breeder)
            generations = min(
                settings.migration_interval, (settings.generations or UNLIMITED) - self.generations
            )
            # One generation of laws can take many times a small budget.
            share = -(-allowance // len(self.islands)) if context.generation else UNLIMITED
            if elsewhere:
                epochs = elsewhere(self.islands, generations, share)
            else:
                epochs = [run_epoch(context, each, generations, monitored, share) for each in self.islands]
        self.islands = [island for island, _ in epochs]
        is_solved = any(island.solved for island in self.islands)
        if is_solved and not self.solved_at:
            self.solved_at = self.evaluations
        best = min(float(island.front.scores.cost.min(initial=np.inf)) for island in self.islands)
        if best < np.inf and (
            self.record is None or best < self.record - WORTHWHILE_GAIN * self.front.scores.magnitude(-1)
        ):
            self.record = best
            self.record_at = self.evaluations
        if (is_solved and not was_solved) or self._is_impatient(settings, self.checked_at):
            self.checked_at = self.evaluations
            self._grow_while_overfitted(context)
        return [{"island": number, **row} for number, (_, rows) in enumerate(epochs) for row in rows]

    def _grow_while_overfitted(self, context: SearchContext) -> None:
        while is_overfitted(context.with_cases(self.islands[0].cases), self.front):
            context = context.with_cases(2 * self.islands[0].cases)
            self.islands = [context.rescored(island) for island in self.islands]
            self.record = float(self.front.scores.cost[-1])
            self.grown_at = self.evaluations
            if not context.solves(self.front):
                break

    def _migrate(self, breeder: Breeder) -> None:
        """Round a ring: selected emigrants replace the next island's worst."""
        share = breeder.settings.migration_share
        parties = [
            island.population.take(
                breeder.select(island.population, round(share * len(island.population)), island.rng)
            )
            for island in self.islands
        ]
        for number, island in enumerate(self.islands):
            arrivals = parties[number - 1]
            staying = island.population.best_first()[: max(len(island.population) - len(arrivals), 0)]
            island.population = Population.join([island.population.take(staying), arrivals])
