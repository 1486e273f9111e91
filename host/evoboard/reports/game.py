"""The report on a co-evolution."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evoboard.compiling import ProblemLike
from evoboard.reports.comparison import replay_sections
from evoboard.reports.content import Answer, Check, Content, Section, controller_section, summary_of
from evoboard.reports.curves import Row, thinned
from evoboard.reports.drawing import Axis, Chart, Colour, Mark, xy
from evoboard.reports.hardware import board_section, cannot_use_board
from evoboard.reports.measure import Measure, stored_score
from evoboard.reports.runs import Run, own_controller, problem_for
from evoboard.reports.simulated import repeated
from evoboard.runs.games.folder import TOURNAMENT_FILE, GameFolder, read_rows
from evoboard.runs.store.origin import Origin
from evoboard_sim.problems import problem_names
from evoboard_sim.simulation import simulation_of

COLOURS: tuple[Colour, ...] = ("blue", "orange")
GENERATION = Axis("generation", whole=True)


def read_game(path: Path) -> tuple[Run, Sequence[Row], Sequence[Row]]:
    """The run, its archive and its tournament."""
    folder = GameFolder(path)
    result = folder.read_result()
    controller = own_controller(path, result)
    # A folder of version 0.1.0 has no plan. Its controller may name a built-in problem, but never a file.
    named = controller.problem if controller.problem in problem_names() else ""
    origin = folder.read_plan().origin if folder.has_plan else Origin(named, {})
    return (
        Run(controller, result, (), origin),
        read_rows(folder.table.path),
        read_rows(path / TOURNAMENT_FILE),
    )


def _progress_charts(run: Run, archive: Sequence[Row], tournament: Sequence[Row]) -> dict[str, Chart]:
    against_fixed, against_all = [], []
    for name, colour in zip(run.fields["champions"], COLOURS, strict=True):
        if (column := f"{name}_against_fixed") in archive[0]:
            points = np.array([(row["generation"], row[column]) for row in thinned(archive)], float)
            against_fixed.append(Mark(points, colour, "dots", 5, name))
        played, costs = np.array([(row[f"{name}_generation"], row["cost"]) for row in tournament]).T
        finalists = np.unique(played)
        means = [costs[played == each].mean() for each in finalists]
        against_all.append(Mark(xy(finalists, means), colour, "dots", 7, name))
    charts = {"tournament": Chart("Champions against all others", against_all, GENERATION, Axis("mean cost"))}
    if against_fixed:
        charts["fixed"] = Chart(
            "Against the fixed opponent", against_fixed, GENERATION, Axis("mean raw score")
        )
    return charts


def game_content(
    run: Run, archive: Sequence[Row], tournament: Sequence[Row], given: ProblemLike | None, port: str | None
) -> Content:
    result, controller = run.fields, run.controller
    champions = result["champions"]
    between = stored_score(result["between_champions"])
    problem, obstacle = problem_for(run.origin, controller, given)
    if port and not problem:
        raise cannot_use_board(obstacle)
    simulation = simulation_of(problem) if problem else None
    comparison, obstacle = repeated(run, simulation, between) if simulation else (None, obstacle)
    # What is better for one player is worse for the other, so the scores have no direction.
    measure = Measure(problem.score_unit if problem else "")
    stored = {
        "Champion against champion": result["between_champions"],
        **{f"{name.capitalize()} against fixed": each["against_fixed"] for name, each in champions.items()},
        "Fixed against fixed": result["between_fixed"],
    }
    table = measure.table({name: each and stored_score(each) for name, each in stored.items()})
    aims = "The {} wants a low cost, and the {} a high one.".format(*champions)
    programs = {
        f"{name.capitalize()}, of generation {each['generation']:,}": [each["program"]]
        for name, each in champions.items()
    }
    course = f"From seed {result['seed']}{'; interrupted' * result['interrupted']}. "
    course += "Old champions that do better than new ones show cycling."
    sections = [
        *replay_sections(comparison, measure, obstacle),
        Section("Results", ["On unseen cases."], [table], listings=programs),
        controller_section(controller),
        Section("Search", [course], charts=_progress_charts(run, archive, tournament)),
        *([board_section(simulation, controller, result["seed"], port)] if simulation and port else []),
    ]
    checks = [
        Check(
            "Mean score between them",
            measure.amount(between.raw / between.cases),
            f"{between.cases:,} unseen cases",
        ),
        *(
            Check(f"The {name}", f"{each['bytes']:,} bytes", f"of generation {each['generation']:,}")
            for name, each in champions.items()
        ),
    ]
    answer = Answer("How do the champions fare?", aims, "neutral", checks)
    return Content(controller, summary_of(problem), answer, sections)
