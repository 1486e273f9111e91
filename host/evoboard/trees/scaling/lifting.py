"""From a program in the machine's units to the formula that it computes, with its limits written out."""

from collections.abc import Mapping

from evoboard.trees.notation import exact_text
from evoboard.trees.scaling import terms
from evoboard.trees.scaling.demands import GAIN_PRECISION, analysed
from evoboard.trees.scaling.forms import AQ_LIMIT, call, rounded
from evoboard.trees.scaling.terms import LIMIT, Term, Tree
from evoboard.trees.syntax import Form, Outline
from evoboard_sim.interface import Interface

PASSING_ON = (terms.GIVEN, terms.ACTION, terms.READ, terms.CALL, terms.SET)
"""These compute nothing, so they cannot saturate."""


def lift(program: str, interface: Interface, constants: Mapping[str, float]) -> str:
    if any(each.wrapper == "bits" for each in interface.actuators):
        return program
    conversion = _Conversion(interface)
    outline = conversion.outline(Outline.read(program, len(interface.actuators)))
    # A limit inside a term narrows its range, which may spare the term one of its own.
    while limits := conversion.innermost_limits(analysed(Tree(outline, interface, constants))):
        for term, limit in limits.items():
            _write_limit(term.form, limit)
    return str(outline)


def _number(value: float) -> Form:
    return Form(exact_text(value).upper())


def _short_number(value: float) -> Form:
    """The fewest digits that stand for this machine number, and mean nearly the same in floats."""
    near = (round(value, digits) for digits in range(16))
    error = GAIN_PRECISION / 2 * abs(value)
    return _number(next(each for each in near if rounded(each) == value and abs(each - value) <= error))


def _write_limit(form: Form, limit: float) -> None:
    bounds = [_number(-limit), _number(limit)]
    if form.name == "INTEGRAL" and form.arguments and limit == LIMIT:
        form.name, form.arguments = "BOUNDED-INTEGRAL", [*form.arguments, *bounds]
    else:
        inner = Form(form.name, form.arguments, bracketed=form.bracketed)
        form.name, form.arguments = "CLIP", [inner, *bounds]


class _Conversion:
    """Writes a program's signals in their own units. Each of its terms keeps the value that it had."""

    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self.scales = {each.name: each.scale for each in interface.sensors if each.type == "number"}
        self.actions = {each.name: each for each in interface.actions}
        self.computed: set[Form] = set()
        """The terms that the machine computed, as against those that only convert units."""
        self.narrow_quotients: set[Form] = set()

    def outline(self, program: Outline) -> Outline:
        functions = {
            name: function._replace(body=function.body.fold(self._term))
            for name, function in program.functions.items()
        }
        bodies = [body.fold(self._term) for body in program.bodies]
        for at, actuator in enumerate(self.interface.actuators):
            bodies[at] = _times(bodies[at], actuator.scale if actuator.wrapper == "clip" else 1.0)
        return Outline(functions, bodies)

    def innermost_limits(self, tree: Tree) -> dict[Term, float]:
        limits: dict[Term, float] = {}
        waiting = set()
        for term in tree.terms:
            if any(each in limits or each in waiting for each in term.arguments):
                waiting.add(term)
            if term.form in self.narrow_quotients and (divisor := term.arguments[1]).range.reach > AQ_LIMIT:
                if divisor not in waiting:
                    limits[divisor] = AQ_LIMIT
            elif term not in waiting and term.form in self.computed and _saturates(term):
                limits[term] = LIMIT
        return limits

    def _term(self, form: Form, arguments: list[Form]) -> Form:
        converted = self._in_own_units(form, arguments)
        self.computed.add(converted)
        if form.name == "AQ" and arguments:
            self.narrow_quotients.add(converted)
        return converted

    def _in_own_units(self, form: Form, arguments: list[Form]) -> Form:
        period = self.interface.period
        longest_lag = (LIMIT - 2) * period
        match form.name, arguments:
            case name, _ if name in self.actions:
                scale = self.scales.get(self.actions[name].result or "", 1.0)
                if not self.actions[name].takes_argument:
                    arguments = [_times(each, scale) for each in arguments]
                return _over(Form(name, arguments, bracketed=True), scale)
            case name, [] if name in self.scales:
                return _over(Form(name), self.scales[name])
            case _, [] if form.number is not None:
                return _short_number(rounded(form.number))
            case "SHARE", [a, parts]:
                return call("%", a, parts)
            case "TOTAL" | "BOUNDED-TOTAL", [a, ticks, *bounds]:
                if ticks.number:
                    rate = _over(a, float(f"{ticks.number * period:.12g}"))
                else:
                    rate = call("%", a, _times(ticks, period))
                return call(form.name.replace("TOTAL", "INTEGRAL"), rate, *bounds)
            case "CHANGE", [a]:
                return _times(call("DERIVATIVE", a), period)
            case "WIDE-AQ", [a, b, one] if one.number:
                return _over(call("AQ", a, _over(b, abs(one.number))), abs(one.number))
            case "WIDE-AQ", [a, b, one]:
                return call("%", a, call("SRT", call("+", call("SQ", b), call("SQ", one))))
            case "LONG-LOWPASS", [a, ticks, stages] if ticks.number is not None and stages.number:
                return call("LOWPASS", a, _number(float(f"{ticks.number * stages.number * period:.6g}")))
            case "LONG-LOWPASS", [a, ticks, stages]:
                return call("LOWPASS", a, _times(call("*", ticks, stages), period))
            case "LOWPASS", [a, seconds] if abs(seconds.number or 0) > longest_lag:
                return call("LOWPASS", a, _number(float(f"{longest_lag:.6g}")))
        return Form(form.name, arguments, bracketed=form.bracketed)


def _times(form: Form, factor: float) -> Form:
    return form if factor == 1 else call("*", _number(factor), form)


def _over(form: Form, divisor: float) -> Form:
    return form if divisor == 1 else call("%", form, _number(divisor))


def _saturates(term: Term) -> bool:
    if term.operation == "INTEGRAL":
        return max(term.held, term.usual.reach) > LIMIT
    return term.held > LIMIT and term.operation not in PASSING_ON
