"""A control law of fixed structure, whose constants can be tuned."""

import copy
import functools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from evoboard.compiling import compile_formula, machine_program
from evoboard.controller import Controller
from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language
from evoboard.trees.notation import LARGEST_IN_A_FORMULA
from evoboard.trees.programs import Programs
from evoboard.tuning.template import Template, blank
from evoboard_sim.command_scope import once_per_command
from evoboard_sim.evaluator import Floats, Images
from evoboard_sim.interface import Actuator
from evoboard_sim.problem import Problem

DIGITS = 3
ONE = "1"
NUMBER = re.compile(r"(?<![^\s(])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![^\s)])")

Values = Sequence[float] | Floats
Role = Literal["feedback", "integral", "feed-forward"]
Weighed = Sequence[tuple[str, str]]
"""Gains and their signals."""
Adder = Callable[[Weighed], str]


@dataclass(frozen=True)
class Constant:
    value: float
    scale: float
    """For a gain, the value at which its term alone spans its actuator; else a change that matters."""
    keeps_sign: bool = False
    """It is tuned by factors, between `least` and `most` in size."""
    least: float = 0.0
    most: float = LARGEST_IN_A_FORMULA
    digits: int = DIGITS

    def at(self, distance: float) -> float:
        """The value so far from the present one, on a scale on which 1 is a large change."""
        distance = min(max(distance, -30.0), 30.0)
        if self.keeps_sign:
            size = min(max(abs(self.value) * math.exp(distance), self.least), self.most)
            return math.copysign(size, self.value)
        value = self.scale * math.sinh(math.asinh(self.value / self.scale) + distance)
        return min(max(value, -self.most), self.most)


@dataclass(frozen=True)
class Term:
    """A signal that is weighed by the constant called `name`, and added to one output."""

    output: int
    signal: str
    """An S-expression, in which {name} stands for a constant of the law."""
    role: Role = "feedback"

    @property
    def name(self) -> str:
        return f"{self.output} {self.role} {self.signal}"


def reach_of(actuator: Actuator) -> float:
    return max(actuator.high - actuator.safe, actuator.safe - actuator.low)


def smoothing_name(output: int) -> str:
    """The constant, if a law has it, that is the time constant of a filter on this output's feedback."""
    return f"smoothing {output}"


def number(value: float, digits: int = DIGITS) -> str:
    value = min(max(value, -LARGEST_IN_A_FORMULA), LARGEST_IN_A_FORMULA)
    return f"{float(f'{value:.{digits}g}') + 0.0:.12g}"


class Law:
    """Each output is feedback, perhaps smoothed, plus feed-forward, plus a bounded integral."""

    def __init__(
        self, problem: Problem[Any], method: str, terms: Sequence[Term], constants: Mapping[str, Constant]
    ) -> None:
        self.problem = problem
        self.method = method
        """How it was designed, in words."""
        self.terms = tuple(terms)
        self.constants = dict(constants)
        self.integral_limits = tuple(reach_of(each) for each in problem.actuators)
        self._compiler = _Compiler(problem)

    @staticmethod
    def idle(problem: Problem[Any]) -> "Law":
        """Leaves every output at its safe value."""
        return Law(problem, "none", (), {})

    @property
    def gains(self) -> Floats:
        """The value of each constant."""
        return np.array([each.value for each in self.constants.values()])

    def gains_at(self, point: Floats) -> Floats:
        """The constants, each moved by its entry of `point`."""
        return np.array(
            [each.at(x) for each, x in zip(self.constants.values(), point.tolist(), strict=False)]
        )

    def with_gains(self, gains: Values) -> Self:
        other = copy.copy(self)
        pairs = zip(self.constants.items(), gains, strict=True)
        other.constants = {name: replace(each, value=float(gain)) for (name, each), gain in pairs}
        return other

    def with_integral_limits(self, limits: Sequence[float]) -> Self:
        other = copy.copy(self)
        other.integral_limits = tuple(limits)
        return other

    def without(self, *names: str) -> Self:
        """Less these terms or smoothing filters, and the constants that only they used."""
        other = copy.copy(self)
        other.terms = tuple(term for term in self.terms if term.name not in names)
        used = {term.name for term in other.terms}
        used |= {name for term in other.terms for name in re.findall("{(.*?)}", term.signal)}
        used |= {smoothing_name(term.output) for term in other.terms if term.role == "feedback"} - {*names}
        other.constants = {name: each for name, each in self.constants.items() if name in used}
        return other

    def loop_gain(self, gains: Values) -> float:
        """How many times over the feedback spans the actuators, when signals have their usual sizes."""
        named = dict(zip(self.constants, gains, strict=True))
        feedback = [term.name for term in self.terms if term.role != "feed-forward"]
        return float(sum(abs(named[name]) / self.constants[name].scale for name in feedback))

    def program(self, gains: Values | None = None) -> str:
        """The S-expression, with these values for the constants or with their own."""
        return self._text(self.gains if gains is None else gains, _tidy_sum)

    def controller(self, gains: Values | None = None) -> Controller:
        return compile_formula(self._compiler.language, self.program(gains), self.problem.name)

    def images(self, gains: Sequence[Values]) -> Images:
        return self._compiler.images([self._text(each, _uniform_sum) for each in gains])

    @staticmethod
    def rough_images(laws: Sequence["Law"]) -> Images:
        """Laws of one structure are scaled alike, so each may round a little unlike its controller."""
        return laws[0]._compiler.images([each._text(each.gains, _uniform_sum) for each in laws])

    def _text(self, gains: Values, add: Adder) -> str:
        pairs = zip(self.constants.items(), gains, strict=True)
        written = {name: number(gain, each.digits) for (name, each), gain in pairs}
        outputs = [self._output(at, written, add) for at in range(len(self.problem.actuators))]
        return outputs[0] if len(outputs) == 1 else f"(LIST{len(outputs)} {' '.join(outputs)})"

    def _output(self, output: int, written: Mapping[str, str], add: Adder) -> str:
        def weighed(role: Role) -> list[tuple[str, str]]:
            terms = [term for term in self.terms if (term.output, term.role) == (output, role)]
            return [(written[term.name], term.signal.format_map(written)) for term in terms]

        parts = weighed("feedback")
        if parts and smoothing_name(output) in written:
            parts = [(ONE, f"(LOWPASS {add(parts)} {written[smoothing_name(output)]})")]
        parts += weighed("feed-forward")
        if errors := weighed("integral"):
            parts.append((ONE, self._integral(output, add(errors), errors, weighed("feedback"))))
        return add(parts)

    def _integral(self, output: int, rate: str, errors: Weighed, feedback: Weighed) -> str:
        """It rests outside the proportional band, where the actuator is at its limit anyway."""
        actuator = self.problem.actuators[output]
        error = errors[0][1]
        gain = sum(abs(float(gain)) for gain, signal in feedback if signal == error)
        if len(errors) == 1 and gain:
            band = (actuator.high - actuator.low) / gain
            if band < max(each.high - each.low for each in self.problem.sensors if each.name in error):
                rate = f"(IFLTE (ABS {error}) {number(band, 2)} {rate} 0)"
        limit = number(self.integral_limits[output])
        return f"(BOUNDED-INTEGRAL {rate} -{limit} {limit})"


