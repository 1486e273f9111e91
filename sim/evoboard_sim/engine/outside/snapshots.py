"""The numbers in a state of plain Python, and a series of them as the records that a recording has."""

import collections
import dataclasses
import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from evoboard_sim.translator.numbers import is_number

LONGEST_LIST = 512
"""A longer one is most likely a log, which would take ever longer to copy."""
MAX_DEPTH = 6
SEQUENCES = (list, tuple, collections.deque)
FLOATS = (float, np.floating)


def snapshot(thing: Any, depth: int = 0) -> Any:
    """A copy made of numbers, arrays, lists and dictionaries. None stands for anything else."""
    if is_number(thing):
        return thing
    if isinstance(thing, np.ndarray):
        return thing.copy() if thing.dtype.kind in "biuf" else None
    parts = _parts(thing, depth)
    if isinstance(parts, dict):
        return {name: snapshot(each, depth + 1) for name, each in parts.items()}
    return None if parts is None else [snapshot(each, depth + 1) for each in parts]


def _parts(thing: Any, depth: int) -> dict[str, Any] | Iterable[Any] | None:
    """By name or in order. None if it is not looked into."""
    if depth == MAX_DEPTH:
        return None
    if isinstance(thing, SEQUENCES) and not hasattr(thing, "_fields"):
        return thing if len(thing) <= LONGEST_LIST else None
    if isinstance(thing, dict):
        return {str(key): each for key, each in thing.items()}
    names = _field_names(thing.__class__)
    if names is None:
        names = getattr(thing, "_fields", getattr(thing, "__dict__", ()) if depth == 0 else ())
    return {name: getattr(thing, name, None) for name in names} or None


@functools.lru_cache(64)
def _field_names(cls: type) -> Sequence[str] | None:
    return [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else None


def count_not_finite(thing: Any, depth: int = 0) -> int:
    """Among the numbers that a snapshot would hold. An audit asks at every step, so it copies none."""
    if isinstance(thing, np.ndarray):
        return int(np.count_nonzero(~np.isfinite(thing))) if thing.dtype.kind == "f" else 0
    parts, count = _parts(thing, depth) or (), 0
    for each in parts.values() if isinstance(parts, dict) else parts:
        if isinstance(each, FLOATS):
            count += not math.isfinite(each)
        elif not isinstance(each, int):
            count += count_not_finite(each, depth + 1)
    return count


def as_records(snapshots: Sequence[Any]) -> Any:
    """An array with a row for each. What changes its shape is left out; None if that is all of it."""
    first = snapshots[0]
    if all(isinstance(each, dict) for each in snapshots):
        columns = {name: as_records([each.get(name) for each in snapshots]) for name in first}
        kept = {name: column for name, column in columns.items() if column is not None}
        records = np.zeros(
            len(snapshots), [(name, each.dtype, each.shape[1:]) for name, each in kept.items()]
        )
        for name, column in kept.items():
            records[name] = column
        return records
    if all(isinstance(each, list) and each and len(each) == len(first) for each in snapshots):
        items = as_records([item for each in snapshots for item in each])
        return None if items is None else items.reshape(len(snapshots), len(first), *items.shape[1:])
    try:
        numbers = np.array(snapshots)
    except ValueError:
        return None
    return numbers if numbers.dtype.kind in "biuf" else None
