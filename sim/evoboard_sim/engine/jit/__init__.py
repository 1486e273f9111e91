"""Kernels: functions that Numba compiles once, and that later processes load without importing it."""

from evoboard_sim.engine.jit.loading import kernel
from evoboard_sim.engine.jit.parts import (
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
