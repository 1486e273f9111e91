"""`export`."""

from pathlib import Path
from typing import Annotated

import typer

from evoboard.cli.common import (
    JsonOption,
    ProblemOption,
    ProgramArgument,
    SetOption,
    finish,
    optional_problem,
)


def export(
    program: ProgramArgument,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="NAME.h for C, NAME.py for MicroPython.")
    ],
    problem: ProblemOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a controller as one C header or MicroPython module, with test vectors."""
    from evoboard.export import export_controller
    from evoboard.programs import load_controller

    controller = load_controller(program, optional_problem(problem, settings))
    export_controller(controller, out)
    size = len(controller.image)
    text = f"Wrote the {size}-byte controller to {out}. The top of that file says how to call it."
    finish(as_json, {"path": str(out), "bytes": size}, text)
