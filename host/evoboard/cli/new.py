"""`new`."""

import shlex
from typing import Annotated

import typer

from evoboard import starter
from evoboard.cli.common import JsonOption, finish


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Names the files; may include a folder.")],
    as_json: JsonOption = False,
) -> None:
    """Start a machine of your own: write a working problem file and its rig."""
    problem, rig = starter.new(name)
    text = f"Wrote {problem} (the model) and {rig} (pins and limits).\n"
    text += f"Try it as it is: evoboard evolve {shlex.quote(str(problem))} --start-from baseline"
    finish(as_json, {"problem": str(problem), "rig": str(rig)}, text)
