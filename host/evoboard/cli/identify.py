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

POOR_FIT = 0.6


def identify(
    problem: common.ProblemArgument,
    logs: Annotated[
        list[Path] | None, typer.Argument(metavar="[LOG]...", help="CSV files of time, sensors and outputs.")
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
        with Status("Fitting") as status:
            found = identification.identify(
                loaded, paths, fit=names, out=out, overwrite=force, notify=status.note
            )
    saved, plot = out / identification.PARAMETERS_FILE, out / identification.PLOT_FILE
    ending = f"Saved {plot} and {saved}; give that file to evolve with --set."
    finish(
        as_json, found.to_dict() | {"file": str(saved), "plot": str(plot)}, f"{_described(found)}\n{ending}"
    )


def _described(found: "evoboard.Identification") -> str:
    lines = [f"{'parameter':16}{'before':>12}{'fitted':>12}  standard error"]
    for each in found.estimates:
        error = f"{each.error:.2g}" if math.isfinite(each.error) else "no effect on the readings; unchanged"
        lines.append(f"{each.name:16}{each.before:12.5g}{each.value:12.5g}  {error}")
    lines += [
        "",
        f"Fitted on {found.fitted_seconds:.3g} s. On the {found.held_out_seconds:.3g} s held out:",
        f"{'sensor':16}{'fit before':>12}{'fit':>12}  RMS error",
        *(
            f"{each.sensor:16}{max(each.fit_before, -9.99):z12.0%}{each.fit:z12.0%}  "
            f"{each.error:.3g} {each.unit}".rstrip()
            for each in found.held_out
        ),
        "",
    ]
    if poor := [each.sensor for each in found.held_out if each.fit < POOR_FIT]:
        lines.append(f"Much of {', '.join(poor)} is noise, or an effect that the model lacks; see the plot.")
    if "spread" in found.parameters:
        lines.append(f"The varied parameters keep {found.parameters['spread']:.0%} of their declared ranges.")
    return "\n".join(lines)
