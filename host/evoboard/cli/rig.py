"""The `board` commands that work with a rig: check, time, run and stop."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evoboard.cli.common import (
    ForceOption,
    JsonOption,
    PortOption,
    ProblemOption,
    ProgramArgument,
    RigOption,
    SetOption,
    complete_problem,
    finish,
    optional_problem,
    problem_from,
    say,
)
from evoboard_sim.errors import EvoboardError

if TYPE_CHECKING:
    from evoboard.board.commissioning import Nudge
    from evoboard.board.episodes import RigSession
    from evoboard_sim.problem import Problem

READING_SECONDS = 0.1


def check(
    port: PortOption,
    rig: RigOption,
    seconds: Annotated[float, typer.Option(min=0, help="How long to show live readings.")] = 5.0,
    nudge: Annotated[
        list[str] | None, typer.Option(metavar="OUTPUT", help="Briefly drive this output. Repeat for more.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show a rig's live readings, and nudge its outputs to find wrong signs."""
    from evoboard.board import commissioning
    from evoboard.board.episodes import open_rig
    from evoboard.board.rigs import load_rig

    rig_file = load_rig(rig)
    outputs = [rig_file.actuator(name).name for name in nudge or ()]
    units = {each.name: each.unit for each in rig_file.rig.inputs}
    with open_rig(port, rig_file) as session:
        readings, obstacle = _watch(session, seconds, units)
        nudges: list[Nudge] = []
        for output in outputs:
            if not session.fault:
                nudges.append(commissioning.nudge(session, output))
    lines = [_readings_text(readings, obstacle, units), *(_nudge_text(each, units) for each in nudges)]
    fields = {
        "readings": readings,
        "not_ready": obstacle or None,
        "nudges": [asdict(each) for each in nudges],
    }
    finish(as_json, fields, "\n".join(lines))
    if session.fault:
        raise typer.Exit(1)


def _watch(session: "RigSession", seconds: float, units: dict[str, str]) -> tuple[dict[str, float], str]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from evoboard.board.commissioning import read_inputs

    readings, obstacle = read_inputs(session)
    end = time.monotonic() + seconds
    with Live(console=Console(stderr=True), transient=True, auto_refresh=False) as live:
        while time.monotonic() < end:
            live.update(Text(_readings_text(readings, obstacle, units)), refresh=True)
            time.sleep(READING_SECONDS)
            readings, obstacle = read_inputs(session)
    return readings, obstacle


def _readings_text(readings: dict[str, float], obstacle: str, units: dict[str, str]) -> str:
    lines = [f"{name:<16}{value:>12.4f} {units[name]}".rstrip() for name, value in readings.items()]
    return "\n".join([*lines, f"Not ready: {obstacle}." if obstacle else "Ready."])


def _nudge_text(nudge: "Nudge", units: dict[str, str]) -> str:
    lines = [f"{nudge.output} at {nudge.value:+.4g} {nudge.unit}".rstrip() + " changed:"]
    lines += [
        f"  {name:<14}{change:>+12.4f} {units[name]}".rstrip() for name, change in nudge.changes.items()
    ]
    return "\n".join([*lines, f"Tripped: {nudge.fault}."] if nudge.fault else lines)


