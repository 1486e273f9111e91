"""`export`."""

from pathlib import Path
from typing import Annotated

import evoboard
from evoboard.cli import common
from evoboard.cli.common import JsonOption, ProblemOption, ProgramArgument, SetOption, finish
from evoboard.cli.status import Status


def export(
    program: ProgramArgument,
    out: Annotated[Path, common.output_option("NAME.h for C, NAME.py for MicroPython.")],
    problem: ProblemOption = None,
    parameters: SetOption = None,
    force: common.ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a controller as one C header or MicroPython module, with test vectors."""
    with Status("Exporting"):
        controller = evoboard.load_controller(program, common.optional_problem(problem, parameters))
        evoboard.export_controller(controller, out, overwrite=force)
    size = len(controller.image)
    text = f"Wrote the {size}-byte controller to {out}. The top of that file says how to call it."
    text += f"\nAudit {controller.verdict}." if controller.verdict else ""
    finish(as_json, {"path": str(out), "bytes": size, "verdict": controller.verdict}, text)
