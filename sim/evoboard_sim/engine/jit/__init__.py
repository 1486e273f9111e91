"""Kernels: functions that Numba compiles once, and that later processes load without importing it."""

from typing import cast

from evoboard_sim.engine.jit.loading import Kernel
from evoboard_sim.engine.jit.parts import (
    Function,
    call,
    highest_bit,
    inlined_part,
    part,
    pointer,
    summing_part,
    switch,
    take_ticket,
)

__all__ = [
    "call",
    "highest_bit",
    "inlined_part",
    "kernel",
    "part",
    "pointer",
    "summing_part",
    "switch",
    "take_ticket",
]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, with numbers, arrays and tuples of them. It releases the GIL."""
    return cast(Function, Kernel(function))
