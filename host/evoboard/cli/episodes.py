"""`evolve --port PORT --rig FILE --episodes N`: its options, its questions and its report."""

import statistics
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evoboard.cli.common import finish, say
from evoboard.cli.status import LOG_SECONDS
from evoboard_sim.errors import EvoboardError

if TYPE_CHECKING:
    from evoboard.compiling import ProblemLike
    from evoboard.reality.attendant import Attendant
    from evoboard.reality.tune.advisor import Standing
    from evoboard.reality.tune.tuning import MachineResult
    from evoboard.runs.evolution import Progress

EpisodesOption = Annotated[
    int | None, typer.Option(help="With --rig, the most episodes to run on the machine.")
]
EXIT_CODES = {"tripped": 1, "interrupted": 130}


def attendant(notify: Callable[[str], None]) -> "Attendant":
    from evoboard.reality.attendant import Attendant

    def confirm(trip: str) -> bool:
        if not sys.stdin.isatty():
            return False
        return typer.confirm(
            f"The rig tripped: {trip}. Have you checked it, and may it move again?", err=True
        )

    return Attendant(notify, confirm)


def evolve(
    problem: "ProblemLike",
    *,
    ports: Sequence[str] | None,
    rig: str | None,
    episodes: int | None,
    start_from: Sequence[str] | None,
    out: Path,
    resume: bool,
    overwrite: bool,
    seed: int | None,
    workers: int | None,
    changes: Mapping[str, Any],
    as_json: bool,
) -> None:
    from evoboard.reality.tune.tuning import evolve_on_machine

    if not ports or len(ports) > 1 or rig is None or episodes is None:
        raise EvoboardError("to evolve on a real machine, give one --port, --rig and --episodes")
    report_at = 0.0

    def report_search(now: "Progress") -> None:
        """In plain lines, since a spinner would hide the questions that follow."""
        nonlocal report_at
        if now.seconds >= report_at:
            report_at = now.seconds + LOG_SECONDS
            say(f"In the simulator first: {now.evaluations:,} evaluations; best: {now.best}")

    result = evolve_on_machine(
        problem,
        port=ports[0],
        rig=rig,
        episodes=episodes,
        out=out,
        overwrite=overwrite,
        start_from=start_from or (),
        seed=seed,
        resume=resume,
        workers=workers,
        attendant=attendant(say),
        progress=report_search,
        **changes,
    )
    finish(as_json, result.to_dict(), _described(result))
    if result.stopped in EXIT_CODES:
        raise typer.Exit(EXIT_CODES[result.stopped])


def _measured(standing: "Standing") -> str:
    count = len(standing.costs)
    return (
        f"cost {standing.estimate:.4g} for a usual start; "
        f"mean {statistics.fmean(standing.costs):.4g} in {count} episode{'s' * (count > 1)}"
    )


def _described(result: "MachineResult") -> str:
    from evoboard.trees.views import formula

    controller, fields = result.controller, result.to_dict()
    ending = {
        "episodes": "Budget spent",
        "tripped": "Stopped by a trip (check the machine; --resume goes on)",
        "interrupted": "Interrupted (--resume goes on)",
    }[result.stopped]
    return "\n".join(
        [
            controller.program,
            formula(controller.program, controller.interface),
            "",
            f"{'size':10} {len(controller.image)} bytes",
            f"{'best':10} {_measured(result.standings[0])}",
            f"{'at first':10} {_measured(result.first) if result.first else 'no episode ran to its end'}",
            f"{ending}: {fields['episodes']} episodes, {fields['controllers']} controllers, "
            f"{fields['trips']} trips, seed {result.seed}.",
            f"Saved {result.folder / 'best.evb'}; every trial is in trials.jsonl beside it.",
        ]
    )
