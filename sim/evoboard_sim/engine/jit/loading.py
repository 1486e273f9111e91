"""Calls a kernel's machine code, from the cache. Numba takes half a second to load the same."""

import ctypes
import pickle
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from evoboard_sim.engine.jit.kinds import Kind, classes_in, kind_of
from evoboard_sim.engine.sources import source_digest
from evoboard_sim.engine.waiting import announce_compilation, loading_a_kernel
from evoboard_sim.translator.llvm.codegen import MachineCode

Entry = ctypes.PYFUNCTYPE(*[ctypes.py_object] * 4)
"""What `entry.py` defines."""


class Variant(NamedTuple):
    """A kernel for one kind of arguments."""

    entry: Callable[..., Any]
    classes: tuple[type, ...]
    machine_code: MachineCode


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # The sources are read now, since by the first call they may no longer be the code that is loaded.
        self._name = f"{function.__module__} {function.__qualname__} {source_digest(function.__module__)}"
        self._variants: list[Variant] = []

    def __call__(self, *arguments: Any) -> Any:
        for entry, classes, _ in self._variants:
            if (result := entry(arguments, classes, _raise)) is not classes:
                return result
        with loading_a_kernel():
            variant = self._load(arguments)
            self._variants.append(variant)
        result = variant.entry(arguments, variant.classes, _raise)
        assert result is not variant.classes, "a kernel takes the arguments that it was made for"
        return result

    def _load(self, arguments: tuple[Any, ...]) -> Variant:
        kind = kind_of(arguments)
        recipe = f"{self._name} {kind} {sys.version}"
        machine_code = MachineCode(recipe, lambda: self._assembly(kind), calls_out=True)
        return Variant(Entry(machine_code.address("entry")), tuple(classes_in(arguments)), machine_code)

    def _assembly(self, kind: Kind) -> str:
        announce_compilation()
        from evoboard_sim.engine.jit.compiling import assembly_of

        return assembly_of(self._function, kind)


def _raise(pickled: bytes) -> NoReturn:
    """Numba keeps what a kernel raises as a pickle among its constants."""
    cls, arguments, _ = pickle.loads(pickled)
    raise cls(*arguments or ())
