"""A snapshot by value, so that another process can tell that it has the same problem."""

import hashlib
import linecache
import re
import types
from collections import deque
from typing import Any

import numpy as np

from evoboard_sim.engine.snapshot import UNCHANGING_BY_MODULE, Snapshot, is_leaf

PLAIN = (str, float, int, bool, type(None))
ADDRESS = re.compile(" at 0x[0-9a-fA-F]+")
CODE_FIELDS = (
    *("co_code", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_flags", "co_exceptiontable"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount"),
    *("co_qualname", "co_filename", "co_firstlineno", "co_linetable"),
)


def fingerprint(snapshot: Snapshot) -> str:
    """Equal for two snapshots only if the things at each place are alike, and shared alike."""
    first_places: dict[int, int] = {}
    facts: list[Any] = [snapshot.contents]
    for place, thing in enumerate(snapshot.things):
        if type(thing) in PLAIN:
            facts.append(thing)
        else:
            first = place if is_leaf(thing) else first_places.setdefault(id(thing), place)
            facts.append((first,) if first < place else (_name(type(thing)), _own_value(thing)))
    # The translator reads a function's source, which may have been edited since it was loaded.
    functions = [each for each in snapshot.things if isinstance(each, types.FunctionType)]
    files = {each.__code__.co_filename: each.__globals__ for each in functions}
    facts += ["".join(linecache.getlines(*each)) for each in files.items()]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _own_value(thing: Any) -> Any:
    """What tells it from others of its class, besides the parts that the snapshot lists."""
    if isinstance(thing, np.generic):
        return thing.tobytes()
    for plain in (int, float, complex, str, bytes):
        if isinstance(thing, plain):
            return plain.__repr__(thing)
    if isinstance(thing, types.CodeType):
        return _code_facts(thing)
    if isinstance(thing, type):
        return _name(thing), _spelling(vars(thing).get("__annotations__"))
    if isinstance(thing, deque):
        return thing.maxlen
    is_described = type(thing).__module__ in UNCHANGING_BY_MODULE or isinstance(thing, types.GenericAlias)
    if is_leaf(thing) or is_described or isinstance(thing, types.UnionType):
        return _spelling(thing)
    return _name(thing) if callable(thing) or isinstance(thing, types.ModuleType) else None


def _code_facts(code: types.CodeType) -> Any:
    constants = [
        _code_facts(each) if isinstance(each, types.CodeType) else _constant(each) for each in code.co_consts
    ]
    return [getattr(code, name) for name in CODE_FIELDS], constants


def _constant(value: Any) -> Any:
    """A set's order differs from one process to the next."""
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)


def _name(thing: Any) -> tuple[Any, ...]:
    return tuple(getattr(thing, name, None) for name in ("__module__", "__qualname__", "__name__"))


def _spelling(thing: Any) -> str:
    return ADDRESS.sub("", repr(thing))
