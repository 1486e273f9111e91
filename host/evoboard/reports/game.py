"""The report on a co-evolution."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evoboard.compiling import ProblemLike
from evoboard.reports.content import Content, Section, controller_section, formula_of, summary_of
from evoboard.reports.curves import Row, thinned
from evoboard.reports.drawing import Axis, Chart, Colour, Mark, number, xy
from evoboard.reports.runs import Run, own_controller
from evoboard.reports.simulated import problem_sections, score_table
from evoboard.runs.games.folder import TOURNAMENT_FILE, GameFolder, read_rows
from evoboard.runs.store.origin import Origin
from evoboard_sim.problems import problem_names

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
    between, champions = result["between_champions"], result["champions"]
    problem, first, last = problem_sections(run, between, given, port)
    scores = {
        "Champion against champion": between,
        **{f"{name.capitalize()} against fixed": each["against_fixed"] for name, each in champions.items()},
        "Fixed against fixed": result["between_fixed"],
    }
    aims = "On unseen cases. The {} wants a low cost, and the {} a high one.".format(*champions)
    programs = {
        f"{name.capitalize()}, of generation {each['generation']:,}": [each["program"]]
        for name, each in champions.items()
    }
    course = f"From seed {result['seed']}{'; interrupted' * result['interrupted']}. "
    course += "Old champions that do better than new ones show cycling."
    sections = [
        *first,
        Section("Results", [aims], [score_table(scores)], listings=programs),
        controller_section(controller),
        Section("Search", [course], charts=_progress_charts(run, archive, tournament)),
        *last,
    ]
    headlines = [
        *((f"{each['bytes']:,}", f"bytes for the {name}") for name, each in champions.items()),
        (number(between["raw"] and between["raw"] / between["cases"]), "mean score between them"),
        (f"{result['generations']:,}", f"generations in {result['seconds']:,.1f} s"),
    ]
    return Content(controller.problem, summary_of(problem), formula_of(controller), headlines, sections)
