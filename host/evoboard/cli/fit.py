"""`fit`."""

from pathlib import Path
from typing import Annotated

import typer

import evoboard
from evoboard.cli import breeding
from evoboard.cli.common import ForceOption, JsonOption, WorkersOption, finish, output_option, say
from evoboard.cli.status import Status
from evoboard_sim.errors import EvoboardError


def fit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table or log.")],
    targets: Annotated[
        list[str] | None,
        typer.Option(
            "--target", metavar="COLUMN", help="What to predict, by default the last; repeat for more."
        ),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="COLUMN", help="Predict from this; repeat for more."),
    ] = None,
    tolerance: Annotated[float | None, typer.Option(help="Stop when every error is within this.")] = None,
    folds: Annotated[int, typer.Option(help="Parts of the table, each held out in turn.")] = 5,
    series: Annotated[
        bool | None,
        typer.Option(help="Whether the rows follow one another in time. By default they show it."),
    ] = None,
    seed: breeding.SeedOption = None,
    evaluations: breeding.EvaluationsOption = None,
    seconds: breeding.SecondsOption = None,
    settings: breeding.SettingsOption = None,
    option: breeding.ChangeOption = None,
    out: Annotated[Path | None, output_option("Save the compiled formula as an .evb.")] = None,
    force: ForceOption = False,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a formula to a column of a table, with cross-validation."""
    from evoboard.controller import require_savable

    if out and (out.suffix.lower() != ".evb" or not out.parent.is_dir()):
        raise EvoboardError(f"cannot save to {out}; give --output an .evb file in a folder that exists")
    if out:
        require_savable(out, force)
    changes = breeding.changed_settings(option, settings, evaluations=evaluations, seconds=seconds)
    with Status("Fitting") as status:
        found = evoboard.fit(
            file,
            target=targets or (),
            inputs=inputs or (),
            tolerance=tolerance,
            series=series,
            folds=folds,
            seed=seed,
            workers=workers,
            notify=status.stage,
            **changes,
        )
    for note in found.notes:
        say(note)
    controller = found.controller
    if out:
        controller.save(out, overwrite=force)
    lines = [controller.program, found.formula, ""]
    folds_text = f"{found.folds} {'blocks in time' if found.is_series else 'folds'}"
    for each in found.targets:
        errors = {
            f"on all {found.rows:,} rows": each.error,
            f"on held-out rows ({folds_text})": each.held_out_error,
            "of the mean alone": each.spread,
            "that the board's numbers add": each.bytecode_error,
        }
        name = f"{each.name}: " * (len(found.targets) > 1)
        lines += [
            f"{name}RMS error {label}: {error:.4g} {each.unit}".strip() for label, error in errors.items()
        ]
    lines.append(f"{len(controller.image)} bytes, seed {found.seed}." + f" Saved {out}." * bool(out))
    finish(as_json, found.to_dict(), "\n".join(lines))
