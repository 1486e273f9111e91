"""`score`, `compile` and `show`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import evoboard
from evoboard.cli import common
from evoboard.cli.common import JsonOption, ProblemArgument, ProgramArgument, SetOption, finish
from evoboard.cli.status import Status


def score(
    problem: ProblemArgument,
    program: ProgramArgument,
    parameters: SetOption = None,
    cases: Annotated[int | None, typer.Option(help="Draw this many cases.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the cases.")] = 0,
    port: common.PortsOption = None,
    workers: common.WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score one program, in the simulator or on a board."""

    with Status(f"Scoring on {', '.join(port)}" if port else "Scoring"):
        loaded = common.problem_from(problem, parameters)
        result = evoboard.score(loaded, program, cases=cases, seed=seed, port=port, workers=workers)
    if loaded.control_task.is_continuing:
        reliability = evoboard.Reliability.of(result)
        text = f"{result.describe(with_mean=False)}\n{reliability}\n{common.LOWER_IS_BETTER}"
        finish(as_json, asdict(result) | asdict(reliability), text)
    else:
        by_cost = f"The mean cost is {result.cost / result.cases:.4g}, and a lower cost is better."
        finish(as_json, asdict(result), f"{result}\n{common.direction(loaded, [result]) or by_cost}")


def compile(
    problem: ProblemArgument,
    program: ProgramArgument,
    output: Annotated[Path, common.output_option("The .evb to write.")],
    parameters: SetOption = None,
    simplify: Annotated[bool, typer.Option("--simplify", help="Remove what makes no difference.")] = False,
    force: common.ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a program as an .evb file."""
    common.require_evb("compile", output)
    with Status("Compiling"):
        controller = evoboard.compile(common.problem_from(problem, parameters), program, simplify=simplify)
    controller.save(output, overwrite=force)
    finish(
        as_json,
        controller.summary() | {"file": str(output)},
        f"Wrote {output}: {len(controller.image)} bytes",
    )


def show(
    program: ProgramArgument,
    problem: common.ProblemOption = None,
    parameters: SetOption = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print only the formula, as LaTeX.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Print a controller's formula and bytecode."""
    with Status("Loading"):
        controller = evoboard.load_controller(program, common.optional_problem(problem, parameters))
    infix = evoboard.formula(controller)
    listing = evoboard.disassemble(controller)
    title = f"{controller.problem}: {len(controller.image)} bytes"
    fields = {
        **controller.summary(),
        "formula": infix,
        "disassembly": listing,
        "interface": controller.interface.to_dict(),
    }
    if latex:
        typeset = controller.to_latex()
        finish(as_json, fields | {"latex": typeset}, typeset)
    else:
        finish(as_json, fields, "\n".join([title, controller.program, infix, "", *listing]))
