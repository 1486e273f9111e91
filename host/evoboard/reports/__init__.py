"""`report`: a run as one offline page, and its figures as files."""

import functools
import html
import os
from dataclasses import dataclass
from pathlib import Path

import jinja2

from evoboard.compiling import ProblemLike
from evoboard.loading import ProgramLike
from evoboard.overwriting import BLANK_SEAL, sealed
from evoboard.reality.tune.tuning import MachineResult
from evoboard.reports import svg
from evoboard.reports.content import Content
from evoboard.reports.curves import effort_charts
from evoboard.reports.drawing import PALETTE
from evoboard.reports.game import game_content, read_game
from evoboard.reports.lone_program import program_content
from evoboard.reports.real_machine import machine_content
from evoboard.reports.runs import Run
from evoboard.reports.saving import SIGNATURE, require_savable, write_own
from evoboard.reports.simulated import simulated_content
from evoboard.run_files import GAME_PLAN, MACHINE_PLAN, SIMULATION_PLAN
from evoboard.runs.effort import Effort
from evoboard.runs.games.coevolution import Coevolution
from evoboard.runs.games.folder import TOURNAMENT_FILE
from evoboard.runs.result import Result
from evoboard.runs.store.folder import blaming
from evoboard_sim.command_scope import one_command

PLOTS_IN_A_PICTURE = 6
NOTEBOOK_HEIGHT = 820


@dataclass(frozen=True, repr=False)
class Report:
    """A run's page, which can be saved, drawn as pictures or shown in a notebook."""

    content: Content

    def __repr__(self) -> str:
        return f"<report on {self.content.title}>"

    @functools.cached_property
    def html(self) -> str:
        """The whole page. It loads nothing from anywhere."""
        pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.globals |= {"lay_out": svg.lay_out, "palette": PALETTE, "signature": SIGNATURE}
        page = pages.get_template("report.html").render(content=self.content, seal=BLANK_SEAL)
        return sealed(page.encode(errors="replace")).decode()

    def save(self, path: Path | str, *, overwrite: bool = False) -> None:
        require_savable(Path(path), overwrite, ".html", ".htm")
        write_own(Path(path), self.html.encode(), overwrite)

    def save_figures(self, folder: Path | str, *, overwrite: bool = False) -> list[Path]:
        """A PNG of each chart, and the first replay as replay.gif and replay.png."""
        from evoboard.reports import pictures

        sections, saved = self.content.sections, []
        figures = {name: [[chart]] for section in sections for name, chart in section.charts.items()}
        if replay := next((each for section in sections for each in section.replays), None):
            plots = [*replay.plots[:-1][: PLOTS_IN_A_PICTURE - 1], replay.plots[-1]]
            figures["replay"] = [list(replay.scene)] if replay.scene else [[each] for each in plots]
            saved.append(Path(folder, "replay.gif"))
            pictures.save_gif(figures["replay"], len(replay.timeline.clock), saved[-1], overwrite)
        for name, rows in figures.items():
            saved.append(Path(folder, f"{name}.png"))
            pictures.save_png(rows, saved[-1], overwrite)
        return saved

    def _repr_html_(self) -> str:
        """In a frame, so that the notebook's styles and the page's leave each other alone."""
        style = f"width: 100%; height: {NOTEBOOK_HEIGHT}px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


@one_command()
def report(
    run: Result | MachineResult | Coevolution | ProgramLike,
    *,
    problem: ProblemLike | None = None,
    port: str | None = None,
) -> Report:
    """Describe a run folder, a result, or a program for a `problem`. A board on `port` also scores it.

    With a folder, give the `problem` if its file has moved apart from it, or it was defined in a notebook.
    """
    if isinstance(run, Coevolution):
        return Report(game_content(Run.of(run), run.archive, run.tournament, problem or run.problem, port))
    if isinstance(run, Result):
        problem = problem or run.problem
        if not run.folder:
            return Report(simulated_content(Run.of(run), problem, port))
    source = str(run.folder) if isinstance(run, Result | MachineResult) else run
    if not isinstance(source, str | Path) or not os.path.isdir(source):  # noqa: PTH112 - Path raises on long text
        return Report(program_content(source, problem, port))
    path = Path(source)
    with blaming(path):
        if (path / MACHINE_PLAN).exists():
            return Report(machine_content(path, problem, port))
        has_tournament = (path / TOURNAMENT_FILE).exists() and not (path / SIMULATION_PLAN).exists()
        if has_tournament or (path / GAME_PLAN).exists():
            return Report(game_content(*read_game(path), problem, port))
        return Report(simulated_content(Run.read(path), problem, port))


def plot_effort(effort: Effort, path: Path | str, *, overwrite: bool = False) -> None:
    """Save the success and effort curves as a PNG."""
    from evoboard.reports import pictures

    require_savable(Path(path), overwrite, ".png")
    pictures.save_png([effort_charts(effort)], Path(path), overwrite)
