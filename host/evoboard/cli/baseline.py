"""`baseline`."""

from pathlib import Path
from typing import Annotated

import typer

import evoboard
from evoboard.cli import common
from evoboard.cli.common import JsonOption, ProblemArgument, SetOption, finish
from evoboard.cli.status import Status


def baseline(
    problem: ProblemArgument,
    output: Annotated[Path | None, common.output_option("Save it as this .evb, if it passes.")] = None,
    parameters: SetOption = None,
    seed: Annotated[int, typer.Option(help="Chooses the cases and the tuner's steps.")] = 0,
    evaluations: Annotated[int | None, typer.Option(help="About how many sets of gains to try.")] = None,
    workers: common.WorkersOption = None,
    force: common.ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Design a PID or state feedback; exit 1 if none passes the audit."""
    from evoboard.controller import require_savable

    if output:
        common.require_evb("baseline", output)
        require_savable(output, force)
    with Status("Designing the baseline"):
        loaded = common.problem_from(problem, parameters)
        review = evoboard.review_baseline(loaded, budget=evaluations, seed=seed, workers=workers)
    saved = None if review.caveat else output
    if saved:
        review.controller.save(saved, overwrite=force)
    finish(
        as_json,
        review.to_dict() | {"file": saved and str(saved)},
        str(review) + f"\nSaved {saved}." * bool(saved),
    )
    if review.caveat:
        raise typer.Exit(1)
