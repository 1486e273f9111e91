"""An output's line gives the actuator's own value, with its safe offset and its limits. Both ways."""

from decimal import Decimal

from evoboard.trees.infix.operators import call, is_call
from evoboard.trees.infix.written import above_zero
from evoboard.trees.syntax import Form, number_form
from evoboard_sim.interface import Actuator

RESOLUTION = 1e-6
"""Limits and offsets are shown to this share of the actuator's range."""


def dressed(actuator: Actuator, value: Form) -> Form:
    """What the actuator gets, from the written tree of the program's value."""
    low, high = map(number_form, shown_limits(actuator))
    if actuator.wrapper == "bits":
        return value
    if actuator.wrapper == "bang-bang":
        return _switched(value, low, high) or Form("if", [above_zero(value), high, low])
    if not actuator.choices:
        return call("CLIP", _shifted(value, _shown(actuator, actuator.safe)), low, high)
    slope, offset = _numbering(actuator)
    scaled = value if slope == 1 else Form("*", [number_form(slope), value])
    return call("CLIP", call("FLOOR", _shifted(scaled, offset)), low, high)


def undressed(actuator: Actuator, line: Form) -> Form:
    """The program's value that gives the actuator `line`, or the nearest to it that it can take."""
    low, high = shown_limits(actuator)
    if actuator.wrapper == "bits":
        return line
    if actuator.wrapper == "bang-bang":
        if line.name == "if" and line.arguments[0].name == ">" and _last_two(line) == [high, low]:
            left, right = line.arguments[0].arguments
            return left if right.number == 0 else call("SIGN", Form("-", [left, right]))
        return _shifted(line, -(low + high) / 2)
    if is_call(line, "CLIP", 3) and _last_two(line) == [low, high]:
        line = line.arguments[0]
    if not actuator.choices:
        return _shifted(line, -_shown(actuator, actuator.safe))
    slope, offset = _numbering(actuator)
    is_floored = is_call(line, "FLOOR", 1)
    scaled = _shifted(line.arguments[0], -offset) if is_floored else _shifted(line, 0.5 - offset)
    if scaled.name == "*" and scaled.arguments[0].number == slope:
        return scaled.arguments[1]
    return scaled if slope == 1 else Form("/", [scaled, number_form(slope)])


def _last_two(form: Form) -> list[float | None]:
    return [each.number for each in form.arguments[-2:]]


def _shown(actuator: Actuator, value: float) -> float:
    roundings = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    return next(
        each for each in roundings if abs(each - value) <= RESOLUTION * (actuator.high - actuator.low)
    )


def shown_limits(actuator: Actuator) -> tuple[float, float]:
    if actuator.choices:
        return actuator.first_choice, actuator.last_choice
    return _shown(actuator, actuator.low), _shown(actuator, actuator.high)


def _numbering(actuator: Actuator) -> tuple[float, float]:
    """The action's number is floor(slope * value + offset)."""
    slope = actuator.choices / (actuator.high - actuator.low)
    return round(slope, 9), round(actuator.first_choice + slope * (actuator.safe - actuator.low), 9)


def _shifted(form: Form, amount: float) -> Form:
    """`form` plus `amount`, merged with a constant that ends it."""
    if not amount:
        return form
    # In decimal, shifting there and back leaves the digits as they were.
    total = Decimal(repr(float(amount)))
    if form.number is not None:
        return number_form(float(total + Decimal(repr(form.number))))
    if form.name in ("+", "-") and (last := form.arguments[1].number) is not None:
        total += Decimal(repr(last if form.name == "+" else -last))
        form = form.arguments[0]
    if not total:
        return form
    return Form("+" if total > 0 else "-", [form, number_form(float(abs(total)))], form.offset)


def _switched(value: Form, low: Form, high: Form) -> Form | None:
    """A choice among constants, with the level that each gives in its place."""

    def level(form: Form, parts: list[Form | None]) -> Form | None:
        if form.number is not None:
            return high if form.number > 0 else low
        if form.name == "if" and parts[1] and parts[2]:
            return Form("if", [form.arguments[0], parts[1], parts[2]])
        return None

    return value.fold(level)
