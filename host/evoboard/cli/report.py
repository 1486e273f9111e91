"""`report`."""

import os
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

import evoboard
from evoboard.cli import common
from evoboard.cli.common import JsonOption, finish, say
from evoboard.cli.status import Status


def _default_page(source: str) -> Path:
    """`os.path` is used because a formula may be too long for `Path` to look up."""
    if os.path.isdir(source):  # noqa: PTH112
        return Path(source, "report.html")
    return Path(source).with_suffix(".html") if os.path.isfile(source) else Path("report.html")  # noqa: PTH113


def report(
    source: common.ProgramArgument,
    output: Annotated[
        Path | None, common.output_option("By default RUN/report.html, or the program's file as .html.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save the charts as PNG and the replay as GIF.")
    ] = None,
    problem: Annotated[
        str | None, common.problem_option("The program's problem; or a run's, if its file has moved.")
    ] = None,
    parameters: common.SetOption = None,
    port: Annotated[
        str | None, common.port_option(f"Also score and time on a board. {common.PORT_HELP}")
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Show the page in a browser.")] = False,
    force: common.ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write one offline HTML page on a run or a program: its verdict, audit and replay."""
    page = output or _default_page(source)
    with Status("Replaying") as status:
        # Given by name alone, a run's problem takes the run's parameters.
        keeps_name = os.path.isdir(source) and not parameters  # noqa: PTH112
        given = problem if keeps_name else common.optional_problem(problem, parameters)
        made = evoboard.report(source, problem=given, port=port)
        made.save(page, overwrite=force)
        status.busy("Drawing")
        pictures = made.save_figures(figures, overwrite=force) if figures else []
    if show and not webbrowser.open(page.resolve().as_uri()):
        say(f"No browser could be started; open {page.resolve().as_uri()} in one.")
    answer = made.content.answer
    written = f"Wrote {page}" + f", and {len(pictures)} figures in {figures}" * bool(pictures)
    fields = {"page": str(page), "figures": [str(each) for each in pictures], "answer": answer.verdict}
    finish(as_json, fields, f"{answer.question} {answer.verdict}\n{written}")
