"""A formula as a tree of terms, each with what is known of its size and of what the outputs ask of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evoboard.trees.primitives import VARIABLES
from evoboard.trees.scaling.intervals import EVERYTHING, ZERO, Interval, around_zero, between
from evoboard.trees.syntax import Form, Outline
from evoboard_sim.interface import Interface, Sensor
from evoboard_vm import fixed

LIMIT = (fixed.LIMIT + 1) / fixed.ONE
LEAST_BIT = 1 / fixed.ONE
VARIABLE_NAMES = [f"M{number}" for number in range(VARIABLES)]
# The operations that are not named after a primitive.
GIVEN = "given"
"""A number, a named constant or a sensor."""
READ = "read"
"""A variable or a parameter."""
SET, CALL, ACTION, BRANCH, SEQUENCE = "set", "call", "action", "branch", "sequence"


@dataclass(eq=False, kw_only=True)
class Quantity:
    range: Interval = ZERO
    """Holds every value that readings within their declared ranges can give."""
    usual: Interval = ZERO
    """The same, but away from zero divisors and for a limited time, so it is finite."""
    need: Interval = EVERYTHING
    """Clipping the value to this, or to anything wider, changes no output."""
    tolerance: float = math.inf
    """An error of this much hardly moves an output."""

    @property
    def held(self) -> float:
        """The magnitude that the machine has to hold."""
        return min(self.range.clipped(self.need).reach, self.range.reach)

    @property
    def size(self) -> float:
        """The magnitude that errors are set against."""
        return min(self.usual.clipped(self.need).reach or math.inf, self.usual.reach)


@dataclass(eq=False)
class Cell(Quantity):
    """A variable, or a parameter or the result of a defined function. All its uses share one scaling."""

    starts_at_zero: bool = False
    writers: list["Term"] = field(default_factory=list)
    readers: list["Term"] = field(default_factory=list)


@dataclass(eq=False)
class Term(Quantity):
    form: Form
    operation: str
    arguments: list["Term"]
    cell: Cell | None = None
    """Where its value comes from."""
    scale: float = 1.0
    """Of the sensor that gives its value."""
    is_sensor: bool = False
    has_effect: bool = False
    """It or anything inside it."""
    identity: int = 0
    """Terms that are written alike share it."""

    @property
    def constant(self) -> float | None:
        is_known = self.range.low == self.range.high and not self.has_effect
        return self.range.low if is_known else None

    @property
    def is_square(self) -> bool:
        first, second = self.arguments
        return first.identity == second.identity and not self.has_effect


class Tree:
    """A name that nothing explains is taken for a constant of any size that the machine holds."""

    def __init__(
        self,
        outline: Outline,
        interface: Interface,
        constants: Mapping[str, float],
        parameters: Sequence[Sensor] = (),
    ) -> None:
        self.interface = interface
        self.outline = outline
        self.terms: list[Term] = []
        """Each comes after its arguments, and after the bodies of the functions that it calls."""
        self._constants = constants
        self._sensors = {sensor.name: sensor for sensor in (*interface.sensors, *parameters)}
        self._actions = {action.name: action for action in interface.actions}
        self._identities: dict[tuple[object, ...], int] = {}
        self._cells: dict[tuple[str, str], Cell] = {}
        self.functions: dict[str, Term] = {}
        for name, function in self.outline.functions.items():
            self.functions[name] = self._branch(function.body, name)
            self.result_of(name).writers.append(self.functions[name])
        self.roots = [self._branch(body, "") for body in self.outline.bodies]

    @property
    def cells(self) -> list[Cell]:
        return list(self._cells.values())

    def result_of(self, function: str) -> Cell:
        return self._cell(function, "")

    def parameters_of(self, function: str) -> list[Cell]:
        return [self._cell(function, name) for name in self.outline.functions[function].parameters]

    def rewritten(self, functions: Mapping[Term, Form], bodies: list[Form]) -> str:
        """The program with these forms for the bodies of its functions and outputs."""
        definitions = {
            name: function._replace(body=functions[self.functions[name]])
            for name, function in self.outline.functions.items()
        }
        return str(Outline(definitions, bodies))

    def _cell(self, function: str, name: str) -> Cell:
        return self._cells.setdefault((function, name), Cell(starts_at_zero=not function))

    def _branch(self, body: Form, function: str) -> Term:
        def add(form: Form, arguments: list[Term]) -> Term:
            term = Term(form, form.name, arguments)
            self._classify(term, function)
            if term.cell:
                term.cell.readers.append(term)
            term.has_effect |= any(each.has_effect for each in arguments)
            spelling = (form.name, *(each.identity for each in arguments))
            term.identity = self._identities.setdefault(spelling, len(self._identities))
            self.terms.append(term)
            return term

        return body.fold(add)

    def _classify(self, term: Term, function: str) -> None:
        name, functions = term.form.name, self.outline.functions
        if name in functions:
            term.operation, term.cell = CALL, self.result_of(name)
            # A recursion that goes too deep gives zero.
            term.cell.starts_at_zero |= name == function
            term.has_effect = name == function or self.functions[name].has_effect
            for parameter, argument in zip(self.parameters_of(name), term.arguments, strict=True):
                parameter.writers.append(argument)
        elif name in self._actions:
            term.operation, term.has_effect = ACTION, True
            result = self._actions[name].result
            term.range, term.scale = _reading(self._sensors[result]) if result else (between(1.0), 1.0)
        elif not term.arguments:
            self._classify_leaf(term, function)
        elif name.startswith("SET-"):
            term.operation, term.has_effect = SET, True
            term.cell = self._cell("", name.removeprefix("SET-"))
            term.cell.writers += term.arguments
        elif name.startswith("IF"):
            term.operation = BRANCH
        elif name.startswith("PROGN") or name == "CAPSULE":
            term.operation = SEQUENCE
        term.has_effect |= name in ("DU", "SIGMA")

    def _classify_leaf(self, term: Term, function: str) -> None:
        name = term.form.name
        value = self._constants.get(name, term.form.number)
        term.operation = GIVEN
        if function and name in self.outline.functions[function].parameters:
            term.operation, term.cell = READ, self._cell(function, name)
        elif name in self._sensors and not self._sensors[name].hidden:
            term.is_sensor = True
            term.range, term.scale = _reading(self._sensors[name])
        elif value is not None:
            term.range = between(value)
        elif name in VARIABLE_NAMES:
            term.operation, term.cell = READ, self._cell("", name)
        elif name == "INDEX":
            term.operation = name
        else:
            term.range = around_zero(LIMIT)


def _reading(sensor: Sensor) -> tuple[Interval, float]:
    """Its range and its scale."""
    if sensor.type == "number":
        return between(float(sensor.low), float(sensor.high)), sensor.scale
    return between(0.0, 1.0 if sensor.type == "flag" else LIMIT), 1.0
