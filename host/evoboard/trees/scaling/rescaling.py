"""Writes a formula for the machine with each term in a unit that suits it.

A constant factor takes no code: it changes the unit of the term that it multiplies. Code is spent only
where terms must meet in one unit, or where a result would saturate or lose digits.
"""

import math
from typing import NamedTuple

from evoboard.trees.scaling import terms
from evoboard.trees.scaling.forms import (
    AQ_LIMIT,
    LARGEST_STEP,
    call,
    is_beyond,
    like,
    machine_number,
    rounded,
    times,
    without_own_limit,
)
from evoboard.trees.scaling.hazards import Record
from evoboard.trees.scaling.intervals import LARGEST, ZERO, between
from evoboard.trees.scaling.terms import LEAST_BIT, LIMIT, Term, Tree
from evoboard.trees.scaling.units import SAFETY, Window, bounded, finest_unit, integral_window, window
from evoboard.trees.scaling.verbatim import has_exact_rate
from evoboard.trees.syntax import Form

POWERS = {"SQ": 2.0, "CUB": 3.0, "SRT": 0.5}


class Scaled(NamedTuple):
    """The term is what the machine computes from `form`, times `unit`, which may be negative."""

    form: Form
    unit: float = 1.0


def rescaled(tree: Tree) -> tuple[str, Record]:
    writer = _Writer(tree)
    for term in tree.terms:
        writer.write(term)
    functions = {
        body: writer.at(body, writer.cell_units[tree.result_of(name)])
        for name, body in tree.functions.items()
    }
    bodies = [writer.scaled[root].form for root in tree.roots]
    for at, (root, actuator) in enumerate(zip(tree.roots, tree.interface.actuators, strict=False)):
        bodies[at] = writer.at(root, actuator.scale) if actuator.wrapper == "clip" else writer.sign(root)
    return tree.rewritten(functions, bodies), writer.record


def _finest_for_sums(tree: Tree) -> dict[Term, float]:
    """For each addition, the finest unit that holds every part of the longer sum that it belongs to."""
    wholes: dict[Term, Term] = {}
    finest: dict[Term, float] = {}
    additions = [term for term in reversed(tree.terms) if term.operation in ("+", "-")]
    for term in additions:
        whole = wholes.setdefault(term, term)
        wholes |= dict.fromkeys(term.arguments, whole)
        finest[whole] = max(finest.get(whole, 0.0), window(term, *term.arguments).finest)
    return {term: finest[wholes[term]] for term in additions}


def _power(base: float, exponent: float) -> float:
    return bounded((between(base).log() * between(exponent)).exp().low)


def _power_of_two_above(value: float) -> float:
    return float(2.0 ** math.ceil(math.log2(min(max(value, 1.0), LARGEST))))


