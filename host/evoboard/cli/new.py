"""`new`."""

import shlex
from typing import Annotated

import typer

import evoboard
from evoboard.cli.common import JsonOption, finish
from evoboard.templates import EXAMPLES
from evoboard.templates.boards import BOARDS


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Names the files; may include a folder.")],
    example: Annotated[
        str | None,
        typer.Option(
            help=f"What to copy: {', '.join(EXAMPLES)}. By default the one called NAME, or the arm.",
            autocompletion=lambda: EXAMPLES,
        ),
    ] = None,
    board: Annotated[
        str,
        typer.Option(help=f"Whose pins to use: {', '.join(BOARDS)}.", autocompletion=lambda: list(BOARDS)),
    ] = "pico",
    as_json: JsonOption = False,
) -> None:
    """Start a machine of your own: write a working problem file and its rig."""
    problem, rig = evoboard.new(name, example, board=board)
    text = f"Wrote {problem} (the model) and {rig} (pins and limits).\n"
    text += f"Try it as it is: evoboard evolve {shlex.quote(str(problem))} --start-from baseline"
    finish(as_json, {"problem": str(problem), "rig": str(rig)}, text)
