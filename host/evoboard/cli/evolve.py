"""`evolve`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import evoboard
from evoboard.cli import breeding, common
from evoboard.cli import episodes as on_machine
from evoboard.cli.common import JsonOption, PortsOption, ProblemArgument, SetOption, WorkersOption, finish
from evoboard.cli.status import Status, announcing_compilation
from evoboard_sim.errors import EvoboardError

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
    env_steps: breeding.StepsOption = None,
    max_bytes: breeding.BytesOption = None,
    islands: breeding.IslandsOption = None,
    start_from: Annotated[
        list[str] | None, typer.Option(metavar="PROGRAM", help="Put a program in generation 0.")
    ] = None,
    settings: breeding.SettingsOption = None,
    option: breeding.ChangeOption = None,
    out: common.FolderOption = None,
    resume: breeding.ResumeOption = False,
    force: common.ForceOption = False,
    port: PortsOption = None,
    rig: common.OptionalRigOption = None,
    episodes: on_machine.EpisodesOption = None,
    workers: WorkersOption = None,
    scheduler: breeding.SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Breed a controller, and write a run folder with best.evb."""
    is_on_machine = rig is not None or episodes is not None
    target, folder = breeding.problem_and_folder(problem, parameters, out, resume, "-machine" * is_on_machine)
    changes = breeding.changed_settings(
        option,
        settings,
        preset=preset,
        population=population,
        generations=generations,
        evaluations=evaluations,
        seconds=seconds,
        env_steps=env_steps,
        max_bytes=max_bytes,
        islands=islands,
    )
    arguments: dict[str, Any] = {"problem": target, "seed": seed, "start_from": start_from or ()}
    arguments |= {"workers": workers, "resume": resume, "overwrite": force, "settings": changes}
    if is_on_machine:
        if scheduler:
            raise EvoboardError("episodes run on the machine at --port; leave out --scheduler")
        with announcing_compilation(common.say), folder as out:
            on_machine.evolve(port, rig, episodes, as_json, out=out, **arguments)
        return
    with Status("Preparing the search") as status, folder as out:
        result = evoboard.evolve(
            out=out, port=port, scheduler=scheduler, progress=status.search, notify=status.note, **arguments
        )
    finish_search(result, as_json, start_from or ())


def finish_search(result: "evoboard.Result", as_json: bool, start_from: Sequence[str] = ()) -> None:
    finish(as_json, result.to_dict(), _describe_result(result, start_from))
    if result.stopped == "interrupted":
        raise typer.Exit(breeding.INTERRUPTED)


def _describe_result(result: "evoboard.Result", start_from: Sequence[str]) -> str:
    controller = result.controller
    scores: dict[str, object] = {"training": result.best.training, "test": result.test}
    rival: object = result.baseline_score
    cases = result.best.training.cases if result.problem.varied else 1
    direction = common.direction(result.problem, [each.training for each in (result.best, *result.front)])
    if result.problem.control_task.is_continuing and result.test and result.baseline_score:
        scores = {
            "training": evoboard.Reliability.of(result.best.training),
            "unseen": evoboard.Reliability.of(result.test),
        }
        rival = evoboard.Reliability.of(result.baseline_score)
        direction = common.LOWER_IS_BETTER
    if result.problem.reference:
        scores["reference"] = result.reference
    if result.baseline:
        scores["baseline"] = f"{rival}; {result.baseline_caveat or f'{len(result.baseline.image)} bytes'}"
    if result.distilled:
        teacher, student = result.distilled.teacher, result.distilled.student
        scores["teacher"] = f"{teacher}, where the result has a mean of {student.raw / student.cases:.4g}"
    scores["constants"] = "; ".join(
        f"{name} = {new:.12g}" + f" (was {old:.12g})" * (new != old)
        for name, (old, new) in result.constants.items()
    )
    ours, theirs = result.test, result.baseline_score
    if ours and theirs and result.baseline and ours.cost > theirs.cost and not result.baseline_caveat:
        is_larger = len(result.baseline.image) > len(controller.image)
        scores[""] = (
            "The baseline does better" + ", in more bytes" * is_larger + "; `evoboard baseline` gives it."
        )
    stride = math.ceil(len(result.front) / FRONT_SIZES)
    sampled = [*result.front[::stride], result.front[-1], result.best]
    shown = [each for each in result.front if each in sampled]
    sizes = [f"{len(each.controller.image)} B: {each.training.raw / cases:.5g}" for each in shown]
    ending = {
        "solved": "Solved",
        "patience": "No longer improving",
        "work": "The usual effort is spent (--resume --seconds N goes on)",
        "interrupted": "Interrupted (--resume goes on)",
        "seconds": "Out of time"
        + f" (--evaluations {result.evaluations} repeats this run)" * result.is_repeatable,
    }.get(result.stopped, "Budget spent")
    evaluations = common.counted(result.evaluations, "evaluation")
    return "\n".join(
        [
            controller.program,
            evoboard.formula(controller),
            "",
            f"{'size':10} {common.counted(result.best.size, 'node')}, {len(controller.image)} bytes",
            *(f"{name:10} {score}" for name, score in scores.items() if score),
            *[f"{'':10} {direction}"] * bool(direction),
            *_early_ending_lines(result),
            *_audit_lines(result),
            f"{'front':10} {', '.join(sizes)}, in training",
            f"{ending}: {evaluations}, {result.seconds:.1f} s, seed {result.seed}.",
            *_no_gain_lines(result, start_from),
            f"Saved {Path(str(result.folder), 'best.evb')}; every size is in its folder front.",
        ]
    )


def _no_gain_lines(result: "evoboard.Result", start_from: Sequence[str]) -> list[str]:
    start = dict(zip(result.starts, start_from, strict=False)).get(result.controller.program)
    if result.is_baseline or start == "baseline":
        fact = "The result is the baseline itself: the search found nothing better to use."
    elif start:
        fact = "The result is your --start-from program, unchanged: the search found nothing better to use."
    else:
        return []
    if result.stopped in ("seconds", "evaluations", "generations", "env_steps"):
        return [fact, f"To search on, add --resume and raise --{result.stopped.replace('_', '-')}."]
    return [fact, *["Another --seed may find a better one."] * (result.stopped == "patience")]


def _early_ending_lines(result: "evoboard.Result") -> list[str]:
    """With no audit, nothing else would show a controller that loses the plant."""
    score, most = result.test or result.best.training, result.problem.steps
    if not result.audit.is_waived or score.steps >= score.cases * most:
        return []
    return [f"{'episodes':10} last {score.steps / score.cases:,.1f} steps on average, of {most:,} at most"]


def _audit_lines(result: "evoboard.Result") -> list[str]:
    if result.audit.exemption:
        return [f"{'audit':10} not run: {result.audit.exemption}"] * result.audit.is_waived
    lines = [f"{'audit':10} {result.audit.verdict}; `evoboard audit` and the report say more"]
    verdicts = [each.controller.verdict or "" for each in result.front]
    if failed := [each.removeprefix("failed: ") for each in verdicts if each.startswith("failed")]:
        lines.append(f"{'':10} {len(failed)} of the front failed it ({', '.join(sorted(set(failed)))})")
    return lines
