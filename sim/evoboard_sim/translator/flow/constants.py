"""Remembers the parameters and globals that were compiled in, so that a later change cannot pass unseen."""

import types
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.translator.state.inspection import are_equal

CONTAINERS = (list, deque, dict, np.ndarray)


class Use(NamedTuple):
    name: str
    position: str
    owner: Any
    """An object, or the dictionary of a module's globals."""
    value: Any
    contents: Any

    def fetch(self) -> Any:
        return self.owner.get(self.name) if type(self.owner) is dict else getattr(self.owner, self.name, None)


def _contents(thing: Any) -> Any:
    if type(thing) is list:
        return list(map(_contents, thing))
    if type(thing) is dict:
        return {key: _contents(item) for key, item in thing.items()}
    return thing.copy() if isinstance(thing, np.ndarray | deque) else thing


class Constants:
    def __init__(self) -> None:
        self._uses: dict[tuple[int, str], Use] = {}

    @property
    def uses(self) -> Iterable[Use]:
        return self._uses.values()

    def note(self, owner: Any, name: str, value: Any, position: str) -> None:
        if (id(owner), name) in self._uses or callable(value) or isinstance(value, types.ModuleType):
            return
        self._uses[id(owner), name] = Use(name, position, owner, value, _contents(value))

    def changed(self, looks_inside: bool) -> Use | None:
        """One that is no longer what it was. Looking inside lists and arrays is slower."""
        for use in self.uses:
            now = use.fetch()
            may_differ = now is not use.value or (looks_inside and isinstance(now, CONTAINERS))
            if may_differ and not are_equal(now, use.contents):
                return use
        return None
