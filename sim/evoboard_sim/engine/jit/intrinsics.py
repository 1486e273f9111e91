"""The code of what `parts.py` declares and Python cannot express, as Numba's intrinsics."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils


def switch(parts: Sequence[Callable[..., Any]]) -> Callable[..., Any]:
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

    return declare


def pointer(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), generate


def call(_: Any, function: Any, first: Any, second: Any, third: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, address = ir.IntType(64), ir.IntType(8).as_pointer()
        callee = builder.inttoptr(args[0], ir.FunctionType(word, [address] * 3 + [word]).as_pointer())
        return builder.call(callee, [*(builder.inttoptr(arg, address) for arg in args[1:4]), args[4]])

    return types.int64(*[types.int64] * 5), generate


def take_ticket(_: Any, counter: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", data, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), generate


def highest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(ir.IntType(64)(63), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), generate
