"""Calls a kernel's machine code, which is cached on disk."""

import ctypes
import functools
import pickle
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, cast

from evoboard_sim.engine.jit.kinds import classes_in, kind_of
from evoboard_sim.engine.jit.parts import Function
from evoboard_sim.engine.sources import source_digest
from evoboard_sim.engine.waiting import announce_compilation, loading_a_kernel
from evoboard_sim.translator.llvm.codegen import MachineCode

ONE_ARGUMENT = 0x8
"""CPython's METH_O."""


class MethodDefinition(ctypes.Structure):
    """CPython's PyMethodDef. A built-in function is called several times as fast as one of `ctypes`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_built_in = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


class Variant(NamedTuple):
    """A kernel for one kind of arguments."""

    entry: Callable[[tuple[Any, ...]], Any]
    given: tuple[Any, ...]
    """What the entry is bound to, and returns for arguments of another kind."""


_never_freed: list[tuple[MachineCode, MethodDefinition]] = []


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, with numbers, arrays and tuples of them. It releases the GIL."""
    # The sources are read now, since by the first call they may no longer be the code that is loaded.
    digest = source_digest(function.__module__)
    variants: list[Variant] = []

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        for entry, given in variants:
            if (result := entry(arguments)) is not given:
                return result
        with loading_a_kernel():
            variants.append(variant := _load(function, digest, arguments))
        result = variant.entry(arguments)
        assert result is not variant.given, "a kernel takes the arguments that it was made for"
        return result

    return cast(Function, call)


def _load(function: Callable[..., Any], digest: str, arguments: tuple[Any, ...]) -> Variant:
    kind = kind_of(arguments)

    def assembly() -> str:
        announce_compilation()
        from evoboard_sim.engine.jit.compiling import assembly_of

        return assembly_of(function, kind)

    recipe = f"{function.__module__} {function.__qualname__} {digest} {kind} {sys.version}"
    machine_code = MachineCode(recipe, assembly, calls_out=True)
    definition = MethodDefinition(function.__name__.encode(), machine_code.address("entry"), ONE_ARGUMENT)
    _never_freed.append((machine_code, definition))
    given = (_raise, *classes_in(arguments))
    return Variant(_built_in(ctypes.addressof(definition), given, None), given)


def _raise(pickled: bytes) -> NoReturn:
    """Numba keeps what a kernel raises as a pickle among its constants."""
    cls, arguments, _ = pickle.loads(pickled)
    raise cls(*arguments or ())
