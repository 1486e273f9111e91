"""`audit`."""

import typer

import evoboard
from evoboard.cli import common
from evoboard.cli.common import JsonOption, ProblemArgument, ProgramArgument, SetOption, finish
from evoboard.cli.status import Status


def audit(
    problem: ProblemArgument,
    program: ProgramArgument,
    parameters: SetOption = None,
    workers: common.WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try a controller outside its training cases; exit 1 if it fails."""
    with Status("Auditing"):
        result = evoboard.audit(common.problem_from(problem, parameters), program, workers=workers)
    finish(as_json, result.to_dict(), str(result))
    if not result.passed:
        raise typer.Exit(1)
