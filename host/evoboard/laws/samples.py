"""Readings from runs of the plant, and what the parts of an expression come to on them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evoboard.laws.expression import SYMMETRIC_CLIP, Call, Factor, Sum, Term
from evoboard.trees.meanings import NUMERIC
from evoboard_sim.engine.jit import kernel
from evoboard_sim.engine.recording import Recording
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Interface
from evoboard_vm import fixed

ABSURD = 1e20
"""Larger values, as of a quotient, count as 0, so that no square overflows."""


@dataclass(frozen=True)
class Samples:
    """Several runs end to end. It gives sizes and likenesses, for which it need not be exact."""

    readings: Mapping[str, Floats]
    seconds: Floats
    """Since the sample before; 0 at the start of a run."""
    weights: Floats
    """They add up to 1."""

    @classmethod
    def of(cls, recordings: Sequence[Recording], interface: Interface) -> Self:
        wires = np.vstack([each.wires for each in recordings]).astype(np.float64)
        readings = {
            each.name: wires[:, at] * (each.scale / fixed.ONE) for at, each in enumerate(interface.sensors)
        }
        seconds = np.concatenate([np.diff(each.ticks, prepend=0) for each in recordings]) * interface.period
        return cls(readings, seconds.astype(float), np.full(len(wires), 1 / len(wires)))

    def beside(self, other: Self, share: float) -> Self:
        """Both, with this share of the weight on the other."""
        return type(self)(
            {name: np.append(values, other.readings[name]) for name, values in self.readings.items()},
            np.append(self.seconds, other.seconds),
            np.append((1 - share) * self.weights, share * other.weights),
        )

    def mirrored(self, centres: Mapping[str, float]) -> Self:
        """With these sensors reflected."""
        reflected = {name: 2 * centre - self.readings[name] for name, centre in centres.items()}
        return replace(self, readings={**self.readings, **reflected})

    def product(self, term: Term) -> Floats:
        """The term without its gain."""
        values = np.ones(len(self.weights))
        for factor in term.factors:
            values = values * self.value(factor)
        return values

    def value(self, factor: Factor) -> Floats:
        if isinstance(factor, Sum):
            return sum((term.gain * self.product(term) for term in factor.terms), np.zeros(len(self.weights)))
        if factor.name in self.readings and not factor.arguments:
            return self.readings[factor.name]
        with np.errstate(all="ignore"):
            values = np.asarray(self._called(factor), float)
        return np.where(np.abs(values) < ABSURD, values, 0.0)

    def choice(self, call: Call) -> Floats | None:
        """For a conditional, 1 where it takes its first branch and 0 elsewhere."""
        if call.name.removeprefix("IF-") in self.readings and call.arguments:
            return (self.readings[call.name.removeprefix("IF-")] > 0).astype(float)
        meaning = NUMERIC.get(call.name)
        if not meaning or not meaning.tested or not meaning.floats:
            return None
        return np.asarray(meaning.floats(*map(self.value, call.arguments[: meaning.tested])), float)

    def _called(self, call: Call) -> Floats:
        if (is_first := self.choice(call)) is not None:
            return np.where(is_first, *map(self.value, call.arguments[-2:]))
        arguments = [self.value(each) for each in call.arguments]
        is_running = self.seconds > 0
        unbounded = np.full(len(self.weights), math.inf)
        match call.name, arguments:
            case "DELAY", [a]:
                return np.roll(a, 1) * is_running
            case "DERIVATIVE", [a]:
                return np.where(is_running, np.diff(a, prepend=0) / self.seconds, 0)
            case "LOWPASS", [a, seconds]:
                share = self.seconds / (np.abs(seconds) + self.seconds + 1e-300)
                return _filtered((1 - share) * is_running, share * a, -unbounded, unbounded)
            case "INTEGRAL" | "BOUNDED-INTEGRAL", [a, *bounds]:
                low, high = bounds or (-unbounded, unbounded)
                return _filtered(is_running.astype(float), self.seconds * a, low, high)
            case name, [a, bound] if name == SYMMETRIC_CLIP:
                return np.minimum(np.maximum(a, -bound), bound)
        meaning = NUMERIC.get(call.name)
        if meaning and meaning.floats:
            return np.asarray(meaning.floats(*arguments), float)
        # A variable, a named constant or a defined function, in a user's own program.
        return arguments[-1] if arguments else np.ones(len(self.weights))


def size_of(values: Floats, weights: Floats) -> float:
    """The root mean square."""
    return math.sqrt(float(values**2 @ weights) / (float(weights.sum()) or 1.0))


@kernel
def _run_filter(kept: Floats, values: Floats, low: Floats, high: Floats) -> None:
    before = 0.0
    for at in range(len(values)):
        before = values[at] = min(max(kept[at] * before + values[at], low[at]), high[at])


def _filtered(kept: Floats, added: Floats, low: Floats, high: Floats) -> Floats:
    _run_filter(kept, added, low, high)
    return added