class _Writer:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.period = tree.interface.period
        self.scaled: dict[Term, Scaled] = {}
        self.record = Record()
        self.cell_units = {cell: window(cell).nearest(1.0) for cell in tree.cells}
        self.finest_for_sum = _finest_for_sums(tree)

    def write(self, term: Term) -> None:
        if term.constant is None:
            form, unit = self._scaled(term)
            self.record.note(term, unit, error=0.0)
        else:
            form, unit = machine_number(bool(term.constant)), term.constant or 1.0
        self.scaled[term] = Scaled(without_own_limit(form), bounded(unit))

    def unit(self, term: Term) -> float:
        return self.scaled[term].unit

    def at(self, term: Term, unit: float) -> Form:
        """The term in this unit."""
        unit = bounded(unit)
        form = times(self.scaled[term].form, self.unit(term) / unit)
        if term.constant is not None:
            exact = min(abs(term.constant / unit), LIMIT)
            error = min(abs(rounded(exact) - exact), LEAST_BIT) * abs(unit) if exact < LIMIT else 0.0
        else:
            error = LEAST_BIT * abs(unit) if abs(unit) > abs(self.unit(term)) else 0.0
        self.record.note(term, unit, error)
        return form

    def sign(self, term: Term) -> Form:
        return self.at(term, abs(self.unit(term)))

    def _rounds(self, term: Term, form: Form, unit: float) -> Scaled:
        self.record.note(term, unit, LEAST_BIT * abs(unit))
        return Scaled(form, unit)

    def _scaled(self, term: Term) -> Scaled:
        match term.operation, term.arguments:
            case terms.GIVEN | "INDEX", _:
                return Scaled(term.form, term.scale)
            case terms.READ | terms.SET | terms.CALL, _:
                return self._through_cells(term)
            case terms.ACTION, [*arguments]:
                takes_argument = any(
                    each.takes_argument for each in self.tree.interface.actions if each.name == term.form.name
                )
                unit = 1.0 if takes_argument else term.scale
                return Scaled(like(term, [self.at(each, unit) for each in arguments]), term.scale)
            case terms.SEQUENCE | "DELAY", [*earlier, last]:
                forms = [self.scaled[each].form for each in earlier]
                unit = window(term, last).nearest(1.0) if last.constant is not None else self.unit(last)
                return Scaled(like(term, [*forms, self.at(last, unit)]), unit)
            case terms.BRANCH, [*tests, yes, no]:
                test = self._compared(*tests) if len(tests) == 2 else [self.sign(each) for each in tests]
                unit = self._common_unit(term, [yes, no])
                return Scaled(like(term, [*test, self.at(yes, unit), self.at(no, unit)]), unit)
            case "GT" | "LT" | "EQ", [a, b]:
                return Scaled(like(term, self._compared(a, b)))
            case "SIG" | "NOT" | "DU", [*arguments]:
                return Scaled(like(term, [self.sign(each) for each in arguments]))
            case "CLIP", [a, low, high] if low.constant == -LIMIT and high.constant == LIMIT:
                # The machine's own limit, which is free in the machine's own unit.
                return Scaled(self.at(a, 1.0))
            case "MIN" | "MAX" | "AND" | "OR" | "CLIP" | "SIGMA", [*arguments]:
                unit = self._common_unit(term, arguments)
                return Scaled(like(term, [self.at(each, unit) for each in arguments]), unit)
            case "+" | "-", [a, b]:
                return self._sum(term, a, b)
            case "NEG", [a]:
                return Scaled(self.scaled[a].form, -self.unit(a))
            case "ABS", [a]:
                return Scaled(like(term, [self.scaled[a].form]), abs(self.unit(a)))
            case "*", [a, b]:
                return self._product(term, a, b)
            case "%", [a, b]:
                return self._quotient(term, a, b)
            case "AQ", [a, b]:
                return self._smooth_quotient(term, a, b)
            case "SQ" | "CUB" | "SRT", [a]:
                return self._raised(term, a, POWERS[term.operation], [])
            case "SREXPT", [a, b] if b.constant:
                return self._raised(term, a, b.constant, [self.at(b, 1.0)])
            case "EXP", [a]:
                unit = window(term).nearest(1.0)
                exponent = self.at(a, 1.0)
                exponent = exponent if unit == 1 else call("-", exponent, machine_number(math.log(unit)))
                return self._rounds(term, call("EXP", exponent), unit)
            case "RLOG", [a]:
                return self._logarithm(a)
            case "ATG", [y, x]:
                together = (y.range.reach + x.range.reach) / LIMIT
                unit = self._common_unit(y, [y, x], together if math.isfinite(together) else 0.0)
                return Scaled(like(term, [self.at(y, unit), self.at(x, unit)]))
            case "INTEGRAL" | "BOUNDED-INTEGRAL", [a, *bounds]:
                return self._integral(term, a, bounds)
            case "DERIVATIVE", [a]:
                unit = self._unit_for_differences(a, min(a.range.width, term.held * self.period))
                return Scaled(call("CHANGE", self.at(a, unit)), unit / self.period)
            case "LOWPASS", [a, seconds]:
                return self._low_pass(term, a, seconds)
        return self._rounds(term, like(term, [self.at(each, 1.0) for each in term.arguments]), 1.0)

    def _through_cells(self, term: Term) -> Scaled:
        assert term.cell
        cells = self.tree.parameters_of(term.form.name) if term.operation == terms.CALL else [term.cell]
        pairs = zip(term.arguments, cells, strict=False)
        forms = [self.at(argument, self.cell_units[cell]) for argument, cell in pairs]
        return Scaled(like(term, forms), self.cell_units[term.cell])

    def _common_unit(self, term: Term, parts: list[Term], at_least: float = 0.0) -> float:
        """One that a part is in already, if any suits: 1 for choice, and else the finest."""
        finest, coarsest = window(term, *parts)
        finest = max(finest, at_least)
        own = sorted(abs(self.unit(each)) for each in parts if each.constant is None)
        constants = [each.constant for each in parts if each.constant is not None]
        if own and all(rounded(each / own[0]) == each / own[0] for each in constants):
            # Nothing is lost in the unit of the finest part, however coarse that is.
            coarsest = max(coarsest, own[0])
        suitable = Window(finest, max(finest, coarsest))
        admitted = [each for each in own if suitable.admits(each)]
        return admitted[0] if admitted and 1 not in admitted else suitable.nearest(1.0)

    def _compared(self, a: Term, b: Term) -> list[Form]:
        unit = self._common_unit(a, [a, b])
        return [self.at(a, unit), self.at(b, unit)]

    def _sum(self, term: Term, a: Term, b: Term) -> Scaled:
        # Starting in a unit that holds the whole sum spares a change of unit at each term.
        for_the_whole = self.finest_for_sum[term]
        is_fine_enough = for_the_whole <= SAFETY * window(term, a, b).coarsest
        unit = self._common_unit(term, [a, b], for_the_whole if is_fine_enough else 0.0)
        # The signs go into the unit and the operator, which spares a negation.
        if a.constant is None and self.unit(a) == -unit:
            unit = -unit
        is_flipped = b.constant is None and self.unit(b) == -unit
        operator = "+" if (term.operation == "+") != is_flipped else "-"
        return Scaled(call(operator, self.at(a, unit), self.at(b, -unit if is_flipped else unit)), unit)

    def _room(self, term: Term) -> float:
        """The power of two by which it can be made finer."""
        room = abs(self.unit(term)) / finest_unit(term)
        return max(_power_of_two_above(room * (1 + 1e-12)) / 2, 1.0)

    def _slack(self, term: Term) -> float:
        """How much coarser it can be made."""
        return bounded(term.tolerance / LEAST_BIT / abs(self.unit(term)))

    def _product(self, term: Term, a: Term, b: Term) -> Scaled:
        for factor, other in ((a, b), (b, a)):
            if factor.constant:
                return Scaled(self.scaled[other].form, self.unit(other) * factor.constant)
        unit = bounded(self.unit(a) * self.unit(b))
        shift = window(term).nearest(unit) / abs(unit)
        if shift > 1:
            # Each gives up digits in proportion to what it can spare.
            share = math.sqrt(shift * self._slack(a) / self._slack(b))
            shift_a = min(_power_of_two_above(share), shift)
            shift_b = shift / shift_a
        else:
            shift_a = max(shift, 1 / self._room(a))
            shift_b = max(shift / shift_a, 1 / self._room(b))
        form = call("*", self.at(a, self.unit(a) * shift_a), self.at(b, self.unit(b) * shift_b))
        return self._rounds(term, form, unit * shift_a * shift_b)

    def _quotient(self, term: Term, a: Term, b: Term) -> Scaled:
        if b.constant:
            return Scaled(self.scaled[a].form, self.unit(a) / b.constant)
        # A zero divisor gives 1 in the machine's unit, so that unit is best.
        unit = bounded(self.unit(a) / self.unit(b))
        wanted = window(term).nearest(unit if b.range.least else 1.0)
        shift = wanted / abs(unit)
        if shift > 1:
            shift_b = 1.0 if shift <= self._slack(a) else 1 / min(shift, self._room(b))
            shift_a = shift * shift_b
        else:
            shift_a = max(shift, 1 / self._room(a))
            shift_b = min(shift_a / shift, max(self._slack(b), 1.0))
        divisor = self.at(b, self.unit(b) * shift_b)
        form = call("%", self.at(a, math.copysign(self.unit(a) * shift_a, self.unit(b))), divisor)
        unit = bounded(abs(unit) * shift_a / shift_b)
        if not math.isclose(unit, 1):
            form = self._unless_zero(b, divisor, max(1 / unit, LEAST_BIT), form)
        return self._rounds(term, form, unit)

    def _unless_zero(self, term: Term, tested: Form, at_zero: float, otherwise: Form) -> Form:
        if term.range.least or term.has_effect:
            return otherwise
        return call("IFLTE", call("ABS", tested), machine_number(0), machine_number(at_zero), otherwise)

    def _smooth_quotient(self, term: Term, a: Term, b: Term) -> Scaled:
        unit = window(term, a).nearest(self.unit(a))
        if b.range.reach <= AQ_LIMIT:
            divisor = self.at(b, 1.0)
            if b.operation == "CLIP" and is_beyond(b.arguments[1].form, b.arguments[2].form, AQ_LIMIT):
                divisor = self.at(b.arguments[0], 1.0)
            return self._rounds(term, call("AQ", self.at(a, unit), divisor), unit)
        wide = min(_power_of_two_above(finest_unit(b) * (1 + 1 / LIMIT)), LARGEST_STEP)
        unit = max(window(term).nearest(self.unit(a) / wide) * wide, finest_unit(a))
        form = call("WIDE-AQ", self.at(a, unit), self.at(b, wide), machine_number(1 / wide))
        return self._rounds(term, form, unit / wide)

    def _raised(self, term: Term, a: Term, power: float, exponent: list[Form]) -> Scaled:
        unit = abs(self.unit(a))
        suitable = window(term)
        if not suitable.admits(_power(unit, power)):
            unit = max(_power(suitable.nearest(_power(unit, power)), 1 / power), finest_unit(a))
        sign = math.copysign(1, self.unit(a))
        form = like(term, [self.at(a, sign * unit), *exponent])
        return self._rounds(term, form, _power(unit, power) * (sign if term.operation == "CUB" else 1))

    def _logarithm(self, a: Term) -> Scaled:
        unit = self._common_unit(a, [a]) if a.range.least else window(a).nearest(1.0)
        argument = self.at(a, unit)
        form = call("RLOG", argument)
        if unit != 1:
            form = self._unless_zero(a, argument, 0.0, call("+", form, machine_number(math.log(unit))))
        return Scaled(form)

    def _integral(self, term: Term, a: Term, bounds: list[Term]) -> Scaled:
        """Whole divisors carry their remainders exactly, so a coarse sum takes in every bit of its input."""
        suitable = window(term, *bounds) if bounds else integral_window(term, self.tree)
        own = abs(self.unit(a)) if a.constant is None else window(a).nearest(self.unit(a))
        wanted = suitable.nearest(own * self.period * max(round(1 / self.period), 1))
        own = min(own, max(wanted / self.period, finest_unit(a)))
        form, unit = self.at(a, own), bounded(own * self.period)
        while wanted / unit > LARGEST_STEP * 1.5:
            parts = min(math.ceil(wanted / unit / LARGEST_STEP), LARGEST_STEP)
            form, unit = call("SHARE", form, machine_number(parts)), unit * parts
        divisor = max(math.ceil(wanted / unit - 1e-9), 1)
        unit *= divisor
        arguments = [form, machine_number(divisor), *(self.at(each, unit) for each in bounds)]
        return self._rounds(term, call("BOUNDED-TOTAL" if bounds else "TOTAL", *arguments), unit)

    def _unit_for_differences(self, a: Term, largest: float, coarsest: float = math.inf) -> float:
        finest = max(finest_unit(a), largest / LIMIT if math.isfinite(largest) else 0.0)
        return Window(finest, max(finest, coarsest)).nearest(self.unit(a))

    def _low_pass(self, term: Term, a: Term, seconds: Term) -> Scaled:
        unit = self._unit_for_differences(a, (a.range | ZERO).width, window(term).coarsest)
        sign = math.copysign(1, self.unit(a))
        longest = (seconds.size if math.isinf(seconds.held) else seconds.held) / self.period + 1
        stages = min(_power_of_two_above(longest / (LIMIT - 1)), LARGEST_STEP)
        form = self.at(a, sign * unit)
        if stages == 1 and has_exact_rate(self.period) and _holds_seconds(seconds):
            form = call("LOWPASS", form, self.at(seconds, 1.0))
        else:
            form = call("LONG-LOWPASS", form, self.at(seconds, self.period * stages), machine_number(stages))
        return self._rounds(term, form, sign * unit)


def _holds_seconds(seconds: Term) -> bool:
    return finest_unit(seconds) <= 1 and seconds.tolerance >= LEAST_BIT / 2
