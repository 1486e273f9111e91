"""Rounds a program's constants to the digits that matter."""

from collections.abc import Mapping

import numpy as np

from evoboard.trees.floats import FloatProgram
from evoboard.trees.language import Language
from evoboard.trees.meanings import Values
from evoboard.trees.syntax import Form, number_form, read_forms

DIGITS = range(4, 10)
"""Significant ones."""
SLACK_BEYOND_LIMITS = 0.01
"""Beyond an actuator's limit, a value may also move by this share of its distance from the limit."""


def rounded(text: str, language: Language, readings: Values, tolerance: float) -> str:
    """On these readings no output moves by more than `tolerance` of its range."""
    forms = read_forms(text)
    sizes = sorted({abs(each.number) for form in forms for each in form.walk() if each.number})
    long = [size for size in sizes if _to_digits(size, DIGITS[0]) != size]
    if not long:
        return text
    wanted = _watched(text, language, readings)
    allowed = _allowed(wanted, language, tolerance)

    def is_harmless(digits: Mapping[float, int]) -> bool:
        values = _watched(_written(forms, digits), language, readings)
        with np.errstate(invalid="ignore"):
            return not (np.abs(values - wanted) > allowed).any()

    # Constants of one size are rounded together, so that a repeated term stays the same term.
    enough = next((count for count in DIGITS if is_harmless(dict.fromkeys(long, count))), DIGITS.stop)
    digits = dict.fromkeys(long, enough)
    for size in long:
        fewer = (count for count in range(DIGITS.start, enough) if is_harmless(digits | {size: count}))
        digits[size] = next(fewer, enough)
    return _written(forms, digits)


def _to_digits(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _written(forms: list[Form], digits: Mapping[float, int]) -> str:
    def shortened(form: Form, arguments: list[Form]) -> Form:
        if form.number and abs(form.number) in digits:
            return number_form(_to_digits(form.number, digits[abs(form.number)]))
        return Form(form.name, arguments, bracketed=form.bracketed)

    return " ".join(str(form.fold(shortened)) for form in forms)


def _watched(text: str, language: Language, readings: Values) -> Values:
    """A column for each output, then one for each integrand, in which a small error would add up."""
    running = FloatProgram(text, language.interface, len(readings), language.named_constants)
    forms = (each for body in running.outline.bodies for each in body.walk())
    integrands = [each.arguments[0] for each in forms if each.name.endswith("INTEGRAL") and each.arguments]
    ticks = [
        np.column_stack([running.tick(now, limited=False), *(running.values[each] for each in integrands)])
        for now in readings.swapaxes(0, 1)
    ]
    return np.concatenate(ticks)


def _allowed(wanted: Values, language: Language, tolerance: float) -> Values:
    finite = np.nan_to_num(wanted, posinf=0, neginf=0)
    allowed: Values = tolerance * np.maximum(np.abs(finite), np.median(np.abs(finite), axis=0))
    for column, actuator in enumerate(language.interface.actuators):
        if actuator.wrapper == "clip":
            beyond = np.abs(finite[:, column] - finite[:, column].clip(actuator.low, actuator.high))
            allowed[:, column] = tolerance * (actuator.high - actuator.low) + SLACK_BEYOND_LIMITS * beyond
    return allowed
