"""`evolve` and `effort`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evoboard.cli import common
from evoboard.cli import episodes as on_machine
from evoboard.cli.common import JsonOption, PortsOption, ProblemArgument, SetOption, WorkersOption, finish
from evoboard.cli.status import Status
from evoboard_sim.errors import EvoboardError

if TYPE_CHECKING:
    from evoboard.runs.effort import Effort
    from evoboard.runs.result import Result

PresetOption = Annotated[str | None, typer.Option(help="default, or koza for the run of Koza 1992.")]
PopulationOption = Annotated[int | None, typer.Option(help="Programs per generation.")]
GenerationsOption = Annotated[int | None, typer.Option(help="Stop after this many, counting generation 0.")]
EvaluationsOption = Annotated[int | None, typer.Option(help="Stop after this many evaluations.")]
IslandsOption = Annotated[int | None, typer.Option(help="Populations that exchange migrants.")]
SettingsOption = Annotated[
    Path | None, typer.Option("--settings", metavar="FILE", help="A TOML file of settings.")
]
ChangeOption = Annotated[
    list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="Change one search setting.")
]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
INTERRUPTED = 130
CURVE_ROWS = 12


def _changes(file: Path | None, pairs: list[str] | None, **options: Any) -> dict[str, Any]:
    """Named options beat --option, which beats the file."""
    from evoboard.search.settings import checked_changes, read_settings_file

    given = {name: value for name, value in options.items() if value is not None}
    return (read_settings_file(file) if file else {}) | checked_changes(common.key_values(pairs)) | given


def evolve(
    problem: ProblemArgument,
    parameters: SetOption = None,
    preset: PresetOption = None,
    seed: Annotated[int | None, typer.Option(help="Repeats a run; drawn at random by default.")] = None,
    population: PopulationOption = None,
    generations: GenerationsOption = None,
    evaluations: EvaluationsOption = None,
    seconds: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    islands: IslandsOption = None,
    start_from: Annotated[
        list[str] | None, typer.Option(metavar="PROGRAM", help="Put a program in generation 0.")
    ] = None,
    settings: SettingsOption = None,
    option: ChangeOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder; a new one in runs/ by default.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    port: PortsOption = None,
    rig: on_machine.RigOption = None,
    episodes: on_machine.EpisodesOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Breed a controller, and write a run folder with best.evb."""
    from evoboard.programs import load_controller
    from evoboard.runs import evolution
    from evoboard.runs.folder import RunFolder

    loaded = common.problem_from(problem, parameters)
    # Resuming without --set takes the parameters that the run began with.
    target = problem if resume and not parameters else loaded
    changes = _changes(
        settings,
        option,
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
        on_machine.evolve(
            target,
            ports=port,
            rig=rig,
            episodes=episodes,
            start_from=start_from,
            out=out,
            resume=resume,
            seed=seed,
            workers=workers,
            changes=changes,
            as_json=as_json,
        )
        return
    with Status() as status:
        if start_from:
            changes["seeds"] = [load_controller(program, loaded).program for program in start_from]
        result = evolution.evolve(
            target,
            seed=seed,
            out=out or (None if resume else RunFolder.next_free(Path("runs"), loaded.name).path),
            resume=resume,
            port=port,
            workers=workers,
            scheduler=scheduler,
            progress=status.search,
            notify=status.note,
            **changes,
        )
    finish(as_json, result.facts(), _describe_result(result))
    if result.stopped == "interrupted":
        raise typer.Exit(INTERRUPTED)


def _describe_result(result: "Result") -> str:
    from evoboard.reliability import Reliability
    from evoboard.trees.views import formula

    controller = result.controller
    scores: dict[str, object] = {
        "training": result.best.training,
        "test": result.test,
        "reference": result.reference,
    }
    if result.baseline and result.test and result.reference:
        scores = {
            "training": Reliability.of(result.best.training),
            "unseen": Reliability.of(result.test),
            "baseline": f"{Reliability.of(result.reference)}; {len(result.baseline.image)} bytes",
        }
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
            f"{'front':10} "
            + ", ".join(f"{len(each.controller.image)} B: {each.training.raw:.5g}" for each in result.front),
            f"{ending}: {result.evaluations:,} evaluations, {result.seconds:.1f} s, seed {result.seed}.",
            f"Saved {Path(str(result.folder), 'best.evb')}; the other sizes are in its folder front.",
        ]
    )


def effort(
    problem: ProblemArgument,
    runs: Annotated[int, typer.Option(help="Independent runs.")] = 50,
    parameters: SetOption = None,
    preset: PresetOption = None,
    seed: Annotated[int, typer.Option(help="The first run's seed.")] = 0,
    population: PopulationOption = None,
    generations: GenerationsOption = None,
    evaluations: EvaluationsOption = None,
    islands: IslandsOption = None,
    hits: Annotated[int | None, typer.Option(help="The hits that count as success.")] = None,
    baseline: Annotated[int | None, typer.Option(help="Random programs to try; 0 for none.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the curves as a PNG.")] = None,
    settings: SettingsOption = None,
    option: ChangeOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the success curve and computational effort, beside random search."""
    from evoboard.reports import plot_effort
    from evoboard.reports.saving import require_replaceable
    from evoboard.runs.effort import effort as measure

    if plot:
        require_replaceable(plot, ".png")
    changes = _changes(
        settings,
        option,
        preset=preset,
        population=population,
        generations=generations,
        evaluations=evaluations,
        islands=islands,
    )
    with Status() as status:
        measured = measure(
            common.problem_from(problem, parameters),
            runs,
            seed=seed,
            hits=hits,
            baseline=baseline,
            workers=workers,
            scheduler=scheduler,
            progress=lambda done, solved: status.show(f"{done} of {runs} runs, {solved} solved"),
            **changes,
        )
    finish(as_json, asdict(measured), _describe_effort(measured))
    if plot:
        plot_effort(measured, plot)


def _describe_effort(measured: "Effort") -> str:
    def count(value: int | None) -> str:
        return "unbounded" if value is None else f"{value:,}"

    curve, blind = measured.curve, measured.random_search
    stride = len(curve) // CURVE_ROWS + 1
    shown = [
        point
        for at, point in enumerate(curve, 1)
        if at % stride == 0 or at == len(curve) or point.effort == measured.effort
    ]
    lines = [f"{'evaluations':>12} {'solved':>7} {'runs needed':>12} {'effort':>12}"] * bool(curve)
    lines += [
        f"{each.evaluations:12,} {each.success:7.1%} {each.runs_needed:12,} {each.effort:12,}"
        for each in shown
    ]
    low, high = map(count, measured.interval)
    lines.append(f"{measured.solved} of {measured.runs} runs reached {measured.goal:,} hits.")
    lines.append(f"Effort {count(measured.effort)} (95% interval {low} to {high}).")
    if blind:
        lines.append(
            f"Random search: {blind.solutions:,} solutions in {blind.programs:,} programs, "
            f"at best {blind.best_hits:,} hits; effort {count(blind.effort)}."
        )
    return "\n".join(lines)
