"""A reactive program as SymPy expressions, and through them as LaTeX."""

from typing import Any

from evoboard.trees.infix.outputs import shown_limits
from evoboard.trees.infix.written import template
from evoboard.trees.meanings import is_boolean, meanings_for
from evoboard.trees.syntax import Form, Outline
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Actuator, Interface

try:
    import sympy
    from sympy.printing.latex import LatexPrinter
except ImportError as error:
    raise EvoboardError("this needs SymPy; install Evoboard with the extra [sympy]") from error

TOO_DEEP = "the program is nested too deeply for SymPy; read it as a formula"


def to_sympy(program: str, interface: Interface, *, plain: bool = False) -> dict[str, Any]:
    """An expression for each actuator. If `plain`, without its limits or the special cases at 0."""
    if interface.actions:
        raise EvoboardError("a program of actions has no equation; read it as a formula")
    outline = Outline.read(program, len(interface.actuators))
    converter = _Converter(interface, plain)
    try:
        for name, (parameters, body) in outline.functions.items():
            converter.define(name, parameters, body)
        values = [converter(body, {}) for body in outline.bodies]
        return {
            each.name: _output(each, value, not plain)
            for each, value in zip(interface.actuators, values, strict=True)
        }
    except RecursionError as error:
        raise EvoboardError(TOO_DEEP) from error


def to_latex(program: str, interface: Interface) -> str:
    """For maths mode. Several outputs make an `aligned` block."""
    values = to_sympy(program, interface, plain=True)
    printer = _Printer({"mul_symbol": r"\,", "ln_notation": True})
    try:
        sides = [(_name(each.name), printer.output(each, values[each.name])) for each in interface.actuators]
    except RecursionError as error:
        raise EvoboardError(TOO_DEEP) from error
    if len(sides) == 1:
        return " = ".join(sides[0])
    lines = " \\\\\n".join(" &= ".join(each) for each in sides)
    return f"\\begin{{aligned}}\n{lines}\n\\end{{aligned}}"


class _Converter:
    def __init__(self, interface: Interface, plain: bool) -> None:
        self._plain = plain
        self._meanings = meanings_for(interface)
        self._assumptions = {} if is_boolean(interface) else {"real": True}
        self._functions: dict[str, tuple[list[Any], Any]] = {}

    def define(self, name: str, parameters: list[str], body: Form) -> None:
        if any(each.name == name for each in body.walk()):
            raise EvoboardError("a program that calls itself has no equation; read it as a formula")
        local = {each: sympy.Dummy(**self._assumptions) for each in parameters}
        self._functions[name] = (list(local.values()), self(body, local))

    def __call__(self, body: Form, local: dict[str, Any]) -> Any:
        return body.fold(
            lambda form, parts: local[form.name] if form.name in local else self._of(form, parts)
        )

    def _of(self, form: Form, arguments: list[Any]) -> Any:
        name = form.name
        meaning = self._meanings.get(name)
        if name in self._functions:
            parameters, value = self._functions[name]
            return value.xreplace(dict(zip(parameters, arguments, strict=True)))
        if form.number is not None:
            return _number(form.number)
        if not arguments and (meaning is None or meaning.written != name):
            return sympy.Symbol(name, **self._assumptions)
        if meaning is None:
            return _either(sympy.Symbol(name.removeprefix("IF-"), real=True) > 0, *arguments)
        if meaning.update:
            return sympy.Function(template(meaning.written).name.lower(), real=True)(*arguments)
        if meaning.symbolic is None:
            raise EvoboardError(f"a program with {name} has no equation; read it as a formula")
        result = meaning.symbolic(sympy, *arguments[: meaning.tested])
        if self._plain and result.is_Piecewise and isinstance(result.args[0].cond, sympy.Ne):
            return result.args[0].expr
        return result if meaning.tested is None else _either(result, *arguments[-2:])


def _number(value: float) -> Any:
    return sympy.Integer(int(value)) if float(value).is_integer() else sympy.Float(value)


def _either(test: Any, yes: Any, no: Any) -> Any:
    return sympy.Piecewise((yes, test), (no, True))


def _output(actuator: Actuator, value: Any, limited: bool) -> Any:
    if actuator.wrapper == "bits":
        return value
    if actuator.wrapper == "bang-bang":
        low, high = map(_number, shown_limits(actuator))
        return _either(value > 0, high, low) if limited else value
    value += _number(actuator.safe)
    if actuator.choices:
        slope = _number(actuator.choices / (actuator.high - actuator.low))
        value = sympy.floor(slope * (value - _number(actuator.low))) + actuator.first_choice
    low, high = map(_number, shown_limits(actuator))
    return sympy.Min(sympy.Max(value, low), high) if limited else value


def _name(name: str) -> str:
    return r"\mathrm{" + name.replace("_", r"\_").replace("-", r"\text{-}") + "}"


class _Printer(LatexPrinter):  # type: ignore[misc]
    def output(self, actuator: Actuator, value: Any) -> str:
        low, high = (self.doprint(_number(each)) for each in shown_limits(actuator))
        text: str = self.doprint(value)
        if actuator.wrapper == "clip":
            return rf"\operatorname{{clip}}\left({text},\ {low},\ {high}\right)"
        if actuator.wrapper == "bang-bang":
            cases = rf"{high} & \text{{for}}\: {text} > 0 \\ {low} & \text{{otherwise}}"
            return rf"\begin{{cases}} {cases} \end{{cases}}"
        return text

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        return _name(symbol.name)

    def _hprint_Function(self, name: str) -> str:
        escaped = name.replace("_", r"\_")
        return rf"\operatorname{{{escaped}}}" if "_" in name else str(super()._hprint_Function(name))
