"""Each sum of an expression, with where it matters and its size there, from which tuning takes its steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evoboard.baseline.law import reach_of
from evoboard.laws.expression import SYMMETRIC_CLIP, Call, Expression, Sum
from evoboard.laws.samples import Samples, size_of
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Actuator

LEAST_WEIGHT = 0.003
"""Of a sample at which a sum has no effect, since it may come to have one."""
RIDGE = 0.05
"""It bounds the steps along which like terms cancel."""
COMPARISONS = {"IFLTE": 2, "GT": 2, "LT": 2, "MIN": 2, "MAX": 2, "CLIP": 3}
"""So many of the first arguments are in one unit."""


@dataclass(frozen=True)
class Place:
    sum: Sum
    output: int
    weights: Floats
    size: float
    """A change of this much in the sum's value is a large one."""
    is_command: bool
    """Its value goes to the output, if perhaps only at times or through a filter."""


def places_in(expression: Expression, samples: Samples, actuators: Sequence[Actuator]) -> list[Place]:
    """In the order of `expression.sums()`."""
    places: list[Place] = []
    for output, (total, actuator) in enumerate(zip(expression.outputs, actuators, strict=True)):
        values, reach = samples.value(total), reach_of(actuator)
        if actuator.wrapper == "clip":
            excess = np.abs(
                values - np.clip(values, actuator.low - actuator.safe, actuator.high - actuator.safe)
            )
            weights = samples.weights / (1 + (2 * excess / reach) ** 2)
        else:
            weights = samples.weights
        places += _places(total, output, weights, samples, reach)
    return places


def _places(
    total: Sum, output: int, weights: Floats, samples: Samples, reach: float | None, least: float = 0.0
) -> Iterator[Place]:
    """`reach` is the actuator's, if this sum is a command."""
    size = max(size_of(samples.value(total), weights), least) or reach or 1.0
    yield Place(total, output, weights, size, reach is not None)
    for term in total.terms:
        is_passed_on = len(term.factors) == 1 and not term.is_tuned
        for factor in term.factors:
            if isinstance(factor, Sum):
                yield from _places(factor, output, weights, samples, None)
            else:
                yield from _arguments(factor, output, weights, samples, reach if is_passed_on else None)


def _arguments(
    call: Call, output: int, weights: Floats, samples: Samples, reach: float | None
) -> Iterator[Place]:
    compared = call.arguments[: COMPARISONS.get(call.name, 0)]
    spread = max((_spread(samples.value(each), weights) for each in compared), default=0.0)
    is_first = samples.choice(call) if call.arguments else None
    for at, argument in enumerate(call.arguments):
        from_last = len(call.arguments) - at
        if is_first is not None and from_last <= 2:
            is_taken = is_first if from_last == 2 else 1 - is_first
            yield from _places(argument, output, weights * (is_taken + LEAST_WEIGHT), samples, reach)
        else:
            passes = at == 0 and call.name in ("LOWPASS", "CLIP", SYMMETRIC_CLIP)
            least = 0.3 * spread * (argument in compared)
            yield from _places(argument, output, weights, samples, reach if passes else None, least)


def _spread(values: Floats, weights: Floats) -> float:
    return size_of(values - np.average(values, weights=weights), weights)


def tuning_axes(places: Sequence[Place], samples: Samples) -> tuple[Floats, Floats]:
    """For the tuned gains: a matrix that turns a tuner's steps into theirs, and each one's step alone.

    Every step of length 1 changes its sum by about the sum's size, however alike the terms are.
    """
    count = sum(term.is_tuned for place in places for term in place.sum.terms)
    axes, steps, first = np.zeros((count, count)), np.zeros(count), 0
    for place in places:
        products = np.array([samples.product(term) for term in place.sum.terms if term.is_tuned])
        if not len(products):
            continue
        moments = (products * place.weights) @ products.T / place.weights.sum()
        sizes = np.sqrt(np.diag(moments))
        sizes[sizes == 0] = 1.0
        strengths, directions = np.linalg.eigh(moments / np.outer(sizes, sizes))
        whitening = directions / np.sqrt(np.abs(strengths) + RIDGE) @ directions.T
        block = slice(first, first := first + len(products))
        steps[block] = place.size / sizes
        axes[block, block] = steps[block, None] * whitening
    return axes, steps
