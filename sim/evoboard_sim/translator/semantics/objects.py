"""Attributes, methods and the making of objects."""

import dataclasses
import functools
import inspect
import types
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import NeverCompiled, Raised, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import (
    Array,
    Fields,
    Method,
    Ref,
    Transient,
    Unchanged,
    class_of,
    is_constant,
    unwrapped,
)
from evoboard_sim.translator.llvm.memory import ONLY_THE_STATE_CHANGES, Place
from evoboard_sim.translator.numbers import Value, only, typed, types_of
from evoboard_sim.translator.semantics import arrays, heap, sequences, storing
from evoboard_sim.translator.state.inspection import has_attributes_only
from evoboard_sim.translator.state.layout import is_mutable

MISSING: Any = object()
AS_OF_AN_ARRAY = ("item", "copy", "clip", "astype", "round")
"""The methods that NumPy's numbers share with its arrays."""
BUILT_IN_METHODS = (types.MethodDescriptorType, types.WrapperDescriptorType)


@dataclass
class Inherited(Transient):
    """What `super()` gives."""

    after: type
    owner: Any


def member_of(classes: Sequence[type], name: str) -> Any:
    return next((vars(each)[name] for each in classes if name in vars(each)), MISSING)


def own_method(thing: Any, name: str) -> Any:
    """A special method that a user's class defines, bound; or None."""
    cls = class_of(thing)
    if not isinstance(thing, Ref | tuple) and not is_constant(thing):
        return None
    member = member_of(cls.__mro__, name)
    is_own = isinstance(member, types.FunctionType) and (has_attributes_only(cls) or issubclass(cls, tuple))
    return Method(member, thing) if is_own else None


def is_generated(function: Any) -> bool:
    """Whether `dataclass` wrote it, so that it has no source."""
    return bool(function.__code__.co_filename == "<string>")


def attribute(context: Context, owner: Any, name: str) -> Any:
    return context.each_option(owner, lambda each: _attribute(context, each, name))


def _attribute(context: Context, owner: Any, name: str) -> Any:
    if isinstance(owner, Inherited):
        return context.each_option(owner.owner, lambda each: _inherited(context, owner.after, each, name))
    if isinstance(owner, np.number) and name in AS_OF_AN_ARRAY:
        return Method(getattr(np.ndarray, name), owner)
    if isinstance(owner, Value):
        return _of_number(owner, name)
    if isinstance(owner, Array):
        return _of_array(context, owner, name)
    if is_constant(owner):
        return _of_constant(context, owner, name)
    cls = class_of(owner)
    if not isinstance(owner, Ref | tuple) or cls is Sequence:
        raise Unsupported(
            f".{name} is not compiled here; if a field is sometimes an array, always make it one"
        )
    if name in getattr(cls, "_fields", ()):
        return sequences.item(context, owner, cls._fields.index(name))  # type: ignore[attr-defined]
    if issubclass(cls, deque) and name == "maxlen":
        return None if cls is deque else sequences.length(context, owner)
    member = member_of(cls.__mro__, name)
    if (
        isinstance(member, property)
        or not isinstance(owner, Ref)
        or issubclass(cls, list | tuple | deque | dict)
    ):
        return _bound(context, member, owner, name)
    _require_plain_access(cls, "__getattribute__")

    def of(_: Ref, contents: Any) -> Any:
        if name in heap.keys_in(contents):
            return heap.read(context, contents.part(name)) if isinstance(contents, Place) else contents[name]
        return _bound(context, member, owner, name)

    return heap.with_contents(context, owner, of)


def _inherited(context: Context, after: type, owner: Any, name: str) -> Any:
    classes = (owner if isinstance(owner, type) else class_of(owner)).__mro__
    return _bound(context, member_of(classes[as_python(classes.index, after) + 1 :], name), owner, name)


def _require_plain_access(cls: type, hook: str) -> None:
    if isinstance(member_of(cls.__mro__, hook), types.FunctionType):
        raise Unsupported(f"{cls.__name__} defines {hook}, which is not compiled")


def _bound(context: Context, member: Any, owner: Any, name: str) -> Any:
    cls = owner if isinstance(owner, type) else class_of(owner)
    if name == "__class__":
        return cls
    if member is MISSING or isinstance(member, types.MemberDescriptorType):
        _require_plain_access(cls, "__getattr__")
        raise heap.no_such("field", name)
    if isinstance(member, property):
        return context.call(member.fget, owner)
    if isinstance(member, (types.FunctionType, *BUILT_IN_METHODS)):
        return Method(member, owner)
    if isinstance(member, staticmethod | classmethod):
        return member.__get__(None, cls)
    if isinstance(member, functools.cached_property) or hasattr(member, "__get__"):
        raise Unsupported(f"{name} is not a plain method or property, so it is not compiled")
    context.note_constant(cls, name, member)
    return member


