"""The report on a program that comes without a run, such as a law written by hand."""

import re
from pathlib import Path
from typing import Any

from evoboard.baseline import has_baseline
from evoboard.baseline.remembered import usual_baseline
from evoboard.compiling import ProblemLike, as_problem
from evoboard.controller import Controller
from evoboard.loading import ProgramLike, load_controller
from evoboard.reports.answer import Evidence, answer_from
from evoboard.reports.audit_section import audit_sections
from evoboard.reports.comparison import Comparison, replay_sections
from evoboard.reports.content import Content, Section, controller_section, summary_of
from evoboard.reports.hardware import board_section
from evoboard.reports.rival import BASELINE, Rival, rival_for
from evoboard.runs.result import HELD_OUT_CASES
from evoboard.search.loop import affordable_cases
from evoboard.seeds import TEST, stream
from evoboard_sim.errors import EvoboardError
from evoboard_sim.problem import Problem
from evoboard_sim.problems import problem_names
from evoboard_sim.simulation import Simulation, simulation_of

SEED = 0


def _named_problem(controller: Controller) -> Problem[Any]:
    """An .evb may name a built-in problem, but never a file to run."""
    if controller.problem not in problem_names():
        raise EvoboardError(f"the controller is for {controller.problem}; give its file with --problem")
    return as_problem(controller.problem)


def _baseline(simulation: Simulation) -> Rival | None:
    if not has_baseline(simulation.problem):
        return None
    found = usual_baseline(simulation)
    return Rival(BASELINE, found.controller, found.caveat)


def program_content(program: ProgramLike, given: ProblemLike | None, port: str | None) -> Content:
    is_one_word = isinstance(program, str) and re.fullmatch(r"[\w-]{1,80}", program)
    if is_one_word and not given and not Path(str(program)).exists():
        raise EvoboardError(f"there is no run folder {program}; if it is a formula, give --problem")
    problem = as_problem(given) if given else _named_problem(load_controller(program))
    controller = load_controller(program, problem)
    simulation = simulation_of(problem)
    rival = rival_for(problem, _baseline(simulation))
    cases = simulation.cases(stream(SEED, TEST), affordable_cases(problem, None, HELD_OUT_CASES))
    comparison = Comparison.run(simulation, cases, "random" if problem.varied else "fixed", controller, rival)
    simulation.report_failures()
    evidence = Evidence.of(comparison)
    scores = {"This controller": comparison.score, evidence.rival_name.capitalize(): comparison.rival_score}
    sections = [
        *replay_sections(comparison, evidence.measure),
        *audit_sections(evidence.audit),
        Section("Results", tables=[evidence.measure.table(scores)], listings=rival.listing if rival else {}),
        controller_section(controller),
        *([board_section(simulation, controller, SEED, port)] if port else []),
    ]
    return Content(controller, summary_of(problem), answer_from(evidence), sections)
