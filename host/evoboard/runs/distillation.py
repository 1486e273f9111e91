"""`distil`: from any function of the readings to a short controller."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evoboard.baseline import has_baseline
from evoboard.compiling import ProblemLike, as_problem
from evoboard.distilling.driving import driven_by
from evoboard.distilling.lessons import Lessons
from evoboard.distilling.teacher import Teacher, TeacherLike
from evoboard.frugal.preparing import fitted_to_steps, studied
from evoboard.runs.evolution import Progress, evolve
from evoboard.runs.result import Result, TeacherAndStudent
from evoboard.runs.store.checkpointed import writing
from evoboard.runs.store.simulated import SimulationFolder
from evoboard.scoring import Score
from evoboard.search.primitive_set import function_names
from evoboard.search.settings import SettingsLike, all_changes, make_settings
from evoboard.seeds import LESSONS, TEST, chosen_seed, stream
from evoboard.trees.language import Language
from evoboard_sim.command_scope import one_command
from evoboard_sim.errors import EvoboardError, EvoboardWarning
from evoboard_sim.evaluator import Images, Scores
from evoboard_sim.simulation import Simulation, simulation_of

LESSONS_SHARE = 0.3
"""Of a budget of steps, at most."""
MOST_COMPARED_CASES, MOST_COMPARED_STEPS = 100, 30_000
"""A teacher may be slow. The comparison ends with the case that passes either."""


@one_command()
def distil(
    problem: ProblemLike,
    teacher: TeacherLike,
    *,
    settings: SettingsLike = None,
    seed: int | None = None,
    out: Path | str | None = None,
    workers: int | None = None,
    progress: Callable[[Progress], None] | None = None,
    notify: Callable[[str], None] = lambda text: None,
    **changes: Any,
) -> Result:
    """Fit short laws to a teacher, and `evolve` from them on the true cost. It takes `evolve`'s settings.

    The teacher is a function of the readings, a .py file that has one, or `"FILE.py:name"`. It returns a
    value for each actuator, or the number of an action. `evolve` can resume the run in `out`.
    """
    problem, seed = as_problem(problem), chosen_seed(seed)
    if not has_baseline(problem):
        raise EvoboardError(
            f"{problem.name} has no actuators that take numbers, so it cannot be taught; evolve it"
        )
    taught_by = Teacher(teacher, problem.interface)
    changes = {"form": "law"} | all_changes(settings, changes)
    chosen = make_settings(problem, **changes)
    simulation = simulation_of(problem, workers)
    if not simulation.plant:
        fitted_to_steps(simulation, chosen, changes)
    # A folder that is taken is refused before the lessons, not after them.
    with writing(None if out is None else SimulationFolder(out, notify), resume=False, overwrite=False):
        functions = function_names(problem, chosen)
        anatomy = studied(simulation, Language.of(problem), functions)
        lessons = Lessons(
            simulation, taught_by, anatomy, functions, np.random.default_rng(stream(seed, LESSONS))
        )
        students = lessons.students(chosen.max_bytes, LESSONS_SHARE * (chosen.env_steps or math.inf), notify)
    result = evolve(
        problem,
        settings=changes,
        start_from=[*students, *chosen.seeds],
        seed=seed,
        out=out,
        workers=workers,
        progress=progress,
        notify=notify,
    )
    if result.stopped == "interrupted" or (problem.varied and not result.test):
        return result
    notify("Scoring the teacher on the same cases as the result.")
    try:
        result = replace(result, distilled=_compared(taught_by, result, simulation))
    except (EvoboardError, KeyboardInterrupt) as error:
        message = f"the result stands, but the teacher was not scored: {str(error) or 'interrupted'}"
        warnings.warn(EvoboardWarning(message), stacklevel=1)
        return result
    if out is not None:
        with writing(folder := SimulationFolder(out, notify), resume=True, overwrite=False):
            folder.conclude(result)
    return result


def _compared(teacher: Teacher, result: Result, simulation: Simulation) -> TeacherAndStudent:
    """On the first of the test cases, or of the problem's only ones."""
    cases = simulation.cases(stream(result.seed, TEST), result.test.cases if result.test else None)
    outcomes, steps = [], 0
    for case in cases[:MOST_COMPARED_CASES]:
        course = driven_by(teacher, simulation, case)
        outcomes.append(course.outcome)
        if (steps := steps + len(course.readings)) >= MOST_COMPARED_STEPS:
            break
    students = simulation.evaluate(Images.of([result.controller.image]), cases[: len(outcomes)])
    simulation.report_failures()
    return TeacherAndStudent(Score.of(Scores.from_outcomes(np.array([outcomes]))), Score.of(students))
