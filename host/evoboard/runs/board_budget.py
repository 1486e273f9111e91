"""Fits a search to a serial link, which is some hundred thousand times slower than the simulator."""

from collections.abc import Collection

import numpy as np

from evoboard.board.lockstep import Lockstep
from evoboard.search.breeder import Breeder
from evoboard.search.settings import Settings
from evoboard.trees.compiler import compile_programs
from evoboard_sim.simulation import Simulation

DEFAULT_SECONDS = 120.0
SAMPLE_PROGRAMS = 16
LEAST_GENERATIONS = 8
LEAST_POPULATION = 8
LEAST_CASES = 4


def fit_to_link(
    simulation: Simulation, link: Lockstep, settings: Settings, chosen: Collection[str]
) -> tuple[Settings, str]:
    """Time the link and shrink what the user did not choose. Also returns the estimate in words."""
    problem = simulation.problem
    breeder = Breeder(problem, settings)
    sample = breeder.initial_programs(
        max(SAMPLE_PROGRAMS, len(settings.seeds)), np.random.default_rng(0), seeded=True
    )
    images = compile_programs(breeder.language.tables, sample)
    starts = simulation.cases(0, settings.cases)
    rate = link.steps_per_second(images, starts)
    case_seconds = max(simulation.evaluate(images, starts).steps.mean() / len(starts), 1) / rate
    is_limited = {"seconds", "evaluations", "generations"} & set(chosen)
    seconds = settings.seconds if is_limited else DEFAULT_SECONDS
    cases_per_generation = (seconds or DEFAULT_SECONDS) / case_seconds / LEAST_GENERATIONS
    cases, population = len(starts), settings.population
    if "cases" not in chosen and problem.varied:
        cases = min(cases, max(LEAST_CASES, int(cases_per_generation / population)))
    if "population" not in chosen:
        least = max(LEAST_POPULATION, settings.elitism + 1, len(settings.seeds))
        population = min(population, max(least, int(cases_per_generation / cases)))
    settings = settings.changed({"seconds": seconds, "cases": cases, "population": population})
    program_seconds = cases * case_seconds
    evaluations = [
        settings.evaluations,
        settings.generations and settings.generations * population * settings.islands,
    ]
    total = min([each * program_seconds for each in evaluations if each] + [seconds or np.inf])
    return settings, (
        f"The link carries {rate:,.0f} steps a second. Estimate: {total:,.0f} s for about "
        f"{total / program_seconds:,.0f} evaluations, "
        f"with a population of {population} and {cases} case{'s' * (cases > 1)}."
    )