def _uniform_sum(parts: Weighed) -> str:
    """Its shape does not depend on the gains' signs, so that one template serves them all."""
    return _sum([gain if signal == ONE else f"(* {gain} {signal})" for gain, signal in parts] or ["0"])


def _tidy_sum(parts: Weighed) -> str:
    def product(gain: str, signal: str) -> str:
        return gain if signal == ONE else signal if gain == ONE else f"(* {gain} {signal})"

    added = [product(gain, signal) for gain, signal in parts if gain[0] != "-"]
    subtracted = [product(gain[1:], signal) for gain, signal in parts if gain[0] == "-"]
    if added and subtracted:
        return f"(- {_sum(added)} {_sum(subtracted)})"
    return _sum([product(*part) for part in parts] or ["0"])


def _sum(parts: Sequence[str]) -> str:
    """A balanced tree, which keeps within the search's depth limit."""
    half = len(parts) // 2
    return f"(+ {_sum(parts[:half])} {_sum(parts[half:])})" if half else parts[0]


class _Compiler:
    """Programs that differ only in their numbers share a template: compiling is slower than simulating."""

    def __init__(self, problem: Problem[Any]) -> None:
        self._problem = problem
        self._templates: dict[str, Template] = {}

    @functools.cached_property
    def language(self) -> Language:
        """A design makes many laws. Holding the problem keeps its id from going to another."""
        problem = self._problem
        return once_per_command((Language, id(problem)), lambda: (problem, Language.of(problem)))[1]

    def images(self, programs: Sequence[str]) -> Images:
        shapes = [NUMBER.sub("0", text) for text in programs]
        found: dict[int, bytes] = {}
        for shape in dict.fromkeys(shapes):
            places = [at for at, each in enumerate(shapes) if each == shape]
            alike = self._alike([programs[at] for at in places])
            if len(places) == len(programs):
                return alike
            found |= {at: alike.image(row) for row, at in enumerate(places)}
        return Images.of([found[at] for at in range(len(programs))])

    def _alike(self, programs: Sequence[str]) -> Images:
        language = self.language
        numbers = np.array([NUMBER.findall(text) for text in programs], float)
        differs = np.ptp(numbers, axis=0) > 0
        if not differs.any():
            return compile_programs(
                language.tables, Programs.of([machine_program(language, programs[0])] * len(programs))
            )
        columns = iter(range(len(differs)))
        text = NUMBER.sub(
            lambda match: blank(differs[:at].sum()) if differs[at := next(columns)] else match[0], programs[0]
        )
        return self._templates.setdefault(text, Template(language, text)).images(numbers[:, differs])
