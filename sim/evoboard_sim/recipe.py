"""Makes a problem again with other parameters, so that all that it works out from them follows."""

import copy
import dataclasses
import functools
import inspect
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from evoboard_sim.errors import EvoboardError
from evoboard_sim.problem import Problem
from evoboard_sim.translator.numbers import is_number
from evoboard_sim.translator.state.inspection import are_equal, members_of

Made = TypeVar("Made", bound=Problem[Any])


def parameter(problem: Problem[Any], name: str) -> Any:
    """As the constructor takes it, which `__post_init__` may have changed, as from degrees to radians."""
    value = getattr(problem, name)
    given = problem.made_with.get(name, getattr(type(problem), name, value))
    return Recipe(problem).given(name) if isinstance(value, float) and not are_equal(value, given) else value


class Recipe(Generic[Made]):
    """What a problem was made with, and what was set on it afterwards."""

    def __init__(self, problem: Made) -> None:
        cls: Any = type(problem)
        self._problem = problem
        self._arguments = dict(problem.made_with)
        self._cached = members_of(cls, functools.cached_property)
        self._parameters = {field.name: field for field in dataclasses.fields(cls) if field.init}
        self._as_read = self._held()
        as_made = vars(cls(**self._arguments))
        self._attributes: dict[str, Any] = {}
        for name, value in self._as_read.items():
            if name != "made_with" and not are_equal(value, as_made.get(name, self)):
                (self._arguments if name in self._parameters else self._attributes)[name] = value

    def _held(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self._problem).items() if name not in self._cached}

    @property
    def is_stale(self) -> bool:
        """Whether something has been set on the problem since."""
        return not are_equal(self._held(), self._as_read)

    def given(self, name: str) -> Any:
        """A parameter as the constructor takes it."""
        value = self._arguments.get(name, self._parameters[name].default)
        return value if is_number(value) else getattr(self._problem, name)

    def is_worked_out(self, name: str) -> bool:
        """Whether a parameter was left as None, for `__post_init__` to fill in."""
        return self._arguments.get(name, self._parameters[name].default) is None

    def make(self, **changes: Any) -> Made:
        if not changes:
            same = copy.copy(self._problem)
            for name in self._cached:
                vars(same).pop(name, None)
            return same
        cls = type(self._problem)
        if "__dataclass_fields__" not in vars(next(each for each in cls.__mro__ if "__init__" in vars(each))):
            _require_keywords(cls, changes)
        problem = cls(**self._arguments | changes)
        vars(problem).update(self._attributes)
        return problem


def _require_keywords(cls: type, changes: Mapping[str, Any]) -> None:
    try:
        inspect.signature(cls.__init__).bind_partial(**changes)  # type: ignore[misc]
    except TypeError as error:
        raise EvoboardError(
            f"{cls.__name__} must be made anew with other {', '.join(changes)}; "
            "replace its __init__ by fields and a __post_init__"
        ) from error
