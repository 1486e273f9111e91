"""Makes programs for one problem under one set of settings. It holds no state of a run."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard.search import selection
from evoboard.search.architecture import alter
from evoboard.search.behaviour import probe_readings, signatures
from evoboard.search.genes import make_genes
from evoboard.search.initialisation import draw_seed, random_programs
from evoboard.search.operators import breed
from evoboard.search.population import Population
from evoboard.search.settings import Settings
from evoboard.trees import language as lang
from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language
from evoboard.trees.notation import parse
from evoboard.trees.programs import Programs
from evoboard.trees.simplifier import Simplifier
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Integers
from evoboard_sim.problem import Problem
from evoboard_sim.uncompiled import AnyPlant


@dataclass(frozen=True)
class Brood:
    children: Programs
    copied: Integers
    """Parents that pass on unchanged, with their scores."""
    rejected: int
    """How many of those stand in for a child that broke a limit, or that an operator could not make."""


class Breeder:
    def __init__(self, problem: Problem[Any], settings: Settings, plant: AnyPlant | None = None) -> None:
        self.settings = settings
        self.language = language = Language.of(problem)
        self.genes = make_genes(problem, language, settings)
        definitions = [
            lang.FIRST_DEFINITION + lang.variant(k, arity) for k, arity in enumerate(settings.adfs)
        ]
        outputs = range(lang.FIRST_OUTPUT, lang.FIRST_OUTPUT + max(len(language.interface.actuators), 1))
        self.headers = np.array([*definitions, *outputs])
        self.probes = probe_readings(language.interface, plant if settings.unique else None)
        try:
            self.seeds = Programs.of([parse(language, text) for text in settings.seeds])
        except EvoboardError as error:
            raise EvoboardError(f"a seed program is wrong: {error}") from error
        if self.seeds.total > settings.population:
            raise EvoboardError(
                f"{self.seeds.total} seed programs do not fit a population of {settings.population}"
            )
        has_constants = self.genes.constant_step > 0
        shares = {
            name: share
            for name, share in settings.shares.items()
            if share and (has_constants or name != "constants")
        }
        if not shares:
            raise EvoboardError("the constants operator needs random_constants")
        self._operators = list(shares)
        self._bounds = np.cumsum(list(shares.values())) / sum(shares.values())

    @functools.cached_property
    def simplify(self) -> Simplifier:
        return Simplifier(self.language)

    def founders(self, count: int, rng: np.random.Generator, seeded: bool) -> Programs:
        parts = [self.seeds] if seeded else []
        if missing := count - sum(part.total for part in parts):
            parts.append(random_programs(self.genes, self.headers, self.settings, missing, rng))
        return Programs.join(parts)

    def signatures(self, programs: Programs) -> Integers:
        return signatures(compile_programs(self.language.unwrapped_tables, programs), self.probes)

    def select(self, population: Population, count: int, rng: np.random.Generator) -> Integers:
        settings = self.settings
        if settings.selection == "lexicase":
            return selection.lexicase(population.scores.case_costs, count, rng)
        weights = selection.selection_weights(settings, population.scores.cost, population.sizes)
        if settings.selection == "tournament":
            return selection.tournament(weights, settings.tournament_size, count, rng)
        if settings.selection == "rank":
            return selection.rank(weights, settings.rank_pressure, count, rng)
        scheme = (
            selection.proportionate if settings.selection == "proportionate" else selection.over_selection
        )
        return scheme(weights, count, rng)

    def brood(self, population: Population, count: int, rng: np.random.Generator) -> Brood:
        """`count` offspring, shared among the operators as exactly as whole numbers allow."""
        pairs = self.select(population, 2 * count, rng).reshape(count, 2)
        ends = (self._bounds * count + rng.uniform(1e-6, 1 - 1e-6)).astype(int).tolist()
        children, copied, rejected = [Programs.of([])], [np.zeros(0, np.int64)], 0
        for name, start, end in zip(self._operators, [0, *ends], ends, strict=False):
            if name == "reproduction":
                copied.append(pairs[start:end, 0])
            elif name == "architecture":
                parents = (population.programs.program(parent) for parent in pairs[start:end, 0])
                children.append(
                    Programs.of([alter(self.language, self.genes, each, rng) for each in parents])
                )
            elif end > start:
                seed, jobs = draw_seed(rng), {name: pairs[start:end]}
                if name == "crossover":
                    couples = pairs[start : (start + end + 1) // 2]
                    jobs = {name: couples, "crossover_sibling": couples[: (end - start) // 2, ::-1].copy()}
                for operator, parent_pairs in jobs.items():
                    bred, accepted = breed(operator, self.genes, population.programs, parent_pairs, seed)
                    children.append(bred)
                    copied.append(parent_pairs[~accepted, 0])
                    rejected += len(copied[-1])
        return Brood(Programs.join(children), np.concatenate(copied), rejected)