def _of_constant(context: Context, owner: Any, name: str) -> Any:
    member = member_of(type(owner).__mro__, name)
    if isinstance(member, BUILT_IN_METHODS) and not isinstance(owner, type | types.ModuleType):
        return Method(member, owner)
    if isinstance(member, property) and has_attributes_only(type(owner)):
        _note_all(context, owner)
    value = as_python(getattr, owner, name)
    if is_mutable(type(owner)) and not isinstance(member, property):
        context.note_constant(owner, name, value)
    return value


def _note_all(context: Context, owner: Any) -> None:
    """A property of a constant runs as plain Python, where nothing sees which attributes it reads."""
    for name, value in getattr(owner, "__dict__", {}).items():
        context.note_constant(owner, name, value)


def _of_number(number: Value, name: str) -> Any:
    if name == "value" and all(issubclass(each, Enum) for each in types_of(number)):
        return typed(number, only(int))
    if name == "bit_count" and number.kind is not float:
        return Method(int.bit_count, number)
    if name in AS_OF_AN_ARRAY and all(hasattr(each, name) for each in types_of(number)):
        return Method(getattr(np.ndarray, name), number)
    raise Unsupported(f"numbers have no attribute {name!r} here")


def _of_array(context: Context, array: Array, name: str) -> Any:
    if name in ("shape", "size", "ndim"):
        return getattr(array.positions, name)
    if name == "T":
        return arrays.rearranged(context, array, np.transpose)
    if name == "dtype" and len(array.types) == 1:
        context.findings.relies_on_types = True
        return np.dtype(next(iter(array.types)))
    member = as_python(getattr, np.ndarray, name)
    if not isinstance(member, BUILT_IN_METHODS):
        raise Unsupported(f"an array's {name} is not compiled")
    return Method(member, array)


def set_attribute(context: Context, owner: Any, name: str, value: Any) -> None:
    def set_on(each: Any) -> None:
        cls = class_of(each)
        if each is None or isinstance(each, Value) or not is_mutable(cls):
            raise Raised(f"AttributeError: {name!r} cannot be set on this")
        if not isinstance(each, Ref) or issubclass(cls, list | dict):
            raise Unsupported(ONLY_THE_STATE_CHANGES)
        _require_plain_access(cls, "__setattr__")
        member = member_of(cls.__mro__, name)
        if not isinstance(member, property):
            set_field(context, each, name, value)
        elif member.fset:
            context.call(member.fset, each, unwrapped(value))
        else:
            raise Raised(f"AttributeError: the property {name!r} has no setter")

    context.each_option(owner, set_on)


def set_field(context: Context, ref: Ref, key: Any, value: Any) -> None:
    """Of an object or a dictionary."""

    def change(owner: Ref, contents: Any) -> None:
        if not isinstance(contents, Place):
            heap.replace_contents(context, owner, Fields(contents | {key: value}))
        elif key in heap.keys_in(contents):
            storing.store(context, contents, contents.part(key), value)
        else:
            raise Unsupported(f"there is no field {key!r}; declare it, with an annotation and a first value")

    if not isinstance(value, Unchanged):
        heap.with_contents(context, ref, change)


def construct(context: Context, cls: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    if hasattr(cls, "_fields") and issubclass(cls, tuple):
        return as_python(cls, *args, **keywords)
    if issubclass(cls, Enum) and is_constant(tuple(args)):
        return as_python(cls, *args)
    if cls is types.SimpleNamespace and not args:
        return Ref(cls, Fields(keywords))
    if not has_attributes_only(cls) or cls.__new__ is not object.__new__:
        raise NeverCompiled(
            f"{cls.__name__}() is not compiled; use numbers, lists, arrays and your own classes"
        )
    made = Ref(cls, Fields())
    context.call(Method(cls.__init__, made), *args, **keywords)
    return made


def initialise_dataclass(context: Context, function: Any, made: Ref, /, *args: Any, **keywords: Any) -> None:
    """What a generated `__init__` does."""
    cls = next(each for each in made.cls.__mro__ if vars(each).get("__init__") is function)
    given = as_python(inspect.signature(function).bind, made, *args, **keywords).arguments
    fields = dataclasses.fields(cls)
    if given.keys() - {"self", *(field.name for field in fields)}:
        raise Unsupported(f"{cls.__name__} has an InitVar, which is not compiled")
    for field in fields:
        if field.name in given or field.default is not dataclasses.MISSING:
            set_field(context, made, field.name, given.get(field.name, field.default))
        elif field.default_factory is not dataclasses.MISSING:
            set_field(context, made, field.name, context.call(field.default_factory))
    if hasattr(cls, "__post_init__"):
        context.call(attribute(context, made, "__post_init__"))
