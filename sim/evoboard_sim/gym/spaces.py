"""How Gymnasium's spaces and our signals stand for each other."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Actuator, Sensor

UNBOUNDED = 1e30
"""Environments write a missing bound as infinity, or as the largest float."""
ASSUMED_BOUND = 1000.0
"""Stands for a missing one: such a signal keeps its own units, and readings beyond this are counted."""


def _ranges(space: Space[Any], role: str, remedy: str) -> list[tuple[float, float]]:
    if not isinstance(space, Box) or len(space.shape) != 1:
        found = f"{type(space).__name__} of shape {space.shape}" if space.shape else type(space).__name__
        raise EvoboardError(f"the {role} space is a {found}; Evoboard needs {remedy}")
    ranges = []
    for low, high in zip(space.low.tolist(), space.high.tolist(), strict=True):
        low = low if low > -UNBOUNDED else min(high, 0) - ASSUMED_BOUND
        high = high if high < UNBOUNDED else max(low, 0) + ASSUMED_BOUND
        ranges.append((float(low), float(high if high > low else low + 1)))
    return ranges


def sensors_for(space: Space[Any]) -> tuple[Sensor, ...]:
    ranges = _ranges(space, "observation", "a flat Box")
    return tuple(Sensor(f"S{at}", "", low, high) for at, (low, high) in enumerate(ranges))


def actuators_for(space: Space[Any]) -> tuple[Actuator, ...]:
    if isinstance(space, Discrete):
        return (Actuator("A0", wrapper="bang-bang" if space.n == 2 else "clip"),)
    ranges = _ranges(space, "action", "a flat Box or a Discrete")
    return tuple(
        Actuator(f"A{at}", "", low, high, safe=min(max(0.0, low), high))
        for at, (low, high) in enumerate(ranges)
    )


def with_choices(space: Space[Any], actuators: Sequence[Actuator]) -> Sequence[Actuator]:
    """So that formulas and exports give the action of `action_for`."""
    if isinstance(space, Discrete):
        return (dataclasses.replace(actuators[0], choices=int(space.n), first_choice=int(space.start)),)
    return actuators


def action_for(space: Space[Any], actuators: Sequence[Actuator], values: Sequence[float]) -> Any:
    """Discrete actions share the actuator's range in equal parts, the first at the low end."""
    if isinstance(space, Discrete):
        return actuators[0].choice(values[0])
    assert isinstance(space, Box)
    whole = np.issubdtype(space.dtype or float, np.integer)
    return np.clip(np.rint(values) if whole else values, space.low, space.high).astype(space.dtype)