def time_controller(
    program: ProgramArgument,
    port: PortOption,
    rig: RigOption,
    problem: ProblemOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bound a controller's slowest tick on a board, moving nothing."""
    from evoboard.board.episodes import open_rig
    from evoboard.loading import load_controller

    controller = load_controller(program, optional_problem(problem, settings))
    with open_rig(port, rig, controller.interface) as session:
        timing = session.time(controller)
    text = (
        f"At worst {timing.controller_us:,.1f} us for the controller ({timing.interpreter} interpreter) "
        f"and {timing.rig_us:,.1f} us for the rig, of {timing.budget_us:,} us free in a tick: "
    )
    verdict = "it fits." if timing.fits else "too slow; use a smaller controller or a longer period."
    finish(as_json, {**asdict(timing), "fits": timing.fits}, text + verdict)
    if not timing.fits:
        raise typer.Exit(1)


def run(
    program: ProgramArgument,
    port: PortOption,
    rig: RigOption,
    problem: Annotated[
        str | None,
        typer.Option(
            "--problem",
            metavar="PROBLEM",
            help="What to score on; the program's own, if that is built in.",
            autocompletion=complete_problem,
        ),
    ] = None,
    settings: SetOption = None,
    log: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the log as a new CSV file.")] = None,
    force: ForceOption = False,
    seed: Annotated[int, typer.Option(help="Chooses a simulated rig's start.")] = 0,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the rig to be ready.")] = 60.0,
    as_json: JsonOption = False,
) -> None:
    """Run one episode on the real machine, and score it with the problem's own cost."""
    from evoboard.board.episodes import open_rig
    from evoboard.loading import load_controller
    from evoboard.reality.attendant import Attendant
    from evoboard_sim.logs import Log, require_scorable, score_log

    scored_on = problem_from(problem, settings) if problem else _own_problem(program, settings)
    controller = load_controller(program, scored_on)
    require_scorable(scored_on)
    if log:
        _require_new_file(log, force)

    def keep_partial(partial: Log) -> None:
        assert log
        partial.save_csv(log)
        say(f"Saved the {partial.ticks[-1]:,} ticks so far in {log}.")

    with open_rig(port, rig, controller.interface) as session:
        seconds = f", {scored_on.steps * scored_on.period:g} s" if session.rig.rig.real_time else ""
        say(f"Running {scored_on.steps:,} ticks{seconds}, once the rig is ready. Ctrl-C stops it.")
        episode = Attendant(say, wait=wait).run(
            session, controller, scored_on.steps, seed, keep_partial if log else None
        )
        if log:
            episode.log.save_csv(log)
    score = score_log(scored_on, episode.log)
    figures = {name: value for name, value in vars(episode).items() if name != "log"}
    fields = {**asdict(score), **figures, "fault": episode.log.fault or None, "rows": len(episode.log.ticks)}
    lines = [
        f"Tripped: {episode.log.fault}."
        if score.tripped
        else f"On {scored_on.name}: cost {score.cost:g}, raw {score.raw:g}, hits {score.hits}.",
        f"{episode.ticks:,} ticks; worst tick {episode.worst_tick_us:,} us, "
        f"jitter {episode.jitter_us:,} us, {episode.overruns} overruns.",
    ]
    if len(episode.log.ticks) <= episode.ticks:
        lines.append(f"The board had room for 1 tick in {episode.log.ticks[1]}; the model fills the gaps.")
    if score.out_of_range:
        lines.append(f"{score.out_of_range:,} readings were outside the problem's ranges.")
    finish(as_json, fields, "\n".join(lines))
    if score.tripped:
        raise typer.Exit(1)


def _own_problem(program: str, settings: list[str] | None) -> "Problem[Any]":
    """A file never gets to choose which Python file is run, so only a built-in name is taken from it."""
    from evoboard.loading import load_controller
    from evoboard.runs.store.folder import PLAN_FILE, RunFolder
    from evoboard_sim.problems import load_problem, problem_names

    name = load_controller(program).problem
    if name not in problem_names():
        raise EvoboardError(f"the controller was built for {name}; give that file with --problem")
    if settings or not Path(program, PLAN_FILE).exists():
        return problem_from(name, settings)
    return load_problem(name, **RunFolder(program).read_plan().parameters)


def _require_new_file(path: Path, overwrite: bool) -> None:
    """Before anything moves."""
    from evoboard.overwriting import require_replaceable
    from evoboard_sim.io.files import write_atomically

    require_replaceable(path, lambda data: "exists already", overwrite)
    if not path.exists():
        write_atomically(path, b"")
        path.unlink()


def stop(port: PortOption = "auto", as_json: JsonOption = False) -> None:
    """Stop whatever runs on a board, and leave it disarmed."""
    from evoboard.board import commissioning

    report = commissioning.stop(port)
    finish(as_json, {"report": report or None}, "The board is disarmed" + (f": {report}." if report else "."))
