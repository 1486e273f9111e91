"""Turns the trees on a front into formulas. Their scores are those of the formulas, not of the trees."""

import contextlib
import math
from collections.abc import Collection, Iterator

import numpy as np

from evoboard.compiling import compile_formula, formula_of, hazards, machine_program
from evoboard.controller import Controller
from evoboard.search.context import SearchContext
from evoboard.search.population import Population
from evoboard.tidying import FLIPPED
from evoboard.tidying.bred import FINE_TOLERANCE, build_controller
from evoboard.tidying.probes import as_sensed, bytecode_outputs, probe_readings
from evoboard.trees.floats import run_in_floats
from evoboard.trees.language import Language
from evoboard.trees.meanings import is_boolean
from evoboard.trees.notation import to_text
from evoboard.trees.programs import Programs
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Images, Scores, Words
from evoboard_sim.simulation import Simulation

LARGEST_GAP = 0.01
"""Of an actuator's range."""
COST_OF_TIDINESS = 0.005
"""The share of its cost that a formula may lose by being tidied."""


def compiled_front(
    simulation: Simulation, context: SearchContext, bred: Population, reported: Collection[str]
) -> tuple[Population, list[Controller]]:
    """Each member in its tidiest form that does as well in training as its tree did, or else its best.

    One that an earlier sitting `reported` as it was bred stays so. Laws are bred as tidy formulas.
    """
    language = context.breeder.language
    if bred.formulas:
        return bred, [compile_formula(language, each, simulation.problem.name) for each in bred.formulas]
    most_bytes = context.breeder.settings.max_bytes or math.inf
    bred_images = context.breeder.compile(bred.programs)
    chosen: list[tuple[Controller, Scores]] = []
    for at in range(len(bred)):
        before = bred.scores.take(np.array([at]))
        known = {bred_images.image(at): before}
        tried = []
        for controller in _versions(language, bred.programs.program(at), simulation.problem.name, reported):
            if len(controller.image) > most_bytes or _leans_on_a_hazard(language, controller):
                continue
            if controller.image not in known:
                known[controller.image] = simulation.evaluate(Images.of([controller.image]), context.cases)
            tried.append((controller, known[controller.image]))
            if _is_as_good(known[controller.image], before, context.goal):
                tried = tried[-1:]
                break
        chosen += sorted(tried, key=lambda each: each[1].cost[0])[:1]
    if not any(np.isfinite(scores.cost[0]) for _, scores in chosen):
        raise EvoboardError("no program that was found runs as its formula says; search again, or for longer")
    controllers = [controller for controller, _ in chosen]
    trees = Programs.of([machine_program(language, each.program) for each in controllers])
    image_bytes = np.array([len(each.image) for each in controllers])
    compiled = Population(trees, Scores.join([scores for _, scores in chosen]), trees.sizes(), image_bytes)
    members = compiled.front_members()
    return compiled.take(members), [controllers[at] for at in members]


def _versions(
    language: Language, program: Words, name: str, reported: Collection[str]
) -> Iterator[Controller]:
    """The tidiest first. A tree that only just fits the machine may have no formula that does."""
    with contextlib.suppress(EvoboardError):
        untidied = compile_formula(language, formula_of(language, program), name)
        if not {untidied.program, to_text(language, program)} & {*reported}:
            yield build_controller(language, program, name)
            yield build_controller(language, program, name, FINE_TOLERANCE)
        yield untidied


def _leans_on_a_hazard(language: Language, controller: Controller) -> bool:
    """Whether the bytecode does part from the formula, where the compiler only says that it can."""
    interface = language.interface
    if interface.actions or is_boolean(interface) or not hazards(language, controller.program):
        return False
    readings = as_sensed(interface, probe_readings(interface))
    meant = run_in_floats(controller.program, interface, readings, language.named_constants)
    gaps = np.abs(bytecode_outputs(controller, readings) - meant)
    is_apart = ~(gaps <= LARGEST_GAP * np.array([each.high - each.low for each in interface.actuators]))
    return bool(is_apart.mean() > FLIPPED)


def _is_as_good(after: Scores, before: Scores, goal: int | None) -> bool:
    no_longer_solves = goal is not None and after.hits[0] < goal <= before.hits[0]
    return not no_longer_solves and after.cost[0] <= before.cost[0] + COST_OF_TIDINESS * abs(before.cost[0])
