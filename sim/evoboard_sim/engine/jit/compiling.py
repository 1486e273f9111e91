"""Has Numba turn a kernel into LLVM that needs nothing of Numba's when it runs."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core.registry import cpu_target
from numba.extending import intrinsic, register_jitable

from evoboard_sim.engine.jit import intrinsics, parts
from evoboard_sim.engine.jit.entry import entry_module, numba_type
from evoboard_sim.engine.jit.kinds import Kind

# Kernels work in arrays that Python allocated, so they need no reference counts.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
NUMBAS_OWN = ("numba_", "NRT_")


def assembly_of(function: Callable[..., Any], arguments: Kind) -> str:
    _register_new_parts()
    signature = tuple(numba_type(arguments))
    compiled = numba.njit([signature], **OPTIONS)(function).overloads[signature]
    module = llvm.parse_assembly(str(entry_module(compiled, arguments)))
    module.link_in(llvm.parse_assembly(compiled.library.get_llvm_str()))
    for each in (*module.functions, *module.global_variables):
        if each.is_declaration and each.name.startswith(NUMBAS_OWN):
            raise TypeError(f"{function.__name__} needs {each.name}, which only a process with Numba has")
        if not each.is_declaration and each.name != "entry":
            each.linkage = "internal"
    return str(module)


def _register_new_parts() -> None:
    while parts.new_parts:
        function, options = parts.new_parts.pop()
        register_jitable(**OPTIONS, **options)(function)
    while parts.new_switches:
        stand_in, choices = parts.new_switches.pop()
        _implement(stand_in, intrinsics.switch(choices))


def _implement(stand_in: Callable[..., Any], definition: Callable[..., Any]) -> None:
    typing = cpu_target.typing_context
    built = intrinsic(definition)
    typing.refresh()
    typing.insert_global(stand_in, typing.resolve_value_type(built))


_implement(parts.pointer, intrinsics.pointer)
_implement(parts.call, intrinsics.call)
_implement(parts.take_ticket, intrinsics.take_ticket)
_implement(parts.highest_bit, intrinsics.highest_bit)
