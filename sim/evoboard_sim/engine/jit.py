"""Numba set-up shared by every compiled kernel."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, event
from numba.extending import intrinsic, register_jitable

from evoboard_sim.engine.sources import source_digest
from evoboard_sim.io.cache import cache_folder
from evoboard_vm import fixed, interpreter

Function = TypeVar("Function", bound=Callable[..., Any])
# Kernels work in arrays that Python allocated, so they need no reference counts.
OPTIONS = {"_nrt": False, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # Numba looks for changes in the function's own file only, so the folder's name covers the rest.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder("kernels") / source_digest(function.__module__))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


@contextlib.contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """Gives a function that reads the seconds since now, less those spent compiling or loading kernels."""
    compiling = event.TimingListener()
    started = time.monotonic()
    with event.install_listener("numba:compiler_lock", compiling):
        yield lambda: time.monotonic() - started - (compiling.duration if compiling.done else 0)


def part(function: Function) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return cast(Function, register_jitable(no_cfunc_wrapper=True, **OPTIONS)(function))


def inlined_part(function: Function) -> Function:
    """A part on a hot path: passing a record of arrays to a real call costs more than its work."""
    return cast(Function, register_jitable(no_cfunc_wrapper=True, forceinline=True, **OPTIONS)(function))


for _module in (fixed, interpreter):
    for _member in list(vars(_module).values()):
        if getattr(_member, "__module__", None) == _module.__name__:
            (inlined_part if _member is interpreter.tick else part)(_member)


def switch(parts: Sequence[Callable[..., Any]]) -> Callable[[int, tuple[Any, ...]], int]:
    """For kernels, which cannot index a list of functions: `(n, arguments)` gives `parts[n](*arguments)`."""

    def declare(typing: Any, position: Any, arguments: Any) -> Any:
        kinds = [typing.resolve_value_type(each) for each in parts]
        callees = [(kind, kind.get_call_type(typing, arguments.types, {})) for kind in kinds]

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            result = cgutils.alloca_once(builder, ir.IntType(64))
            values = cgutils.unpack_tuple(builder, args[1])
            with builder.if_then(builder.icmp_unsigned(">=", args[0], args[0].type(len(parts))), False):
                context.call_conv.return_user_exc(builder, IndexError, ("no part has this position",))
            for number, (kind, called) in enumerate(callees):
                with builder.if_then(builder.icmp_unsigned("==", args[0], args[0].type(number))):
                    value = context.get_function(kind, called)(builder, values)
                    builder.store(context.cast(builder, value, called.return_type, types.int64), result)
            return builder.load(result)

        return types.int64(types.int64, arguments), generate

    return cast(Callable[[int, tuple[Any, ...]], int], intrinsic(declare))


def _pointer(_: Any, array: Any) -> Any:
    """An array's first element as a C pointer, which indexes without checks for negative indices."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), generate


def _call(_: Any, function: Any, first: Any, second: Any, third: Any, lanes: Any) -> Any:
    """Call machine code at an address with three addresses and a lane mask; it returns a lane mask."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, address = ir.IntType(64), ir.IntType(8).as_pointer()
        callee = builder.inttoptr(args[0], ir.FunctionType(word, [address] * 3 + [word]).as_pointer())
        return builder.call(callee, [*(builder.inttoptr(arg, address) for arg in args[1:4]), args[4]])

    return types.int64(*[types.int64] * 5), generate


def _take_ticket(_: Any, counter: Any) -> Any:
    """Add one to counter[0], atomically, and return what it held."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", data, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), generate


def _highest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(ir.IntType(64)(63), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), generate


pointer: Callable[[Any], Any] = intrinsic(_pointer)
call: Callable[[int, int, int, int, int], int] = intrinsic(_call)
take_ticket: Callable[[Any], int] = intrinsic(_take_ticket)
highest_bit: Callable[[int], int] = intrinsic(_highest_bit)
