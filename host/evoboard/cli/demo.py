"""`demo`."""

from dataclasses import asdict
from typing import Annotated

import typer

import evoboard
from evoboard.cli.common import JsonOption, PortOption, finish
from evoboard.cli.status import Status
from evoboard_sim.errors import EvoboardError


def demo(
    port: PortOption = "virtual",
    seed: Annotated[int, typer.Option(help="Another seed gives other controllers.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Evolve a cart, an ant and a wall follower, flash each, and score it on the board."""
    reports, lines = [], []
    with Status("Starting") as status:
        for stage in evoboard.demo(port, seed, status.search, status.stage):
            controller, size = stage.controller, len(stage.controller.image)
            scores = {
                "simulator": asdict(stage.simulator),
                "board": asdict(stage.board),
                "equal": stage.equal,
            }
            reports.append(controller.summary() | scores)
            if not stage.equal:
                raise EvoboardError(
                    f"{controller.problem} scored {stage.board} on the board but {stage.simulator} "
                    "in the simulator; run `evoboard board selftest`"
                )
            lines += [
                f"\n{controller.problem}: {size} bytes, after {stage.evaluations:,} evaluations",
                f"  {controller.program}",
                f"  {evoboard.formula(controller)}",
                f"  simulator  {stage.simulator}",
                f"  board      {stage.board} (equal)",
            ]
    finish(as_json, {"port": port, "controllers": reports}, "\n".join(lines))
