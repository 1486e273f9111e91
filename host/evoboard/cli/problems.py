"""`problems`."""

import inspect
from typing import Annotated

import typer

from evoboard.cli.common import JsonOption, SetOption, finish, problem_from


def problems(
    name: Annotated[
        str | None, typer.Argument(metavar="[PROBLEM]", help="Describe this one in full.")
    ] = None,
    parameters: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the built-in problems, or describe one."""
    from evoboard_sim.problems import parameters_of, problem_class, problem_names

    if name is None:
        summaries = {
            each: str(inspect.getdoc(problem_class(each))).splitlines()[0] for each in problem_names()
        }
        width = max(map(len, summaries))
        listing = "\n".join(f"{each:{width}}  {summary}" for each, summary in summaries.items())
        finish(
            as_json,
            {"problems": [{"name": each, "summary": text} for each, text in summaries.items()]},
            listing,
        )
        return
    problem = problem_from(name, parameters)
    interface, values = problem.interface, parameters_of(problem)
    signals = [
        f"{each.name} ({each.low:g} to {each.high:g} {each.unit}".strip()
        + f", scale {each.scale:g})" * (each.scale != 1)
        + ")" * (each.scale == 1)
        if getattr(each, "type", "number") == "number"
        else each.name
        for each in (*interface.sensors, *interface.actuators)
    ]
    rows = {
        "parameters": ", ".join(f"{key}={value}" for key, value in values.items()),
        "sensors": ", ".join(signals[: len(interface.sensors)]),
        "outputs": ", ".join(
            signals[len(interface.sensors) :] + [action.name for action in interface.actions]
        ),
        "functions": problem.functions,
        "reference": problem.reference,
    }
    description = str(inspect.getdoc(problem))
    facts = {
        "name": problem.name,
        "description": description,
        "parameters": values,
        "functions": problem.functions.split(),
        "reference": problem.reference,
        **interface.to_dict(),
    }
    finish(
        as_json,
        facts,
        "\n".join([description, "", *(f"{key:11} {text}" for key, text in rows.items() if text)]),
    )
