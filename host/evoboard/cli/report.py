"""`report`."""

import webbrowser
from pathlib import Path
from typing import Annotated

import typer

import evoboard
from evoboard.cli import common
from evoboard.cli.common import JsonOption, finish, say
from evoboard.cli.status import Status


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    output: Annotated[Path | None, common.output_option("RUN/report.html by default.")] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save the charts as PNG and the replay as GIF.")
    ] = None,
    problem: Annotated[
        str | None, common.problem_option("The run's problem file, if it has moved apart.")
    ] = None,
    port: Annotated[
        str | None, common.port_option(f"Also score and time on a board. {common.PORT_HELP}")
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Show the page in a browser.")] = False,
    force: common.ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a run as one offline HTML page, with a replay."""
    page = output or run / "report.html"
    with Status("Replaying") as status:
        made = evoboard.report(run, problem=problem, port=port)
        made.save(page, overwrite=force)
        status.busy("Drawing")
        pictures = made.save_figures(figures, overwrite=force) if figures else []
    if show and not webbrowser.open(page.resolve().as_uri()):
        say(f"No browser could be started; open {page.resolve().as_uri()} in one.")
    text = f"Wrote {page}" + f", and {len(pictures)} figures in {figures}" * bool(pictures)
    finish(as_json, {"page": str(page), "figures": [str(each) for each in pictures]}, text)
