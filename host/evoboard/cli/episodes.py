"""`evolve --port PORT --rig FILE --episodes N`: its options, its questions and its report."""

import statistics
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

import evoboard
from evoboard.cli.breeding import INTERRUPTED
from evoboard.cli.common import finish, say
from evoboard.cli.status import LOG_SECONDS
from evoboard_sim.errors import EvoboardError

EpisodesOption = Annotated[
    int | None, typer.Option(help="With --rig, the most episodes to run on the machine.")
]
EXIT_CODES = {"tripped": 1, "interrupted": INTERRUPTED}


def attendant(notify: Callable[[str], None]) -> "evoboard.Attendant":
    def confirm(trip: str) -> bool:
        if not sys.stdin.isatty():
            return False
        return typer.confirm(
            f"The rig tripped: {trip}. Have you checked it, and may it move again?", err=True
        )

    return evoboard.Attendant(notify, confirm)


def evolve(
    ports: Sequence[str] | None, rig: str | None, episodes: int | None, as_json: bool, **arguments: Any
) -> None:
    if not ports or len(ports) > 1 or rig is None or episodes is None:
        raise EvoboardError("to evolve on a real machine, give one --port, --rig and --episodes")
    report_at = 0.0

    def report_search(now: "evoboard.Progress") -> None:
        """In plain lines, since a spinner would hide the questions that follow."""
        nonlocal report_at
        if now.seconds >= report_at:
            report_at = now.seconds + LOG_SECONDS
            say(f"In the simulator first: {now.evaluations:,} evaluations; best: {now.best}")

    result = evoboard.evolve_on_machine(
        port=ports[0],
        rig=rig,
        episodes=episodes,
        attendant=attendant(say),
        progress=report_search,
        **arguments,
    )
    finish(as_json, result.to_dict(), _described(result))
    if result.stopped in EXIT_CODES:
        raise typer.Exit(EXIT_CODES[result.stopped])


def _measured(standing: "evoboard.Standing") -> str:
    count = len(standing.costs)
    return (
        f"cost {standing.estimate:.4g} for a usual start; "
        f"mean {statistics.fmean(standing.costs):.4g} in {count} episode{'s' * (count > 1)}"
    )


def _described(result: "evoboard.MachineResult") -> str:
    controller, fields = result.controller, result.to_dict()
    ending = {
        "episodes": "Budget spent",
        "tripped": "Stopped by a trip (check the machine; --resume goes on)",
        "interrupted": "Interrupted (--resume goes on)",
    }[result.stopped]
    return "\n".join(
        [
            controller.program,
            evoboard.formula(controller),
            "",
            f"{'size':10} {len(controller.image)} bytes",
            f"{'audit':10} {result.audit.verdict}",
            f"{'best':10} {_measured(result.standings[0])}",
            f"{'at first':10} {_measured(result.first) if result.first else 'no episode ran to its end'}",
            f"{ending}: {fields['episodes']} episodes, {fields['controllers']} controllers, "
            f"{fields['trips']} trips, seed {result.seed}.",
            f"Saved {result.folder / 'best.evb'}; every trial is in trials.jsonl beside it.",
        ]
    )
