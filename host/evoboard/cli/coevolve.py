"""`coevolve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import evoboard
from evoboard.cli import breeding, common
from evoboard.cli.common import JsonOption, ProblemArgument, SetOption, WorkersOption, finish
from evoboard.cli.status import Status

if TYPE_CHECKING:
    from evoboard.runs.games.referee import Row


def coevolve(
    problem: ProblemArgument,
    parameters: SetOption = None,
    preset: breeding.PresetOption = None,
    seed: breeding.SeedOption = None,
    population: breeding.PopulationOption = None,
    generations: breeding.GenerationsOption = None,
    seconds: breeding.SecondsOption = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="Fixed opponents to measure by; the reference by default."),
    ] = None,
    settings: breeding.SettingsOption = None,
    option: Annotated[
        list[str] | None,
        breeding.change_option("[PLAYER.]KEY=VALUE", "Change a search setting for both players, or one."),
    ] = None,
    out: common.FolderOption = None,
    resume: breeding.ResumeOption = False,
    force: common.ForceOption = False,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Breed both players of a two-player problem, each against the other."""
    target, folder = breeding.problem_and_folder(problem, parameters, out, resume)
    players: dict[str, dict[str, Any]] = {}
    for key, value in common.key_values(option).items():
        player, _, setting = key.rpartition(".")
        players.setdefault(player.lower(), {})[setting] = value
    for_both = [f"{key}={value}" for key, value in players.pop("", {}).items()]
    changes = breeding.changed_settings(
        for_both, settings, preset=preset, population=population, generations=generations, seconds=seconds
    )
    with Status("Preparing the search") as status, folder as out:
        result = evoboard.coevolve(
            target,
            seed=seed,
            against=against,
            players=players,
            out=out,
            resume=resume,
            overwrite=force,
            workers=workers,
            progress=lambda row: status.show(_describe_generation(row)),
            notify=status.note,
            **changes,
        )
    finish(as_json, result.to_dict(), _describe_result(result, out))
    if result.interrupted:
        raise typer.Exit(breeding.INTERRUPTED)


def _describe_generation(row: "Row") -> str:
    return ", ".join(
        f"{key.replace('_', ' ')} {round(value, 3)}"
        for key, value in row.items()
        if not isinstance(value, str)
    )


def _describe_result(result: "evoboard.Coevolution", folder: Path) -> str:
    lines, scores = [], {"champion against champion": result.between_champions}
    for name, champion in result.champions.items():
        controller = champion.controller
        lines += [f"{name}, generation {champion.generation}, {len(controller.image)} bytes:"]
        lines += [controller.program, ""]
        scores |= {f"{name} against fixed": champion.against_fixed} if champion.against_fixed else {}
    scores |= {"fixed against fixed": result.between_fixed} if result.between_fixed else {}
    width = max(map(len, scores))
    lines += [f"{name:{width}}  {score}" for name, score in scores.items()]
    lines += [
        f"{result.generations:,} generations, {result.seconds:.1f} s, seed {result.seed}. Saved in {folder}."
    ]
    return "\n".join(lines + ["Interrupted (--resume goes on)."] * result.interrupted)
