"""Makes an index safe to use."""

from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Raised, Severity
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.llvm.emitter import INT64
from evoboard_sim.translator.numbers import Value, is_number, is_within, kind_of, types_of


def checked_index(context: Context, index: Any, length: int) -> Any:
    """An index from 0 that is in range. A bad one is reported where Python would raise IndexError."""
    if not is_number(index) or kind_of(index) is float or np.bool_ in types_of(index):
        raise Raised("TypeError: an index must be an int; convert it with int()")
    cause = f"IndexError: index out of range for {length} items"
    if not length or not (isinstance(index, Value) or -length <= index < length):
        raise Raised(cause, Severity.MISTAKE)
    if not isinstance(index, Value):
        return int(index) % length
    emit, builder = context.emit, context.emit.builder
    index = emit.convert(index, int)
    if is_within(index.bounds, (0, length - 1)):
        return index

    def wrapped() -> Any:
        from_start = emit.select(emit.apply("<", index, 0), emit.apply("+", index, length), index)
        outside = emit.any(emit.apply("<", from_start, 0), emit.apply(">=", from_start, length))
        context.fault(outside, cause, Severity.MISTAKE)
        return emit.llvm(emit.select(outside, 0, from_start), int)

    if emit.width > 1:
        return Value(int, wrapped(), bounds=(0, length - 1))
    usual = builder.block
    with emit.rarely(Value(bool, builder.icmp_unsigned(">=", index.llvm, INT64(length)))):
        mended, rare = wrapped(), builder.block
    safe = builder.phi(INT64)
    safe.add_incoming(index.llvm, usual)
    safe.add_incoming(mended, rare)
    return Value(int, safe, bounds=(0, length - 1))
