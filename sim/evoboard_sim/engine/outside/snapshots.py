"""The numbers in a state of plain Python, and a series of them as the records that a recording has."""

import collections
import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evoboard_sim.translator.numbers import is_number

LONGEST_LIST = 512
"""A longer one is most likely a log, which would take ever longer to copy."""
MAX_DEPTH = 6


def snapshot(thing: Any, depth: int = 0) -> Any:
    """A copy made of numbers, arrays, lists and dictionaries. None stands for anything else."""
    if is_number(thing):
        return thing
    if isinstance(thing, np.ndarray):
        return thing.copy() if thing.dtype.kind in "biuf" else None
    if depth == MAX_DEPTH:
        return None
    if isinstance(thing, list | tuple | collections.deque) and not hasattr(thing, "_fields"):
        return [snapshot(each, depth + 1) for each in thing] if len(thing) <= LONGEST_LIST else None
    if isinstance(thing, dict):
        return {str(key): snapshot(each, depth + 1) for key, each in thing.items()}
    if dataclasses.is_dataclass(thing):
        names: Any = [field.name for field in dataclasses.fields(thing)]
    else:
        names = getattr(thing, "_fields", getattr(thing, "__dict__", ()) if depth == 0 else ())
    return {name: snapshot(getattr(thing, name, None), depth + 1) for name in names} or None


def count_not_finite(copied: Any) -> int:
    if isinstance(copied, list | dict):
        return sum(map(count_not_finite, copied.values() if isinstance(copied, dict) else copied))
    if isinstance(copied, np.ndarray):
        return int((~np.isfinite(copied)).sum())
    return isinstance(copied, float | np.floating) and not math.isfinite(copied)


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
