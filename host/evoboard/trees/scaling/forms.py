"""Small pieces of programs."""

import math

from evoboard.trees.notation import number_text
from evoboard.trees.scaling.terms import LIMIT, Term
from evoboard.trees.syntax import Form
from evoboard_vm import fixed

LARGEST_STEP = 8192.0
"""A gain that no one number holds is applied in steps of this."""
WIDEST_GAIN = 2.0**32
"""Beyond this every value saturates, and below its inverse every value vanishes."""
AQ_LIMIT = math.sqrt(LIMIT)
"""The machine's AQ treats a larger second argument as this."""


def call(name: str, *arguments: Form) -> Form:
    return Form(name, list(arguments))


def like(term: Term, arguments: list[Form]) -> Form:
    return Form(term.form.name, arguments, bracketed=term.form.bracketed)


def rounded(value: float) -> float:
    """The nearest number that the machine has."""
    return fixed.from_float(value) / fixed.ONE


def machine_number(value: float) -> Form:
    return Form(number_text(fixed.from_float(value)))


def times(form: Form, gain: float) -> Form:
    """By multiplying or dividing, whichever has the more exact constant."""
    if form.number is not None:
        return machine_number(rounded(form.number) * gain)
    if math.isclose(abs(gain), 1, rel_tol=1e-9):
        return form if gain > 0 else call("NEG", form)
    gain = math.copysign(min(max(abs(gain), 1 / WIDEST_GAIN), WIDEST_GAIN), gain)
    if max(abs(gain), 1 / abs(gain)) >= LIMIT:
        step = LARGEST_STEP if abs(gain) > 1 else 1 / LARGEST_STEP
        return times(times(form, gain / step), step) if step < 1 else times(times(form, step), gain / step)
    if abs(rounded(gain) / gain - 1) <= abs(rounded(1 / gain) * gain - 1):
        return call("*", machine_number(gain), form)
    return call("%", form, machine_number(1 / gain))


def is_beyond(low: Form, high: Form, limit: float) -> bool:
    """Whether these bounds are numbers that stop nothing short of the limit."""
    if low.number is None or high.number is None:
        return False
    return max(low.number, -high.number) <= -rounded(limit)


def without_own_limit(form: Form) -> Form:
    """The machine saturates by itself, so a limit that only says so takes no code."""
    match form.name, form.arguments:
        case "CLIP", [value, low, high] if is_beyond(low, high, LIMIT - 0.001):
            return value
        case "BOUNDED-INTEGRAL", [value, low, high] if is_beyond(low, high, LIMIT - 0.001):
            return call("INTEGRAL", value)
        case "BOUNDED-TOTAL", [value, ticks, low, high] if is_beyond(low, high, LIMIT - 0.001):
            return call("TOTAL", value, ticks)
        case "AQ", [a, Form("CLIP", [b, low, high])] if is_beyond(low, high, AQ_LIMIT):
            return call("AQ", a, b)
    return form
