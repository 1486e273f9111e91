"""What a reactive program means: its value in 64-bit floats and the signals' units, with no saturation."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evoboard.trees.meanings import Meaning, Past, Values, meanings_for
from evoboard.trees.primitives import (
    LOOP_TURNS,
    RECURSION_DEPTH,
    REPEATS_PER_PASS,
    SIGMA_TERMS,
    VARIABLES,
)
from evoboard.trees.syntax import Descent, Form, Outline, descend
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Actuator, Interface

Mask = NDArray[np.bool_]


class _Scope(NamedTuple):
    active: Mask
    """The runs that have come this way. Only in them does anything have an effect."""
    parameters: Mapping[str, Values]
    function: str = ""
    depth: int = 0
    """Recursive calls under way."""


class FloatProgram:
    """So many independent runs of one S-expression, a tick at a time. `constants` are the named ones."""

    def __init__(
        self, program: str, interface: Interface, runs: int, constants: Mapping[str, float] | None = None
    ) -> None:
        if interface.actions:
            raise EvoboardError("only a program with actuators can be run in floats")
        self.interface = interface
        self.outline = Outline.read(program, len(interface.actuators))
        self._meanings = meanings_for(interface)
        self._zeros = np.zeros(runs)
        self._constants = {name: self._zeros + value for name, value in (constants or {}).items()}
        self._filters = [
            form for body in self.outline.bodies for form in body.walk() if self._is_filter(form)
        ]
        self.values: dict[Form, Values] = {}
        """What each form of the `outline` gave when it was last evaluated."""
        self.reset()

    def reset(self) -> None:
        self._pasts = dict.fromkeys(self._filters, Past(self._zeros, self._zeros, exists=False))
        variables = [f"M{n}" for n in range(VARIABLES)]
        self._variables = dict.fromkeys([*variables, "INDEX"], self._zeros)

    def tick(self, readings: ArrayLike, *, limited: bool = True) -> Values:
        """From (runs, sensors) to (runs, actuators). Unless `limited`, before any clip or bang-bang."""
        columns = np.array(readings, np.float64).T
        self._readings = {
            sensor.name: (column != 0) + self._zeros if sensor.type == "flag" else column
            for sensor, column in zip(self.interface.sensors, columns, strict=True)
            if not sensor.hidden
        }
        self._repeats = self._zeros + REPEATS_PER_PASS
        everywhere = _Scope(self._zeros == 0, {})
        with np.errstate(all="ignore"):
            # As in the bytecode, every filter updates once and before the rest, the last written first.
            for form in reversed(self._filters):
                self._update(form, everywhere)
            values = [descend(self._value(body, everywhere)) for body in self.outline.bodies]
        pairs = zip(self.interface.actuators, values, strict=True)
        return np.stack([_output(each, value) if limited else each.safe + value for each, value in pairs], 1)

    def _meaning(self, form: Form) -> Meaning | None:
        return None if form.name in self.outline.functions else self._meanings.get(form.name)

    def _is_filter(self, form: Form) -> bool:
        meaning = self._meaning(form)
        return bool(form.arguments and meaning and meaning.update)

    def _update(self, form: Form, scope: _Scope) -> None:
        update = self._meanings[form.name].update
        assert update is not None
        arguments = [descend(self._value(each, scope)) for each in form.arguments]
        value = update(self._pasts[form], self.interface.period, *arguments)
        self._pasts[form] = Past(value + self._zeros, arguments[0], exists=True)

    def _value(self, form: Form, scope: _Scope) -> Descent[Values]:
        if form in self._pasts:
            value = self._pasts[form].value
        elif form.name in scope.parameters:
            value = scope.parameters[form.name]
        elif form.name in self.outline.functions:
            value = yield self._call(form, scope)
        elif form.arguments:
            value = yield self._apply(form, scope)
        else:
            value = self._leaf(form)
        self.values[form] = value
        return value

    def _leaf(self, form: Form) -> Values:
        for known in (self._readings, self._constants, self._variables):
            if form.name in known:
                return known[form.name]
        if form.number is None:
            raise EvoboardError(f"the value of {form.name} is not known; give it among the constants")
        return self._zeros + form.number

    def _each(self, forms: list[Form], scope: _Scope) -> Descent[list[Values]]:
        values = []
        for form in forms:
            values.append((yield self._value(form, scope)))
        return values

    def _apply(self, form: Form, scope: _Scope) -> Descent[Values]:
        meaning = self._meaning(form)
        if meaning is None:
            step = self._branch(form, self._readings[form.name.removeprefix("IF-")] > 0, scope)
        elif meaning.floats is None:
            step = {"DU": self._do_until, "SIGMA": self._sigma}.get(form.name, self._store)(form, scope)
        else:
            result = meaning.floats(*(yield self._each(form.arguments[: meaning.tested], scope)))
            if meaning.tested is None:
                return np.asarray(result, np.float64)
            step = self._branch(form, result, scope)
        value: Values = yield step
        return value

    def _branch(self, form: Form, holds: Mask, scope: _Scope) -> Descent[Values]:
        yes: Values = yield self._value(form.arguments[-2], scope._replace(active=scope.active & holds))
        no: Values = yield self._value(form.arguments[-1], scope._replace(active=scope.active & ~holds))
        return np.where(holds, yes, no)

    def _store(self, form: Form, scope: _Scope) -> Descent[Values]:
        value: Values = yield self._value(form.arguments[0], scope)
        name = form.name.removeprefix("SET-")
        self._variables[name] = np.where(scope.active, value, self._variables[name])
        return value

    def _spend_a_repeat(self, wanted: Mask) -> Mask:
        granted = wanted & (self._repeats > 0)
        self._repeats = self._repeats - granted
        return granted

    def _call(self, form: Form, scope: _Scope) -> Descent[Values]:
        active, depth = scope.active, scope.depth
        if form.name == scope.function:
            active = self._spend_a_repeat(active & (depth < RECURSION_DEPTH))
            depth += 1
        if not active.any():
            return self._zeros
        arguments = yield self._each(form.arguments, scope._replace(active=active, depth=depth))
        parameters, body = self.outline.functions[form.name]
        inside = _Scope(active, dict(zip(parameters, arguments, strict=True)), form.name, depth)
        return np.where(active, (yield self._value(body, inside)), 0.0)

    def _do_until(self, form: Form, scope: _Scope) -> Descent[Values]:
        work, test = form.arguments
        finished = self._zeros
        for turn in range(LOOP_TURNS + 1):
            holds = scope.active & ((yield self._value(test, scope)) > 0)
            finished = finished + holds
            scope = scope._replace(active=self._spend_a_repeat(scope.active & ~holds & (turn < LOOP_TURNS)))
            if not scope.active.any():
                break
            yield self._value(work, scope)
        return finished

    def _sigma(self, form: Form, scope: _Scope) -> Descent[Values]:
        outer_index = self._variables["INDEX"]
        total = self._zeros
        for index in range(SIGMA_TERMS):
            scope = scope._replace(active=self._spend_a_repeat(scope.active))
            if not scope.active.any():
                break
            self._variables["INDEX"] = self._zeros + index
            total = total + np.where(scope.active, (yield self._value(form.arguments[0], scope)), 0)
        self._variables["INDEX"] = outer_index
        return total


def _output(actuator: Actuator, value: Values) -> Values:
    if actuator.wrapper == "bang-bang":
        return np.where(value > 0, float(actuator.high), float(actuator.low))
    return (
        value if actuator.wrapper == "bits" else np.clip(actuator.safe + value, actuator.low, actuator.high)
    )


def run_in_floats(
    program: str,
    interface: Interface,
    readings: ArrayLike,
    constants: Mapping[str, float] | None = None,
    *,
    limited: bool = True,
) -> Values:
    """From readings of shape (runs, ticks, sensors) to outputs of shape (runs, ticks, actuators)."""
    sequences = np.asarray(readings, np.float64)
    running = FloatProgram(program, interface, len(sequences), constants)
    return np.stack([running.tick(now, limited=limited) for now in sequences.swapaxes(0, 1)], axis=1)
