"""Copies a state as plain Python. What its layout holds constant is shared, not copied."""

import copy
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from evoboard_sim.translator.state.inspection import has_attributes_only, parts_of
from evoboard_sim.translator.state.layout import Container, Layout, Scalar, keys_of, part_of


def copy_of(thing: Any, layout: Layout, change: Callable[[Any], Any] = lambda number: number) -> Any:
    """`change` is applied to each float."""
    copies: dict[int, Any] = {}

    def copied(old: Any, layout: Layout) -> Any:
        if id(old) in copies:
            return copies[id(old)]
        if isinstance(layout, Scalar):
            return change(old) if isinstance(old, float | np.floating) else copy.copy(old)
        if not isinstance(layout, Container) or (callable(old) and not has_attributes_only(type(old))):
            return old
        new = copies[id(old)] = copy.copy(old)
        if isinstance(old, np.ndarray):
            if old.dtype.kind == "f":
                new.flat = [change(each) for each in old.flat]
            return new
        parts = parts_of(old) or {}
        fresh = {key: copied(parts[key], part_of(layout, key)[1]) for key in keys_of(layout) if key in parts}
        if isinstance(old, tuple):
            new = copies[id(old)] = tuple.__new__(type(old), fresh.values())
        else:
            for key, part in fresh.items():
                (
                    new.__setitem__
                    if isinstance(old, list | deque | dict)
                    else object.__setattr__.__get__(new)
                )(key, part)
        return new

    return copied(thing, layout)
