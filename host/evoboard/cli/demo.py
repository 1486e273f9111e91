"""`demo`."""

import inspect
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any

import typer

import evoboard
from evoboard.cli.common import JsonOption, PortOption, finish
from evoboard.cli.status import Status
from evoboard_sim.errors import EvoboardError

ROW_LABELS = ("upright", "", "level", "", "hanging")
STEPS_PER_COLUMN = 6
SWING_TASK = "Swing a pole up from hanging and balance it, by moving its cart along a short rail."


def demo(
    port: PortOption = "virtual",
    seed: Annotated[int, typer.Option(help="Another seed gives other controllers.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Evolve a cart, an ant, a wall follower and a swing-up, flash each, and score it on the board."""
    reports, lines = [], []
    with Status("Starting") as status:
        for stage in evoboard.demo(port, seed, status.search, status.stage):
            reports.append(_checked_report(stage))
            controller = stage.controller
            lines += _lines(stage, _task_of(controller), controller.program, evoboard.formula(controller))
        swing = evoboard.demo_swing_up(port, seed, status.search, status.stage)
    comparison = _checked_report(swing) | _swings_report(swing.evolved)
    comparison["baseline"] = swing.baseline.controller.summary() | _swings_report(swing.baseline)
    lines += [
        *_lines(swing, SWING_TASK, evoboard.formula(swing.controller)),
        *_swings_lines("The baseline, a tuned conventional controller,", swing.baseline),
        *_swings_lines("The evolved law", swing.evolved),
        "\nFor a cart and pole that you can change and build, run `evoboard new swing_up`.",
    ]
    finish(as_json, {"port": port, "controllers": reports, "swing_up": comparison}, "\n".join(lines))


def _checked_report(stage: "evoboard.Stage") -> dict[str, Any]:
    if not stage.equal:
        raise EvoboardError(
            f"{stage.controller.problem} scored {stage.board} on the board but {stage.simulator} "
            "in the simulator; run `evoboard board selftest`"
        )
    scores = {"simulator": asdict(stage.simulator), "board": asdict(stage.board), "equal": stage.equal}
    return stage.controller.summary() | scores


def _task_of(controller: "evoboard.Controller") -> str:
    from evoboard_sim.problems import problem_class

    return str(inspect.getdoc(problem_class(controller.problem))).splitlines()[0]


def _lines(stage: "evoboard.Stage", task: str, *programs: str) -> list[str]:
    controller = stage.controller
    return [
        f"\n{controller.problem}: {len(controller.image)} bytes, after {stage.evaluations:,} evaluations",
        f"  Task: {task}",
        *(f"  {each}" for each in programs),
        f"  simulator  {stage.simulator}",
        f"  board      {stage.board} (equal)",
    ]


def _swings_report(swings: "evoboard.Swings") -> dict[str, int]:
    return {"balanced": swings.balanced, "cases": swings.cases}


def _swings_lines(name: str, swings: "evoboard.Swings") -> list[str]:
    heading = f"\n{name} balances the pole in {swings.balanced} of {swings.cases} new cases:"
    return [heading, *chart(swings.heights, swings.controller.interface.period)]


def chart(heights: Sequence[float], period: float) -> list[str]:
    """The pole's height against time, in ASCII, which every terminal and pipe takes."""
    rows = [round((1 - each) / 2 * (len(ROW_LABELS) - 1)) for each in heights[::STEPS_PER_COLUMN]]
    lines = [
        f"{label:>9} |{''.join('*' if each == row else ' ' for each in rows)}".rstrip()
        for row, label in enumerate(ROW_LABELS)
    ]
    return [*lines, f"{'0 s':>9} +{'-' * len(rows)} {(len(heights) - 1) * period:.2g} s"]
