"""Weighted sums with gains of either sign: for `baseline_terms`, and for tasks that regulate nothing."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from evoboard.baseline.drafting import declared_loops, readable_sensors
from evoboard.baseline.law import ONE, Constant, Law, Role, Term
from evoboard.trees.infix.reading import term_text
from evoboard.trees.language import Language
from evoboard.trees.syntax import read_forms
from evoboard_sim.errors import EvoboardError
from evoboard_sim.problem import Problem


def has_baseline(problem: Problem[Any]) -> bool:
    return bool(problem.actuators) and all(each.wrapper != "bits" for each in problem.actuators)


def require_baseline(problem: Problem[Any]) -> None:
    if not has_baseline(problem):
        raise EvoboardError(f"{problem.name} has no actuators that take numbers, so it has no baseline")


class Linear(Law):
    """The problem's `baseline_terms`, or else its sensors and errors, with all gains at zero."""

    def __init__(self, problem: Problem[Any], integrates: bool = True) -> None:
        require_baseline(problem)
        sizes = _usual_terms(problem)
        usual = [each for each in sizes if integrates or not each.startswith("(INTEGRAL")]
        declared = problem.control_task.baseline_terms
        rows = declared or [usual] * len(problem.actuators)
        if len(rows) != len(problem.actuators) or any(not row or isinstance(row, str) for row in rows):
            raise EvoboardError("baseline_terms needs a list of formulas for each actuator")
        language = Language.of(problem)
        terms: list[Term] = []
        constants: dict[str, Constant] = {}
        for output, (actuator, row) in enumerate(zip(problem.actuators, rows, strict=True)):
            for text in row:
                text = _s_expression(language, text)
                term = _term(output, text)
                if term not in terms:
                    terms.append(term)
                constants[term.name] = Constant(
                    0.0, (actuator.high - actuator.low) / 2 / sizes.get(text, 1.0)
                )
        method = "weighted sum of baseline_terms" if declared else "linear feedback"
        super().__init__(problem, method, terms, constants)


def _s_expression(language: Language, term: str) -> str:
    try:
        return term_text(term, language.interface, language.named_constants, language.typed)
    except EvoboardError as error:
        raise EvoboardError(f"baseline_terms, in {term[:60]!r}: {error}") from error


def _term(output: int, text: str) -> Term:
    """An integral joins the output's bounded one."""
    forms = read_forms(text)
    if len(forms) != 1:
        raise EvoboardError(f"each of baseline_terms must be one S-expression, unlike {text!r}")
    if forms[0].name == "INTEGRAL" and len(forms[0].arguments) == 1:
        return Term(output, str(forms[0].arguments[0]), "integral")
    role: Role = "feed-forward" if text == ONE else "feedback"
    return Term(output, str(forms[0]), role)


def _usual_terms(problem: Problem[Any]) -> Mapping[str, float]:
    """Each term, with the size that its sensor's range leads one to expect."""
    sensors = [problem.sensors[at] for at in readable_sensors(problem)]
    extents = {each.name: max(abs(each.low), abs(each.high)) for each in sensors}
    terms = dict(extents)
    for loop in declared_loops(problem):
        assert loop.setpoint is not None
        follower, command = problem.sensors[loop.sensor].name, problem.sensors[loop.setpoint].name
        error = f"(- {command} {follower})"
        terms.pop(follower, None)
        terms[error] = extents[command]
        terms[f"(INTEGRAL {error})"] = extents[command] * max(problem.steps * problem.period / 20, 1)
    commands = [each.name for each in problem.control_task.setpoints]
    measured: Sequence[str] = [name for name in extents if name not in commands]
    if len(measured) == 1:
        terms[f"(DERIVATIVE {measured[0]})"] = extents[measured[0]] / math.sqrt(problem.period)
    if not terms or any(each.low != -each.high for each in (*sensors, *problem.actuators)):
        terms[ONE] = 1.0
    return terms
