"""The ways in which a problem can reach another process, which may have none of the user's code."""

import contextlib
import dataclasses
import io
import marshal
import pickle
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle
import numpy as np

from evoboard_sim.interface import Interface
from evoboard_sim.io.user_modules import FILE_MODULE, FILE_TEXT, SOURCES, run_source, users_modules
from evoboard_sim.noise import global_generators_seeded
from evoboard_sim.problem import Problem

_registry_lock = threading.Lock()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Plain pickling turns a view into a copy, which would no longer follow what it is a view of."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # cloudpickle may drop its file's name, which errors must give.
            return marshal.loads, (marshal.dumps(thing),)
        if type(thing) is not np.ndarray or thing.base is None or not thing.flags.writeable:
            return super().reducer_override(thing)
        base = thing.base
        if isinstance(base, bytes | bytearray | memoryview):
            return super().reducer_override(thing)
        if not isinstance(base, np.ndarray) or not base.flags.forc or base.dtype.hasobject:
            raise pickle.PicklingError(f"an array shares its numbers with a {type(base).__name__}")
        return _view, (base, thing.shape, thing.dtype, thing.ctypes.data - base.ctypes.data, thing.strides)


def _view(base: Any, shape: tuple[int, ...], dtype: Any, offset: int, strides: tuple[int, ...]) -> Any:
    return np.ndarray(shape, dtype, base, offset, strides)


def pickled(thing: Any) -> bytes:
    """With the user's own classes and functions, and the globals that they use, as they are now."""
    with _registry_lock, contextlib.ExitStack() as stack, io.BytesIO() as file:
        already = cloudpickle.list_registry_pickle_by_value()
        for module in users_modules():
            if module.__name__ not in already:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(file).dump(thing)
        return file.getvalue()


@dataclasses.dataclass
class _Remade:
    """Unpickled, it is the problem, made anew from its file. So it can hold a C library's handles."""

    problem: Problem[Any]

    def __reduce__(self) -> tuple[Any, ...]:
        problem, cls = self.problem, type(self.problem)
        module = sys.modules[cls.__module__]
        text = getattr(module, SOURCES)[FILE_TEXT]
        return _remake, (text, str(module.__file__), cls.__name__, dict(problem.made_with), problem.steps)


def _remake(text: str, file: str, class_name: str, arguments: dict[str, Any], steps: int) -> Problem[Any]:
    with global_generators_seeded(0):
        problem: Problem[Any] = getattr(run_source(text, Path(file)), class_name)(**arguments)
    return problem if problem.steps == steps else problem.lasting(steps)


def ways_to_send(problem: Problem[Any], interface: Interface, causes: list[str]) -> Iterator[bytes]:
    """Pickles of the pair, the most faithful first. `causes` gains why any cannot be made."""
    is_from_a_file = type(problem).__module__.startswith(FILE_MODULE)
    for form in (problem, _Remade(problem)) if is_from_a_file else (problem,):
        try:
            yield pickled((form, interface))
        except Exception as error:
            causes.append(f"{type(error).__name__}: {error}")
