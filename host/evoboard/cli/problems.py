"""`problems`."""

import inspect
from typing import Annotated

from evoboard.cli.common import JsonOption, SetOption, finish, problem_argument, problem_from
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Signal


def problems(
    name: Annotated[str | None, problem_argument("[PROBLEM]", "Describe this one in full.")] = None,
    parameters: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the built-in problems, or describe one."""
    if name is not None:
        _describe(name, parameters, as_json)
    elif parameters:
        raise EvoboardError("--set changes a problem's parameters; name the problem too")
    else:
        _list(as_json)


def _list(as_json: bool) -> None:
    from evoboard_sim.problems import problem_class, problem_names

    summaries = {name: str(inspect.getdoc(problem_class(name))).splitlines()[0] for name in problem_names()}
    width = max(map(len, summaries))
    fields = {"problems": [{"name": name, "summary": text} for name, text in summaries.items()]}
    finish(as_json, fields, "\n".join(f"{name:{width}}  {text}" for name, text in summaries.items()))


def _with_range(signal: Signal) -> str:
    if getattr(signal, "type", "number") != "number":
        return signal.name
    scale = "" if signal.scale == 1 else f", scale {signal.scale:g}"
    return f"{signal.name} ({signal.low:g} to {signal.high:g} {signal.unit}".strip() + f"{scale})"


def _describe(name: str, parameters: list[str] | None, as_json: bool) -> None:
    from evoboard_sim.problems import parameters_of

    problem = problem_from(name, parameters)
    interface, values = problem.interface, parameters_of(problem)
    description = getattr(problem, "describe_model", lambda: str(inspect.getdoc(problem)))()
    # A period of 0 asks for the model's own.
    in_use = values | {"period": interface.period} if values.get("period") == 0 else values
    rows = {
        "parameters": ", ".join(f"{key}={value}" for key, value in in_use.items()),
        "sensors": ", ".join(map(_with_range, interface.sensors)),
        "outputs": ", ".join(
            [*map(_with_range, interface.actuators), *(each.name for each in interface.actions)]
        ),
        "functions": problem.functions,
        "reference": problem.reference,
    }
    fields = {
        "name": problem.name,
        "description": description,
        "parameters": values,
        "functions": problem.functions.split(),
        "reference": problem.reference,
        **interface.to_dict(),
    }
    lines = [description, "", *(f"{key:11} {text}" for key, text in rows.items() if text)]
    finish(as_json, fields, "\n".join(lines))
