"""How Gymnasium's spaces and our signals stand for each other."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space, flatten, flatten_space

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import MAX_SENSORS, Actuator, Sensor

Converter = Callable[[Any], Any]
UNBOUNDED = 1e30
"""Environments write a missing bound as infinity, or as the largest float."""
ASSUMED_BOUND = 1000.0
"""Stands for a missing one: such a signal keeps its own units, and readings beyond this are counted."""


def _is_flat(space: Space[Any]) -> bool:
    return isinstance(space, Box) and len(space.shape) == 1


def _ranges(space: Space[Any], role: str, remedy: str) -> list[tuple[float, float]]:
    if not isinstance(space, Box) or not _is_flat(space):
        found = f"{type(space).__name__} of shape {space.shape}" if space.shape else type(space).__name__
        raise EvoboardError(f"the {role} space is a {found}; Evoboard needs {remedy}")
    ranges = []
    for low, high in zip(space.low.tolist(), space.high.tolist(), strict=True):
        low = low if low > -UNBOUNDED else min(high, 0) - ASSUMED_BOUND
        high = high if high < UNBOUNDED else max(low, 0) + ASSUMED_BOUND
        ranges.append((float(low), float(high if high > low else low + 1)))
    return ranges


def sensors_for(space: Space[Any]) -> tuple[Sensor, ...]:
    flat = flatten_space(space) if space.is_np_flattenable else space
    if flat.shape and flat.shape[0] > MAX_SENSORS:
        raise EvoboardError(
            f"an observation has {flat.shape[0]:,} numbers, and the limit is {MAX_SENSORS}; "
            "pick some with gymnasium.wrappers.TransformObservation"
        )
    ranges = _ranges(flat, "observation", "one of a fixed size")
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
    """So that formulas and exports give the action of `action_maker`."""
    if isinstance(space, Discrete):
        return (dataclasses.replace(actuators[0], choices=int(space.n), first_choice=int(space.start)),)
    return actuators


def flattener(space: Space[Any]) -> Converter | None:
    """None if the observations are rows of numbers already."""
    return None if _is_flat(space) else functools.partial(flatten, space)


def action_maker(space: Space[Any], actuators: Sequence[Actuator]) -> Converter:
    """From an array of commands. Discrete actions share the range equally, the first at the low end."""
    if isinstance(space, Discrete):
        actuator = actuators[0]
        low, span, count = actuator.low, actuator.high - actuator.low, actuator.choices
        # `Actuator.choice`, with the top of the range in a part of its own, which spares comparing.
        actions = [*range(actuator.first_choice, actuator.last_choice + 1), actuator.last_choice]
        return lambda commands: actions[int((commands.item() - low) / span * count)]
    assert isinstance(space, Box)
    if np.issubdtype(space.dtype or float, np.integer):
        return lambda commands: np.clip(np.rint(commands), space.low, space.high).astype(space.dtype)
    dtype = space.dtype
    ends = zip(actuators, space.low.tolist(), space.high.tolist(), strict=True)
    if all(low <= each.low and each.high <= high for each, low, high in ends):
        return lambda commands: commands.astype(dtype)
    return lambda commands: np.clip(commands, space.low, space.high).astype(space.dtype)
