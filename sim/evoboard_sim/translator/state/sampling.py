"""Works out a layout from samples of what it must hold."""

import functools
import inspect
import re
import types
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np

from evoboard_sim.translator.numbers import is_number, kind_of, kind_of_types
from evoboard_sim.translator.state.inspection import are_equal, is_symbol, members_of, parts_of
from evoboard_sim.translator.state.layout import (
    Fixed,
    Layout,
    Opaque,
    Owner,
    Record,
    Repeated,
    Scalar,
    Variant,
    class_in_a_layout,
    layouts_in,
)

PARAMETERS = "holds_parameters"
"""In a field's metadata: of what it holds, only what differs from case to case needs room."""
MAX_DEPTH = 30


@dataclass(frozen=True)
class _Site:
    """Where in the whole the samples were found."""

    name: str
    annotation: str = ""
    holds_parameters: bool = False
    offset: int = 0
    holders: tuple[tuple[Sequence[Any], Record, int], ...] = ()
    """The samples, layout and offset of each object that this one is part of."""


def layout_of(samples: Sequence[Any], name: str) -> Layout:
    return _layout(samples, _Site(name))


def _layout(samples: Sequence[Any], site: _Site) -> Layout:
    samples = [each[()] if isinstance(each, np.ndarray) and not each.ndim else each for each in samples]
    first = samples[0]
    for holders, record, offset in site.holders:
        if len(holders) == len(samples) and all(a is b for a, b in zip(holders, samples, strict=True)):
            return Owner(record, site.offset - offset)
        if any(each is first for each in holders):
            return Opaque(f"{site.name} refers to an object that holds it; pass that as an argument")
    if site.holds_parameters and all(are_equal(first, each) for each in samples):
        return Fixed(first, site.name)
    if all(is_number(each) or is_symbol(each) for each in samples):
        return _number_or_symbol(samples, site.annotation)
    if any(type(each) is not type(first) for each in samples):
        return Opaque(f"{site.name} is not of one class in every case; give it one, with fields that differ")
    if type(first) is np.ndarray and first.dtype.kind in "biuf":
        return _array(samples, site)
    if type(first) is deque:
        return _deque(samples, site)
    parts = [_parts(each, site) for each in samples]
    is_code = isinstance(first, types.FunctionType | types.MethodType)
    if parts[0] is None or len(site.holders) > MAX_DEPTH or (is_code and not site.holds_parameters):
        return _without_numbers(samples, site)
    return _container(samples, [each or {} for each in parts], site)


def _parts(sample: Any, site: _Site) -> Mapping[Any, Any] | None:
    if site.holds_parameters:
        for name in members_of(type(sample), functools.cached_property):
            getattr(sample, name)
    return parts_of(sample)


def _without_numbers(samples: Sequence[Any], site: _Site) -> Layout:
    if isinstance(samples[0], np.random.Generator):
        return Opaque(f"{site.name} is not compiled; draw random numbers from a Noise in the state")
    if all(each is samples[0] for each in samples):
        return Fixed(samples[0], site.name)
    return Opaque(
        f"{site.name} is a {type(samples[0]).__name__}, which compiled code cannot hold for each case; "
        "use numbers, lists, arrays or classes of your own"
    )


def _number_or_symbol(samples: Sequence[Any], annotation: str) -> Layout:
    found = frozenset(type(each) for each in samples if is_number(each))
    words = re.findall(r"\w+", annotation)
    for promised, narrower in ((float, (bool, int)), (int, (bool,))):
        if promised.__name__ in words and kind_of_types(found) in narrower:
            found |= {promised}
    options = [each for each in samples if is_symbol(each)]
    options += [member for each in options if isinstance(each, Enum) for member in type(each)]
    options += [None] * ("None" in words or "Optional" in words)
    return Variant(list(dict.fromkeys(options)), Scalar(found)) if options else Scalar(found)


def _array(samples: Sequence[Any], site: _Site) -> Layout:
    if any(each.shape != samples[0].shape for each in samples):
        return Opaque(f"{site.name} is not of one shape in every case; use one length")
    layout: Layout = Scalar(frozenset(each.dtype.type for each in samples))
    for length in reversed(samples[0].shape):
        layout = Repeated(np.ndarray, layout, length)
    return layout


def _deque(samples: Sequence[Any], site: _Site) -> Layout:
    cls = class_in_a_layout(samples[0])
    are_alike = all((class_in_a_layout(each), len(each)) == (cls, len(samples[0])) for each in samples)
    parts: list[Mapping[Any, Any]] = [dict(enumerate(each)) for each in samples]
    if cls and are_alike and (repeated := _repeated(cls, parts, site)):
        return repeated
    return Opaque(f"{site.name} must start full, and as long in every case: deque([0.0] * n, maxlen=n)")


def _container(samples: Sequence[Any], parts: list[Mapping[Any, Any]], site: _Site) -> Layout:
    cls = type(samples[0])
    is_indexed = issubclass(cls, list | tuple | np.ndarray | dict)
    if is_indexed and any(each.keys() != parts[0].keys() for each in parts):
        return Opaque(f"{site.name} does not have the same items in every case; use one length")
    if is_indexed and cls is not dict and (repeated := _repeated(cls, parts, site)):
        return repeated
    record = Record(cls, holds_parameters=site.holds_parameters)
    holders = (*site.holders, (samples, record, site.offset))
    for key in dict.fromkeys(key for each in parts for key in each):
        inner = replace(site, offset=site.offset + record.words, holders=holders)
        if is_indexed:
            inner = replace(inner, name=f"{site.name}[{key!r}]")
        else:
            inner = _attribute_site(cls, key, inner)
        values = [each.get(key, getattr(cls, str(key), record)) for each in parts]
        if any(each is record for each in values):
            record.add(key, Opaque(f"{inner.name} is not set in every case; give it a default"))
        else:
            record.add(key, _layout(values, _by_case_if_derived(cls, key, values[0], inner)))
    return record


def _attribute_site(cls: type, name: str, site: _Site) -> _Site:
    declared = getattr(cls, "__dataclass_fields__", {}).get(name)
    annotations = (inspect.get_annotations(base) for base in cls.__mro__)
    return replace(
        site,
        name=name,
        annotation=str(next((each[name] for each in annotations if name in each), "")),
        holds_parameters=site.holds_parameters or bool(declared and declared.metadata.get(PARAMETERS)),
    )


def _by_case_if_derived(cls: type, key: Any, value: Any, site: _Site) -> _Site:
    """A float that a dataclass works out may differ only rarely, as `max(0.0, a - b)` does."""
    is_derived = key not in getattr(cls, "__dataclass_fields__", [key])
    return replace(site, holds_parameters=False) if is_derived and isinstance(value, float) else site


def _repeated(cls: type, parts: list[Mapping[Any, Any]], site: _Site) -> Repeated | None:
    """Items that share one layout can be indexed at run time by an address."""
    items = [item for each in parts for item in each.values()]
    if not items or hasattr(cls, "_fields"):
        return None
    if all(map(is_number, items)):
        keeps_kinds_apart = cls is tuple or site.holds_parameters
        if keeps_kinds_apart and len({kind_of(each) for each in items}) > 1:
            return None
    elif site.holds_parameters:
        return None
    item = _layout(items, site)
    has_holes = any(isinstance(each, Opaque) for each in layouts_in(item))
    return None if has_holes else Repeated(cls, item, len(parts[0]))
