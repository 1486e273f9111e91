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
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV table or log.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="What to predict; the last by default.")] = "",
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="COLUMN", help="Predict from this; repeat for more."),
    ] = None,
    tolerance: Annotated[float | None, typer.Option(help="Stop when every error is within this.")] = None,
    folds: Annotated[int, typer.Option(help="Parts of the table, each held out in turn.")] = 5,
    seed: breeding.SeedOption = None,
    evaluations: breeding.EvaluationsOption = None,
    settings: breeding.SettingsOption = None,
    option: breeding.ChangeOption = None,
    out: Annotated[Path | None, output_option("Save the compiled formula as an .evb.")] = None,
    force: ForceOption = False,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a formula to a column of a table, with cross-validation."""
    from evoboard.controller import require_savable
    from evoboard_sim.problems.table import Table

    if out and (out.suffix.lower() != ".evb" or not out.parent.is_dir()):
        raise EvoboardError(f"cannot save to {out}; give --output an .evb file in a folder that exists")
    if out:
        require_savable(out, force)
    table = Table(str(file), target, tuple(inputs or ()), tolerance)
    for note in table.notes:
        say(note)
    changes = breeding.changed_settings(option, settings, evaluations=evaluations)
    with Status("Fitting") as status:
        found = evoboard.fit(table, folds=folds, seed=seed, workers=workers, notify=status.stage, **changes)
    controller = found.controller
    if out:
        controller.save(out, overwrite=force)
    written, unit = evoboard.formula(controller), table.actuators[0].unit
    fields = {name: value for name, value in vars(found).items() if name != "controller"}
    fields |= {"program": controller.program, "formula": written, "bytes": len(controller.image)}
    errors = {
        f"on all {found.rows:,} rows": found.error,
        f"on held-out rows ({found.folds} folds)": found.held_out_error,
        "of the mean alone": found.spread,
    }
    lines = [controller.program, written, ""]
    lines += [f"RMS error {label}: {error:.4g} {unit}".strip() for label, error in errors.items()]
    lines.append(f"{len(controller.image)} bytes, seed {found.seed}." + f" Saved {out}." * bool(out))
    finish(as_json, fields, "\n".join(lines))
