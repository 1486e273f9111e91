"""Decides whether a search is frugal, shares out its budget of steps, and studies the plant for it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from evoboard.baseline.law import Law
from evoboard.baseline.linearisation import linearise
from evoboard.baseline.remembered import usual_baseline
from evoboard.baseline.survey import first_survey
from evoboard.frugal.context import FrugalContext
from evoboard.frugal.generation import FrugalGeneration
from evoboard.laws.anatomy import Anatomy, anatomy_of
from evoboard.laws.jobs import Stock
from evoboard.search.breeder import Breeder
from evoboard.search.primitive_set import function_names
from evoboard.search.settings import Settings
from evoboard.seeds import TRAINING, stream
from evoboard.trees.language import Language
from evoboard.trees.notation import checked_formula
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Evaluator
from evoboard_sim.problem import Problem
from evoboard_sim.simulation import Simulation, steps_so_far
from evoboard_vm import opcodes as op

USUAL_STEPS = 1_500_000
FRESH_CASES = 1000
# In lengths of a case.
USUAL_LENGTHS = 4000
FEWEST_LENGTHS = 60
LENGTHS_FOR_A_CASE = 150
"""Laws are compared on one training case for each so much of the budget."""
AUDIT_LENGTHS = 500
"""Auditing the result and the baseline takes about this, and as much again for each setpoint."""
AUDIT_SHARE = 1 / 3
"""Designing the baseline takes nearly as much, so this is the most of a budget that it may have."""
FAR_FROM_ZERO = 3.0
"""A reading is measured from its usual value only if that is so many times its swing."""


def is_frugal(simulation: Simulation, settings: Settings) -> bool:
    """For a search that breeds laws."""
    return simulation.plant is None and settings.form != "constants"


def is_lean(simulation: Simulation, settings: Settings) -> bool:
    """Whether all of a frugal search's budget goes to its law, and none to a baseline or an audit."""
    problem = simulation.problem
    if not settings.env_steps:
        return False
    return not problem.control_task.is_continuing or _audit_steps(problem) > AUDIT_SHARE * settings.env_steps


def _audit_steps(problem: Problem[Any]) -> int:
    return AUDIT_LENGTHS * (1 + len(problem.control_task.setpoints)) * problem.steps


def fitted_to_steps(simulation: Simulation, settings: Settings, chosen: Collection[str]) -> Settings:
    """A law becomes the leader on fresh cases, so a budget of steps spares no more to validate it."""
    problem = simulation.problem
    if not settings.env_steps:
        return settings
    lengths = settings.env_steps // (problem.steps * settings.islands)
    if lengths < FEWEST_LENGTHS:
        least = FEWEST_LENGTHS * problem.steps * settings.islands
        raise EvoboardError(
            f"a search takes at least {FEWEST_LENGTHS} whole cases; give --env-steps "
            f"{least} or more, or shorter cases with --set steps=N"
        )
    cases = min(max(lengths // LENGTHS_FOR_A_CASE, 2), settings.cases or problem.cases)
    fewer = {"cases": cases, "validation_cases": 0} if problem.varied else {}
    return settings.changed({name: value for name, value in fewer.items() if name not in chosen})


def studied(simulation: Simulation, language: Language, functions: Collection[str]) -> Anatomy:
    """From one set of step tests."""
    problem, found = simulation.problem, first_survey(simulation)
    model = linearise(simulation, found) if problem.control_task.is_continuing else None
    found = replace(found, centres=found.centres * (np.abs(found.centres) > FAR_FROM_ZERO * found.sizes))
    return anatomy_of(problem, found, model, None, list(functions), language.definitions)


def frugal_context(
    simulation: Simulation, breeder: Breeder, evaluator: Evaluator, seed: int
) -> FrugalContext:
    problem, settings, language = simulation.problem, breeder.settings, breeder.language
    judged = settings.cases or problem.cases
    pool = simulation.cases(stream(seed, TRAINING), judged + FRESH_CASES * problem.varied)
    functions = function_names(problem, settings)
    anatomy = studied(simulation, language, functions)
    starts = list(dict.fromkeys(checked_formula(language, each) for each in settings.seeds))
    leads, after = len(starts), (settings.validation_cases or 0) * 4 * problem.steps
    if not is_lean(simulation, settings):
        baseline = usual_baseline(simulation)
        starts.append(baseline.controller.program)
        # Without a control task it is only a linear law, tuned more briefly than this search will.
        leads += baseline.beats_doing_nothing and problem.control_task.is_continuing
        after += _audit_steps(problem)
    before = steps_so_far(simulation)
    if settings.env_steps and before >= settings.env_steps:
        raise EvoboardError(
            f"the step tests and the baseline took {before:,} steps, which leaves none for the search; "
            f"give --env-steps {2 * before} or more"
        )
    usual = before + min(USUAL_STEPS, USUAL_LENGTHS * problem.steps)
    return FrugalContext(
        breeder,
        evaluator,
        pool[:judged],
        None,
        generation=FrugalGeneration,
        all_cases=pool[:judged],
        ordinary_cases=judged,
        first_cases=judged,
        stock=Stock(language, functions, anatomy, None, anatomy.samples, problem.steps),
        record=simulation.record,
        starts=[*starts, Law.idle(problem).program()],
        most_bytes=settings.max_bytes or op.MAX_IMAGE_BYTES,
        at_once=1,
        step_seconds=0.0,
        is_copied_for_workers=False,
        fresh_cases=pool[judged:] if problem.varied else pool,
        has_more_cases=problem.varied,
        planned_steps=max(settings.env_steps - after if settings.env_steps else usual, 1) // settings.islands,
        steps_before=before // settings.islands,
        leads=leads,
        earns_rewards=bool(problem.higher_is_better),
        may_cut_short=not problem.control_task.is_continuing,
    )
