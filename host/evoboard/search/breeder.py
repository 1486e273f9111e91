"""The breeder. It holds no state of a run."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard.compiling import machine_program
from evoboard.search import offspring, operators, selection
from evoboard.search.architecture import alter
from evoboard.search.behaviour import probe_readings, signatures
from evoboard.search.initialisation import draw_seed, random_programs
from evoboard.search.library import genes_with, reflex_lengths
from evoboard.search.population import Population
from evoboard.search.primitive_set import make_genes
from evoboard.search.settings import Settings
from evoboard.trees import language as lang
from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language
from evoboard.trees.programs import Programs
from evoboard.trees.simplifier import Simplifier
from evoboard_sim.engine.threads import ONE_THREAD, Threads
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Flags, Images, Integers
from evoboard_sim.problem import Problem
from evoboard_sim.simulation import Simulation

ALL_OPERATORS = (*operators.COMPILED, "architecture", "reproduction")
SIBLING = ALL_OPERATORS.index("crossover_sibling")
ARCHITECTURE = ALL_OPERATORS.index("architecture")
REPRODUCTION = ALL_OPERATORS.index("reproduction")
ELITE_SHARE = 0.1
# Rough costs per node, to decide how many threads are worth waking.
MICROSECONDS_TO_BREED, MICROSECONDS_TO_COMPILE, MICROSECONDS_TO_SIGN = 0.005, 0.01, 0.08


@dataclass(frozen=True)
class Offspring:
    """What one round of breeding gives."""

    children: Programs
    copied: Integers
    """Parents that pass on unchanged, with their scores."""
    rejected: int
    """How many of those stand in for a child that broke a limit, or that an operator could not make."""


class Breeder:
    """Makes, compiles and selects programs for one problem under one set of settings."""

    def __init__(
        self,
        problem: Problem[Any],
        settings: Settings,
        simulation: Simulation | None = None,
        threads: Threads = ONE_THREAD,
    ) -> None:
        self.settings = settings
        self.threads = threads
        self.language = language = Language.of(problem)
        self.genes = make_genes(problem, language, settings)
        definitions = [lang.FIRST_DEFINITION + lang.variant(*each) for each in enumerate(settings.adfs)]
        outputs = range(lang.FIRST_OUTPUT, lang.FIRST_OUTPUT + max(len(language.interface.actuators), 1))
        self.headers = np.array([*definitions, *outputs])
        # Where there is no solution to find, leaning on early reflexes leads to worse programs.
        has_library = settings.library and language.interface.actions and problem.perfect_hits is not None
        self.reflex_lengths = reflex_lengths(language) if has_library else None
        plant = simulation.plant if simulation and settings.unique else None
        self.probes = probe_readings(language.interface, plant)
        try:
            self.seeds = Programs.of([machine_program(language, text) for text in settings.seeds])
        except EvoboardError as error:
            raise EvoboardError(f"a seed program is wrong: {error}") from error
        if self.seeds.total > settings.population:
            raise EvoboardError(
                f"{self.seeds.total} seed programs do not fit a population of {settings.population}"
            )
        shares = {name: share for name, share in settings.shares.items() if share}
        if not self.genes.constant_step:
            shares.pop("constants", None)
        if not shares:
            raise EvoboardError("the constants operator needs random_constants")
        # Sorted so that crossover comes first, and those without a kernel last.
        names = sorted(shares, key=ALL_OPERATORS.index)
        self._operators = np.array([ALL_OPERATORS.index(name) for name in names])
        self._bounds = np.cumsum([shares[name] for name in names]) / sum(shares.values())

    @functools.cached_property
    def simplify(self) -> Simplifier:
        return Simplifier(self.language)

    def initial_programs(
        self, count: int, rng: np.random.Generator, seeded: bool, library: Population | None = None
    ) -> Programs:
        parts = [self.seeds] if seeded else []
        if missing := count - sum(part.total for part in parts):
            genes = genes_with(self.genes, library)
            parts.append(random_programs(genes, self.headers, self.settings, missing, rng, self.threads))
        return Programs.join(parts)

    def signatures(self, programs: Programs) -> Integers:
        def sign(first: int, count: int) -> Integers:
            images = compile_programs(self.language.unwrapped_tables, programs.part(first, count))
            return signatures(images, self.probes)

        microseconds = programs.node_count * MICROSECONDS_TO_SIGN
        return np.concatenate(self.threads.share(sign, programs.total, microseconds))

    def compile(self, programs: Programs) -> Images:
        def compile_some(first: int, count: int) -> Images:
            return compile_programs(self.language.tables, programs.part(first, count))

        microseconds = programs.node_count * MICROSECONDS_TO_COMPILE
        return Images.join(self.threads.share(compile_some, programs.total, microseconds))

    def _is_lexicase(self, population: Population) -> bool:
        settings = self.settings
        suits = population.scores.case_costs.shape[1] > 1 and settings.parsimony == "none"
        return settings.selection == "lexicase" or (settings.selection == "auto" and suits)

    def select(self, population: Population, count: int, rng: np.random.Generator) -> Integers:
        settings = self.settings
        if self._is_lexicase(population):
            return selection.lexicase(population.scores.case_costs, count, rng)
        weights = selection.selection_weights(settings, population.scores.cost, population.sizes)
        if settings.selection in ("tournament", "auto"):
            return selection.tournament(weights, settings.tournament_size, count, rng)
        if settings.selection == "rank":
            return selection.rank(weights, settings.rank_pressure, count, rng)
        if settings.selection == "proportionate":
            return selection.proportionate(weights, count, rng)
        return selection.over_selection(weights, count, rng)

    def survivors(self, population: Population, count: int, rng: np.random.Generator) -> Integers:
        """The best, with ties going to the earlier. Under lexicase, specialists come before most."""
        weights = selection.selection_weights(self.settings, population.scores.cost, population.sizes)
        ranking = np.argsort(-weights, kind="stable")
        if len(ranking) <= count or not self._is_lexicase(population):
            return ranking[:count]
        favoured = np.zeros(len(ranking), np.bool_)
        favoured[selection.lexicase(population.scores.case_costs, count, rng)] = True
        favoured[ranking[: int(ELITE_SHARE * count) + 1]] = True
        return ranking[np.argsort(~favoured[ranking], kind="stable")[:count]]

    def breed(
        self,
        population: Population,
        count: int,
        rng: np.random.Generator,
        most_nodes: int = lang.MAX_NODES,
        library: Population | None = None,
    ) -> Offspring:
        """`count` offspring, shared among the operators as exactly as whole numbers allow."""
        jobs = np.empty((count, 4), np.int64)
        jobs[:, : offspring.OPERATOR] = self.select(population, 2 * count, rng).reshape(count, 2)
        jobs[:, offspring.STREAM] = places = np.arange(count)
        marks = (places + rng.uniform(0.001, 0.999)) / max(count, 1)
        kinds = self._operators[self._bounds.searchsorted(marks)]
        jobs[:, offspring.OPERATOR] = kinds
        crossed, compiled, altered = kinds.searchsorted([SIBLING, ARCHITECTURE, REPRODUCTION]).tolist()
        siblings = jobs[(crossed + 1) // 2 : crossed]
        swapped = [offspring.SECOND_PARENT, offspring.FIRST_PARENT, offspring.OPERATOR, offspring.STREAM]
        siblings[:] = jobs[: crossed // 2, swapped]
        siblings[:, offspring.OPERATOR] = SIBLING
        programs, parents = population.programs, jobs[:, offspring.FIRST_PARENT]
        seed, nodes = draw_seed(rng), compiled * programs.node_count / programs.total
        genes = genes_with(self.genes, library)

        def run_some(first: int, count: int) -> tuple[Programs, Flags]:
            return offspring.run_jobs(genes, programs, jobs[first : first + count], seed, most_nodes)

        batches = self.threads.share(run_some, compiled, nodes * MICROSECONDS_TO_BREED)
        children = Programs.join([made for made, _ in batches])
        accepted = np.concatenate([flags for _, flags in batches])
        if altered > compiled:
            originals = map(programs.program, parents[compiled:altered])
            changed = [alter(self.language, self.genes, program, rng) for program in originals]
            children = Programs.join([children, Programs.of(changed)])
        rejected = parents[:compiled][~accepted]
        return Offspring(children, np.concatenate([rejected, parents[altered:]]), len(rejected))
