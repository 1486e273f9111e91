"""Makes a machine again with other parameters, so that all that it works out from them follows."""

import copy
import dataclasses
import functools
import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from evoboard_sim.errors import EvoboardError
from evoboard_sim.translator.numbers import is_number
from evoboard_sim.translator.state.inspection import are_equal, members_of

ARGUMENTS = "_made_with"
Made = TypeVar("Made")


def remember_arguments(machine: object, args: Sequence[Any], keywords: Mapping[str, Any]) -> None:
    """The fields would not do: `__post_init__` may change one, as from degrees to radians."""
    names = list(inspect.signature(type(machine).__init__).parameters)[1:] if args else []
    vars(machine)[ARGUMENTS] = Arguments(dict(zip(names, args, strict=False)) | dict(keywords))


class Arguments(dict[str, Any]):
    """As a class of its own, it is no part of what compiled code keeps for each case."""


class Recipe(Generic[Made]):
    """What a machine was made with, and what was set on it afterwards."""

    def __init__(self, machine: Made) -> None:
        cls: Any = type(machine)
        self._machine = machine
        self._arguments = dict(vars(machine)[ARGUMENTS])
        self._cached = members_of(cls, functools.cached_property)
        self._parameters = {field.name: field for field in dataclasses.fields(cls) if field.init}
        as_made = vars(cls(**self._arguments))
        self._attributes: dict[str, Any] = {}
        for name, value in vars(machine).items():
            if name not in (ARGUMENTS, *self._cached) and not are_equal(value, as_made.get(name, self)):
                (self._arguments if name in self._parameters else self._attributes)[name] = value

    def given(self, name: str) -> Any:
        """A parameter as the constructor takes it."""
        value = self._arguments.get(name, self._parameters[name].default)
        return value if is_number(value) else getattr(self._machine, name)

    def make(self, **changes: Any) -> Made:
        if not changes:
            same = copy.copy(self._machine)
            for name in self._cached:
                vars(same).pop(name, None)
            return same
        cls = type(self._machine)
        if "__dataclass_fields__" not in vars(next(each for each in cls.__mro__ if "__init__" in vars(each))):
            _require_keywords(cls, changes)
        machine = cls(**self._arguments | changes)
        vars(machine).update(self._attributes)
        return machine


def _require_keywords(cls: type, changes: Mapping[str, Any]) -> None:
    try:
        inspect.signature(cls.__init__).bind_partial(**changes)  # type: ignore[misc]
    except TypeError as error:
        raise EvoboardError(
            f"{cls.__name__} must be made anew with other {', '.join(changes)}; "
            "replace its __init__ by fields and a __post_init__"
        ) from error
