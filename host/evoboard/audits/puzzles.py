"""Tells a problem that is solved once from a machine that is kept running."""

import numpy as np

from evoboard.compiling import compile_text
from evoboard.controller import Controller
from evoboard.seeds import AUDIT, stream
from evoboard_sim.evaluator import Floats, Images, Integers
from evoboard_sim.simulation import Simulation, time_limit_of

CASES = 8
FEWEST_STEPS = 5
STEADY_OUTPUTS = ("0", "-4000", "4000")
CLEAR_SAVING = 0.25
"""Of the cost of the best steady output."""


def exemption(simulation: Simulation, controller: Controller) -> str | None:
    """Why the problem needs no audit, or None. The controller helps to show how its cases end."""
    problem = simulation.problem
    if not problem.actuators:
        return "its programs take actions, and drive no actuator"
    if any(each.wrapper == "bits" for each in problem.actuators):
        return "its programs compute bits"
    if problem.steps < FEWEST_STEPS:
        return "a case is over at once, so there is no loop"
    if not problem.control_task.is_continuing and _ends_on_success(simulation, controller):
        return "a case ends when its task is done"
    return None


def _ends_on_success(simulation: Simulation, controller: Controller) -> bool:
    """Where a case ends in failure, the run that lasts longest costs least. Here it does not."""
    cases = simulation.cases(stream(0, AUDIT), CASES)
    costs, steps, hits = _probe(simulation, controller, cases)
    is_early = steps < time_limit_of(simulation, controller.image, cases)
    if not is_early.any():
        # Whatever is done costs the same, so only finishing can count.
        return bool((costs == costs[0]).all())
    cheapest = np.where(costs == costs.min(axis=0), steps, 0).max(axis=0)
    ending_pays = cheapest < steps.max(axis=0)
    # What every steady output comes to is a crash, even where crashing sooner costs less.
    is_lost = is_early[: len(STEADY_OUTPUTS)].all(axis=0) & ~hits.any(axis=0)
    blunder = costs[: len(STEADY_OUTPUTS)].min(axis=0)
    ending_pays &= ~is_lost | (costs.min(axis=0) + CLEAR_SAVING * np.abs(blunder) < blunder)
    has_own_clock = is_early.all(axis=0) & (steps == steps[0]).all(axis=0)
    telling = is_early.any(axis=0)
    return bool((ending_pays | has_own_clock)[telling].mean() > 0.5)


def _probe(simulation: Simulation, controller: Controller, cases: Integers) -> Floats:
    """Costs, steps and hits by program and case, for the steady outputs, the reference and this one."""
    problem = simulation.problem
    count = len(problem.actuators)
    steady = [each if count == 1 else f"(LIST{count} {f'{each} ' * count})" for each in STEADY_OUTPUTS]
    programs = [compile_text(problem, each) for each in (*steady, problem.reference) if each]
    images = Images.of([each.image for each in (*programs, controller)])
    scores = [simulation.evaluate(images, case[None]) for case in cases]
    return np.stack([(each.cost, each.steps, each.hits) for each in scores], axis=-1)
