"""Looks into ordinary Python objects: what they hold, and whether two hold the same."""

import functools
import sys
import types
from collections import deque
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from evoboard_sim.translator.numbers import is_number

LIBRARIES = sys.stdlib_module_names - {"__main__"} | {"numpy", "scipy"}
OWN_NAMES = {"SimpleNamespace"}
"""Of the libraries' classes, those that only hold what a user gives them."""


TEMPLATE = "<function>"
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _by_class(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`functools.cache`, whose own annotations refuse a class as an argument."""
    return cast(Callable[Arguments, Result], functools.cache(function))


class Template:
    """A function apart from its closure. Two are equal if they differ only in that."""

    def __init__(self, function: types.FunctionType) -> None:
        self.function = function

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Template) or self.function.__code__ is not other.function.__code__:
            return False
        a, b = self.function, other.function
        return are_equal((a.__defaults__, a.__kwdefaults__), (b.__defaults__, b.__kwdefaults__))


def is_from_a_library(thing: Any) -> bool:
    """Whether a function or class is Python's, NumPy's or SciPy's. A user's file may share such a name."""
    package = (getattr(thing, "__module__", None) or "").partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or sys.base_prefix
    is_installed = package in ("numpy", "scipy") or file.startswith(sys.base_prefix)
    # A class that `type()` makes takes the name of whichever module called that.
    is_borrowed = package in ("abc", "types") and not hasattr(sys.modules[package], thing.__name__)
    return package in LIBRARIES and is_installed and not is_borrowed and thing.__name__ not in OWN_NAMES


def is_single_number(thing: object) -> bool:
    """An array of no dimensions, such as `np.where` gives, counts as one."""
    return is_number(thing) or (isinstance(thing, np.ndarray) and not thing.ndim)


def is_symbol(thing: object) -> bool:
    """Whether it is a mere label, such as a mode's name."""
    return thing is None or (isinstance(thing, str | Enum) and not is_number(thing))


@_by_class
def members_of(cls: type, kind: type) -> tuple[str, ...]:
    """The names in a class and its bases that stand for this kind of thing."""
    members = {name: each for base in reversed(cls.__mro__) for name, each in vars(base).items()}
    return tuple(name for name, each in members.items() if isinstance(each, kind) and name != "__dict__")


@_by_class
def has_attributes_only(cls: type) -> bool:
    """Whether its objects are all in their attributes, as those of users' classes are."""
    is_built_on_other_data = issubclass(
        cls, list | tuple | deque | dict | set | np.ndarray | Enum | type | Template
    )
    return not is_built_on_other_data and not is_from_a_library(cls)


def parts_of(thing: Any) -> Mapping[Any, Any] | None:
    """Items by their place or key, attributes by their name, or a function's closure; else None."""
    cls = type(thing)
    if cls in (list, deque) or isinstance(thing, tuple) or (cls is np.ndarray and thing.ndim):
        return dict(enumerate(thing))
    if cls is dict:
        return dict(thing)
    if cls is types.FunctionType:
        cells = (cell.cell_contents for cell in thing.__closure__ or ())
        closure = dict(zip(thing.__code__.co_freevars, cells, strict=True))
        return {TEMPLATE: Template(thing)} | closure
    if cls is types.MethodType:
        return {"__func__": thing.__func__, "__self__": thing.__self__}
    if is_number(thing) or not has_attributes_only(cls):
        return None
    slots = (name for name in members_of(cls, types.MemberDescriptorType) if hasattr(thing, name))
    return {name: getattr(thing, name) for name in slots} | dict(getattr(thing, "__dict__", {}))


def are_equal(a: Any, b: Any, compared: set[tuple[int, int]] | None = None) -> bool:
    """Whether two things hold the same, all the way down."""
    if a is b:
        return True
    if is_number(a) and is_number(b):
        return bool(a == b or (a != a and b != b))
    if type(a) is not type(b):
        return False
    if isinstance(a, np.ndarray) and a.dtype != object:
        return np.array_equal(a, b, equal_nan=a.dtype.kind == "f")
    ours, theirs = parts_of(a), parts_of(b)
    if ours is None or theirs is None:
        return (a == b) is True
    compared = set() if compared is None else compared
    if (id(a), id(b)) in compared:
        return True
    # Only objects can refer back to their holders, and only they are sure to outlive this comparison.
    if has_attributes_only(type(a)):
        compared.add((id(a), id(b)))
    return ours.keys() == theirs.keys() and all(are_equal(ours[key], theirs[key], compared) for key in ours)
