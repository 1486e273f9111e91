"""`evolve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evoboard.cli import breeding, common
from evoboard.cli import episodes as on_machine
from evoboard.cli.common import JsonOption, PortsOption, ProblemArgument, SetOption, WorkersOption, finish
from evoboard.cli.status import Status, announcing_compilation
from evoboard_sim.errors import EvoboardError

if TYPE_CHECKING:
    from evoboard.runs.result import Result

FRONT_SIZES = 6


def evolve(
    problem: ProblemArgument,
    parameters: SetOption = None,
    preset: breeding.PresetOption = None,
    seed: breeding.SeedOption = None,
    population: breeding.PopulationOption = None,
    generations: breeding.GenerationsOption = None,
    evaluations: breeding.EvaluationsOption = None,
    seconds: breeding.SecondsOption = None,
    islands: breeding.IslandsOption = None,
    start_from: Annotated[
        list[str] | None, typer.Option(metavar="PROGRAM", help="Put a program in generation 0.")
    ] = None,
    settings: breeding.SettingsOption = None,
    option: breeding.ChangeOption = None,
    out: common.FolderOption = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    force: common.ForceOption = False,
    port: PortsOption = None,
    rig: common.OptionalRigOption = None,
    episodes: on_machine.EpisodesOption = None,
    workers: WorkersOption = None,
    scheduler: breeding.SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Breed a controller, and write a run folder with best.evb."""
    from evoboard.loading import load_program
    from evoboard.runs import evolution

    if resume and out is None:
        raise EvoboardError("--resume needs the run's folder; give it with --out")
    loaded = common.problem_from(problem, parameters)
    # Resuming without --set takes the parameters that the run began with.
    target = problem if resume and not parameters else loaded
    changes = breeding.changed_settings(
        option,
        settings,
        preset=preset,
        population=population,
        generations=generations,
        evaluations=evaluations,
        seconds=seconds,
        islands=islands,
    )
    if rig is not None or episodes is not None:
        if scheduler:
            raise EvoboardError("episodes run on the machine at --port; leave out --scheduler")
        with announcing_compilation(common.say), common.output_folder(out, f"{loaded.name}-machine") as out:
            on_machine.evolve(
                target,
                ports=port,
                rig=rig,
                episodes=episodes,
                start_from=start_from,
                out=out,
                resume=resume,
                overwrite=force,
                seed=seed,
                workers=workers,
                changes=changes,
                as_json=as_json,
            )
        return
    with Status("Preparing the search") as status, common.output_folder(out, loaded.name) as out:
        if start_from:
            changes["seeds"] = [load_program(program, loaded) for program in start_from]
        result = evolution.evolve(
            target,
            seed=seed,
            out=out,
            overwrite=force,
            resume=resume,
            port=port,
            workers=workers,
            scheduler=scheduler,
            progress=status.search,
            notify=status.note,
            **changes,
        )
    finish(as_json, result.to_dict(), _describe_result(result))
    if result.stopped == "interrupted":
        raise typer.Exit(breeding.INTERRUPTED)


def _describe_result(result: "Result") -> str:
    from evoboard.runs.judging.reliability import Reliability
    from evoboard.trees.views import formula

    controller = result.controller
    scores: dict[str, object] = {
        "training": result.best.training,
        "test": result.test,
        "reference": result.reference,
    }
    cases = 1
    if result.baseline and result.test and result.reference:
        cases = result.best.training.cases
        scores = {
            "training": Reliability.of(result.best.training),
            "unseen": Reliability.of(result.test),
            "baseline": f"{Reliability.of(result.reference)}; {len(result.baseline.image)} bytes",
        }
    sizes = [f"{len(each.controller.image)} B: {each.training.raw / cases:.5g}" for each in result.front]
    ending = {
        "solved": "Solved",
        "patience": "No longer improving",
        "interrupted": "Interrupted (--resume goes on)",
        "seconds": f"Out of time (--evaluations {result.evaluations} repeats this run)",
    }.get(result.stopped, "Budget spent")
    return "\n".join(
        [
            controller.program,
            formula(controller.program, controller.interface),
            "",
            f"{'size':10} {result.best.size} nodes, {len(controller.image)} bytes",
            *(f"{name:10} {score}" for name, score in scores.items() if score),
            f"{'front':10} {', '.join(sizes[:-1][:: -(-len(sizes) // FRONT_SIZES)] + sizes[-1:])}",
            f"{ending}: {result.evaluations:,} evaluations, {result.seconds:.1f} s, seed {result.seed}.",
            f"Saved {Path(str(result.folder), 'best.evb')}; every size is in its folder front.",
        ]
    )
