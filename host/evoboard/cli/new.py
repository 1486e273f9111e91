"""`new`."""

import shlex
from typing import Annotated

import typer

import evoboard
from evoboard.cli.common import JsonOption, finish
from evoboard.templates import EXAMPLES


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Names the files; may include a folder.")],
    example: Annotated[
        str | None,
        typer.Option(
            help=f"What to copy: {', '.join(EXAMPLES)}. By default the one called NAME, or the arm.",
            autocompletion=lambda: EXAMPLES,
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Start a machine of your own: write a working problem file and its rig."""
    problem, rig = evoboard.new(name, example)
    text = f"Wrote {problem} (the model) and {rig} (pins and limits).\n"
    text += f"Try it as it is: evoboard evolve {shlex.quote(str(problem))} --start-from baseline"
    finish(as_json, {"problem": str(problem), "rig": str(rig)}, text)
