"""`identify`."""

import math
from pathlib import Path
from typing import Annotated

import typer

import evoboard
from evoboard.cli import common
from evoboard.cli.common import JsonOption, SetOption, finish, say
from evoboard.cli.episodes import attendant
from evoboard.cli.status import Status, announcing_compilation
from evoboard_sim.errors import EvoboardError

ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="NAME=COLUMN", help="The heading or number of a signal's column, or of time."
    ),
]
SampleTimeOption = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="From row to row, for a log with no clock.")
]


def columns_from(options: list[str] | None) -> dict[str, str]:
    columns = {}
    for option in options or ():
        name, _, column = (part.strip() for part in option.partition("="))
        if not name or not column or name in columns:
            raise EvoboardError(
                f"bad --column {option!r}: give each NAME=COLUMN once, such as TEMP=T1 or TEMP=3"
            )
        columns[name] = column
    return columns


def identify(
    problem: common.ProblemArgument,
    logs: Annotated[
        list[Path] | None, typer.Argument(metavar="[LOG]...", help="Tables of time, sensors and outputs.")
    ] = None,
    port: Annotated[str | None, common.port_option(f"Record first. {common.PORT_HELP}")] = None,
    rig: common.OptionalRigOption = None,
    episodes: Annotated[int, typer.Option(help="Episodes to record.")] = 4,
    controller: Annotated[
        str | None, typer.Option(metavar="PROGRAM", help="Keeps the machine safe while it is recorded.")
    ] = None,
    fit: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Fit only this parameter. Repeat for more.")
    ] = None,
    column: ColumnOption = None,
    sample_time: SampleTimeOption = None,
    parameters: SetOption = None,
    out: common.FolderOption = None,
    force: common.ForceOption = False,
    seed: common.RigSeedOption = 0,
    workers: common.WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a problem's parameters and delay to the real machine, from logs or through a rig."""
    from evoboard.reality.identify import identification

    if bool(port) != bool(rig) or not (logs or port) or (controller and not port):
        raise EvoboardError("give CSV logs to fit, or --port and --rig to record some")
    loaded, paths = common.problem_from(problem, parameters), list(logs or ())
    columns = columns_from(column)
    if port and (columns or sample_time):
        raise EvoboardError("--column and --sample-time describe your own logs; fit those without --port")
    names = identification.require_identifiable(
        loaded, [name for each in fit or () for name in each.split(",")]
    )
    with common.output_folder(out, f"{loaded.name}-fit") as out:
        if port and rig:
            # In plain lines, since a spinner would hide the attendant's questions.
            say(f"Preparing to record episodes of {loaded.steps * loaded.period:g} s on {port}.")
            with announcing_compilation(say):
                paths += identification.record(
                    loaded,
                    port=port,
                    rig=rig,
                    out=out,
                    overwrite=force,
                    episodes=episodes,
                    controller=controller,
                    seed=seed,
                    workers=workers,
                    attendant=attendant(say),
                )
        try:
            with Status("Fitting") as status:
                found = identification.identify(
                    loaded,
                    paths,
                    fit=names,
                    columns=columns,
                    sample_time=sample_time,
                    out=out,
                    overwrite=force,
                    notify=status.note,
                )
        except identification.NotIdentified as refusal:
            say(described(refusal.found))
            raise
    saved, plot = out / identification.PARAMETERS_FILE, out / identification.PLOT_FILE
    ending = f"Saved {plot} and {saved}; give that file to evolve with --set."
    finish(
        as_json, found.to_dict() | {"file": str(saved), "plot": str(plot)}, f"{described(found)}\n{ending}"
    )


def described(found: "evoboard.Identification") -> str:
    lines = [f"{'parameter':16}{'before':>12}{'fitted':>12}  standard error"]
    for each in found.estimates:
        error = f"{each.error:.2g}" if math.isfinite(each.error) else "no effect on the readings; unchanged"
        error += " (at its bound)" if each.at_limit else " (not pinned down)" * each.is_loose
        lines.append(f"{each.name:16}{each.before:12.5g}{each.value:12.5g}  {error}")
    lines += [
        "",
        f"Predicting {found.window_seconds:.5g} s at a time, with {found.held_out_seconds:.5g} s of "
        f"{found.fitted_seconds + found.held_out_seconds:.5g} s held out:",
        f"{'sensor':16}{'fit before':>12}{'fit':>12}  RMS error",
        *(
            f"{each.sensor:16}{max(each.fit_before, -9.99):z12.0%}{max(each.fit, -9.99):z12.0%}  "
            f"{each.error:.3g} {each.unit}".rstrip()
            for each in found.held_out
        ),
        "",
    ]
    lines += found.notes
    if "spread" in found.parameters:
        lines.append(f"The varied parameters keep {found.parameters['spread']:.0%} of their declared ranges.")
    return "\n".join(lines)
