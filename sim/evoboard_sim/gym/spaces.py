"""How Gymnasium's spaces and our signals stand for each other."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import (
    Box,
    Dict,
    Discrete,
    MultiBinary,
    MultiDiscrete,
    Space,
    Tuple,
    flatdim,
    flatten,
    flatten_space,
)
from numpy.typing import NDArray

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import MAX_OUTPUTS, MAX_SENSORS, Actuator, Sensor

Converter = Callable[[Any], Any]
UNBOUNDED = 1e30
"""Environments write a missing bound as infinity, or as the largest float."""
ASSUMED_BOUND = 1000.0
"""Stands for a missing one: such a signal keeps its own units, and readings beyond this are counted."""


def _is_flat(space: Space[Any]) -> bool:
    return isinstance(space, Box) and len(space.shape) == 1


def _ranges(space: Box) -> list[tuple[float, float]]:
    ranges = []
    for low, high in zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True):
        low = low if low > -UNBOUNDED else min(high, 0) - ASSUMED_BOUND
        high = high if high < UNBOUNDED else max(low, 0) + ASSUMED_BOUND
        ranges.append((float(low), float(high if high > low else low + 1)))
    return ranges


def sensors_for(space: Space[Any]) -> tuple[Sensor, ...]:
    flat = flatten_space(space) if space.is_np_flattenable else space
    if not isinstance(flat, Box):
        raise EvoboardError(
            f"the observation space is a {type(flat).__name__}; Evoboard needs one of a fixed size"
        )
    if flat.shape[0] > MAX_SENSORS:
        raise EvoboardError(
            f"an observation has {flat.shape[0]:,} numbers, and the limit is {MAX_SENSORS}; "
            "pick some with gymnasium.wrappers.TransformObservation"
        )
    return tuple(Sensor(f"S{at}", "", low, high) for at, (low, high) in enumerate(_ranges(flat)))


def lacks_bounds(space: Space[Any]) -> list[bool]:
    """For each sensor of `sensors_for`."""
    flat = flatten_space(space)
    assert isinstance(flat, Box)
    ends = zip(flat.low.tolist(), flat.high.tolist(), strict=True)
    return [max(-low, high) >= UNBOUNDED for low, high in ends]


def actuators_for(space: Space[Any]) -> tuple[Actuator, ...]:
    if isinstance(space, Discrete):
        return (Actuator("A0", wrapper="bang-bang" if space.n == 2 else "clip"),)
    signals = _action_signals(space)
    if len(signals) > MAX_OUTPUTS:
        raise EvoboardError(
            f"an action has {len(signals):,} numbers, and the limit is {MAX_OUTPUTS}; "
            "join some with gymnasium.wrappers.TransformAction"
        )
    return tuple(Actuator(f"A{at}", "", low, high, safe=safe) for at, (low, high, safe) in enumerate(signals))


def _action_signals(space: Space[Any]) -> list[tuple[float, float, float]]:
    """The ends and the safe value of each number. Numbered actions rest in the middle, as a lone one does."""
    if isinstance(space, Dict | Tuple):
        return [signal for part in _parts(space) for signal in _action_signals(part)]
    if isinstance(space, Box):
        return [(low, high, min(max(0.0, low), high)) for low, high in _ranges(space)]
    return [(low, high, (low + high) / 2) for low, high in _ranges(_as_box(space))]


def _parts(space: "Dict | Tuple[Any]") -> list[Space[Any]]:
    return list(space.values() if isinstance(space, Dict) else space)


def _as_box(space: Space[Any]) -> Box:
    if isinstance(space, Box):
        return space
    if isinstance(space, MultiBinary):
        return Box(0, 1, space.shape, np.int8)
    if not isinstance(space, Discrete | MultiDiscrete):
        raise EvoboardError(f"the action space has a {type(space).__name__}; Evoboard needs numbers")
    first = np.asarray(space.start)
    counts = space.n if isinstance(space, Discrete) else space.nvec
    return Box(first, np.asarray(first + counts - 1), first.shape, first.dtype.type)


def with_choices(space: Space[Any], actuators: Sequence[Actuator]) -> Sequence[Actuator]:
    """Discrete actions share the output's range equally, the first at the low end."""
    if isinstance(space, Discrete):
        return (dataclasses.replace(actuators[0], choices=int(space.n), first_choice=int(space.start)),)
    return actuators


def flattener(space: Space[Any], is_trusted: bool) -> Converter | None:
    """None if the observations are sure to be rows of numbers already."""
    if is_trusted and _is_flat(space) and space.dtype in (np.float32, np.float64):
        return None
    count = flatdim(space)
    is_box = isinstance(space, Box)

    def as_row(observation: Any) -> Any:
        row = np.asarray(observation if is_box else flatten(space, observation), float).ravel()
        if len(row) != count:
            raise EvoboardError(
                f"observation_space has {count} numbers, and an observation has {len(row)}; make them agree"
            )
        return row

    return as_row


class ActionMaker(NamedTuple):
    """Once an episode or a `RunningImage` has filled `numbers`, `make` gives the action."""

    numbers: NDArray[Any]
    make: Callable[[], Any]


def action_maker(space: Space[Any], actuators: Sequence[Actuator]) -> ActionMaker:
    if isinstance(space, Discrete):
        choice = np.zeros(1, np.int64)
        return ActionMaker(choice, choice.item)
    if isinstance(space, Box) and _is_flat(space) and space.dtype in (np.float32, np.float64):
        ends = zip(actuators, space.low.tolist(), space.high.tolist(), strict=True)
        if all(low <= each.low and each.high <= high for each, low, high in ends):
            row = np.zeros(len(actuators), space.dtype)
            return ActionMaker(row, row.copy)
    commands = np.zeros(len(actuators))
    return ActionMaker(commands, functools.partial(_part_maker(space), commands))


def _part_maker(space: Space[Any]) -> Converter:
    """For any space, from its own commands."""
    if isinstance(space, Dict | Tuple):
        parts = _parts(space)
        starts = itertools.accumulate((len(_action_signals(each)) for each in parts), initial=0)
        makers = [
            (_part_maker(each), slice(*ends))
            for each, ends in zip(parts, itertools.pairwise(starts), strict=True)
        ]
        join: Converter = (
            tuple if isinstance(space, Tuple) else lambda made: dict(zip(space, made, strict=True))
        )
        return lambda commands: join([make(commands[own]) for make, own in makers])
    box = _as_box(space)
    low, high = box.low.ravel(), box.high.ravel()
    is_whole = not np.issubdtype(box.dtype or float, np.floating)

    def made(commands: Any) -> Any:
        values = np.minimum(np.maximum(np.rint(commands) if is_whole else commands, low), high)
        return int(values[0]) if isinstance(space, Discrete) else values.astype(box.dtype).reshape(box.shape)

    return made
