"""A formula that was fitted to a table, for a problem whose signals have the names of its columns."""

from collections.abc import Sequence
from typing import TypeVar

from evoboard.trees.syntax import Form, Outline, number_form
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Interface, Signal
from evoboard_sim.io.tables import are_same_units, spelling

AnySignal = TypeVar("AnySignal", bound=Signal)


def for_signals_of(program: str, table: Interface, problem: Interface) -> str:
    if not problem.actuators:
        raise EvoboardError("a fitted formula gives numbers, and this problem has actions; use evolve")
    outline = Outline.read(program, len(table.actuators))
    used = {each.name for form in outline.forms() for each in form.walk()}
    names = {
        each.name: _namesake(each, problem.sensors, "the problem has no sensor", "--input").name
        for each in table.sensors
        if each.name in used
    }

    def renamed(form: Form, arguments: list[Form]) -> Form:
        return Form(form.name if arguments else names.get(form.name, form.name), arguments)

    bodies = []
    for actuator in problem.actuators:
        target = _namesake(actuator, table.actuators, "the formula gives no", "--target")
        body = outline.bodies[table.actuators.index(target)].fold(renamed)
        bodies.append(Form("-", [body, number_form(actuator.safe)]) if actuator.safe else body)
    return str(outline._replace(bodies=bodies))


def _namesake(signal: Signal, others: Sequence[AnySignal], lack: str, option: str) -> AnySignal:
    for other in others:
        if spelling(other.name) == spelling(signal.name):
            if not are_same_units(signal.unit, other.unit):
                raise EvoboardError(
                    f"{signal.name} is in both {signal.unit!r} and {other.unit!r}; "
                    "convert the column and fit again"
                )
            return other
    raise EvoboardError(f"{lack} {signal.name}; rename that column, or fit again with another {option}")
