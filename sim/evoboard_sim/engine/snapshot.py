"""All that can be reached from a problem, so that a later call can tell that none of it has changed.

The translator runs no function that is not pure, but for the properties and special methods of constants.
Whatever has those of its own, or cannot be looked into, has no snapshot.
"""

import dataclasses
import functools
import hashlib
import operator
import sys
import types
from collections import deque
from collections.abc import Iterator
from enum import Enum
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.translator.state.inspection import is_from_a_library, members_of

MOST_THINGS = 200_000
UNCHANGING = (
    *(type(None), int, float, complex, str, bytes, range, np.number, np.bool_, PurePath),
    *(types.CodeType, types.MemberDescriptorType, np.ufunc, type(np.sum)),
    *(types.WrapperDescriptorType, types.MethodDescriptorType),
)
UNCHANGING_BY_MODULE = ("typing", "_abc", "_collections", "dataclasses")
"""Their objects only describe a class."""
TRANSLATED_SPECIAL_METHODS = ("__init__", "__post_init__", "__call__")
PARTS: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    types.BuiltinFunctionType: ("__self__",),
    types.GenericAlias: (),
    types.UnionType: (),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset"),
    functools.cached_property: ("func",),
    functools.partial: ("func", "args", "keywords"),
    functools._lru_cache_wrapper: ("__wrapped__",),
    dataclasses.Field: ("default", "default_factory"),
}
MISSING = dataclasses.MISSING


class Opaque(Exception):
    pass


class Snapshot(NamedTuple):
    things: list[Any]
    """Holding them keeps their identities from going to others."""
    contents: list[Any]
    """What identity does not show: how many parts each has, and the numbers in arrays."""

    def is_same(self, other: "Snapshot") -> bool:
        return self.contents == other.contents and all(map(operator.is_, self.things, other.things))


def snapshot_of(root: Any) -> Snapshot | None:
    things, contents, met = [root], list[Any](), set[int]()
    try:
        for thing in things:
            if id(thing) in met or is_leaf(thing):
                continue
            met.add(id(thing))
            if type(thing) is np.ndarray and not thing.dtype.hasobject:
                contents.append((thing.shape, thing.dtype, hashlib.sha256(thing.tobytes()).digest()))
            else:
                things += _parts(thing)
            contents.append(len(things))
            if len(things) > MOST_THINGS:
                return None
    except (Opaque, ValueError):  # The second is that of a closure's empty cell.
        return None
    return Snapshot(things, contents)


def is_leaf(thing: Any) -> bool:
    return isinstance(thing, UNCHANGING) and not hasattr(thing, "__dict__")


def _parts(thing: Any) -> Iterator[Any]:
    cls = type(thing)
    if cls in PARTS:
        yield from (getattr(thing, name) for name in PARTS[cls])
    elif cls in (set, frozenset) and all(type(each) in (str, type) for each in thing):
        yield from sorted(thing, key=repr)  # Their own order differs from one process to the next.
    elif cls in (list, tuple, deque, set, frozenset):
        yield from thing
    elif cls in (dict, types.MappingProxyType):
        yield from (*thing, *thing.values())
    elif cls is types.FunctionType:
        yield from _of_function(thing)
    elif cls is types.ModuleType:
        members = {} if _is_installed(thing) else vars(thing)
        if "__getattr__" in members:
            raise Opaque
        yield from (each for item in members.items() if not item[0].startswith("__") for each in item)
    elif isinstance(thing, type):
        yield from _of_class(thing)
    elif cls is np.ufunc and not thing.__name__.isidentifier():
        raise Opaque  # `np.frompyfunc` hides the function that it wraps.
    elif not is_from_a_library(cls):
        yield from _of_object(thing)
    elif not isinstance(thing, UNCHANGING) and cls.__module__ not in UNCHANGING_BY_MODULE:
        raise Opaque


def _of_object(thing: Any) -> Iterator[Any]:
    cls = type(thing)
    yield cls
    for base in filter(is_from_a_library, cls.__mro__):
        if base in (tuple, dict):
            yield from _parts(base(thing))
        elif base not in (object, int, float, str) and base.__module__ not in (
            "abc",
            "typing",
            Enum.__module__,
        ):
            raise Opaque
    yield from (getattr(thing, name, MISSING) for name in members_of(cls, types.MemberDescriptorType))
    yield from _parts(getattr(thing, "__dict__", {}))


def _of_class(cls: type) -> Iterator[Any]:
    if is_from_a_library(cls) or cls is types.SimpleNamespace:
        return
    yield from (type(cls), *cls.__bases__)
    for name, member in vars(cls).items():
        if not _is_ours(cls.__module__) and _may_run_unseen(name, member):
            raise Opaque
        if name not in ("__dict__", "__weakref__", "__annotations__", "__slotnames__"):
            yield from (name, member)


def _may_run_unseen(name: str, member: Any) -> bool:
    if not isinstance(member, types.FunctionType):
        return isinstance(member, property)
    is_generated = member.__code__.co_filename in ("<string>", dataclasses.__file__)
    is_special = name.startswith("__") and name.endswith("__") and name not in TRANSLATED_SPECIAL_METHODS
    return is_special and not is_generated and not is_from_a_library(member)


def _of_function(function: types.FunctionType) -> Iterator[Any]:
    is_a_librarys = is_from_a_library(function)
    if is_a_librarys and not function.__closure__:
        return
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    yield from _parts(vars(function))
    if is_a_librarys or _is_ours(function.__globals__.get("__name__", "")):
        return
    names = list(_names_in(function.__code__))
    for name in names:
        # Any of the names may be that of a module that the function imports.
        for found in (function.__globals__.get(name, MISSING), sys.modules.get(name)):
            yield found
            if isinstance(found, types.ModuleType):
                yield from (vars(found)[each] for each in names if each in vars(found))


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _is_ours(module: str) -> bool:
    """The built-in problems count as a user's."""
    is_problem = module.startswith("evoboard_sim.problems.")
    return module.partition(".")[0] in ("evoboard", "evoboard_sim", "evoboard_vm") and not is_problem


def _is_installed(module: types.ModuleType) -> bool:
    stand_in = types.SimpleNamespace(__module__=module.__name__, __name__="__name__")
    return _is_ours(module.__name__) or is_from_a_library(stand_in)
