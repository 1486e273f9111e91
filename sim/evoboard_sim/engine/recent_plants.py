"""Gives a call from Python the plant that an earlier call made of the same object, if it is unchanged."""

from collections import deque
from typing import Any, NamedTuple

from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.snapshot import Snapshot, snapshot_of
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem

MOST_PLANTS = 8


class _Translation(NamedTuple):
    plant: Plant
    snapshot: Snapshot


_recent: deque[_Translation] = deque(maxlen=MOST_PLANTS)


def compiled_plant(problem: Problem[Any], interface: Interface) -> Plant:
    for plant, before in list(_recent)[::-1]:
        if plant.problem is problem and plant.interface == interface:
            now = snapshot_of(problem)
            if now and now.is_same(before) and _holds_its_states(plant):
                return plant
            break
    plant = Plant(problem, interface, uses_cache=True)
    if snapshot := snapshot_of(problem):
        _recent.append(_Translation(plant, snapshot))
    return plant


def _holds_its_states(plant: Plant) -> bool:
    """`start` is ordinary Python, so it may read a file that has changed."""
    try:
        plant.cases(0, 1)
    except EvoboardError:
        return False
    return True
