"""The `math` module, and the few functions by which `maths.py` reaches the machine's own instructions."""

import functools
import math
from collections.abc import Callable
from typing import Any

from evoboard_sim.interface import multiply_add
from evoboard_sim.translator import maths
from evoboard_sim.translator.faults import Severity, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import is_constant
from evoboard_sim.translator.llvm.emitter import INT_IN_LOW_BITS, Emitter
from evoboard_sim.translator.numbers import Value, kind_of, only, typed
from evoboard_sim.translator.semantics import arithmetic, iteration

INSTRUCTIONS = ("sqrt", "fabs", "copysign")
IN_PYTHON = (
    "sin cos tan asin acos atan atan2 exp log log2 log10 sinh cosh tanh "
    "expm1 exp2 log1p cbrt asinh acosh atanh "
    "hypot fmod remainder radians degrees isnan isinf isfinite"
)
OVERFLOWING = ("exp", "expm1", "exp2", "sinh", "cosh")
OUTSIDE_THE_DOMAIN: dict[str, Callable[..., bool]] = {
    "sqrt": lambda x: x < 0,
    "asin": lambda x: abs(x) > 1,
    "acos": lambda x: abs(x) > 1,
    "log": lambda x, base=2.0: (x <= 0) | (base <= 0) | (base == 1),
    "log1p": lambda x: x <= -1,
    "acosh": lambda x: x < 1,
    "atanh": lambda x: abs(x) >= 1,
    "log2": lambda x: x <= 0,
    "log10": lambda x: x <= 0,
    "fmod": lambda x, y: y == 0,
    "remainder": lambda x, y: y == 0,
}


def unchecked(name: str, context: Context, *numbers: Any) -> Any:
    """A function of `math` that gives NaN or infinity in place of an error, as NumPy's do."""
    kind_of(*numbers)
    floats = [
        typed(context.emit.convert(each, float), only(float)) if isinstance(each, Value) else float(each)
        for each in numbers
    ]
    if name in INSTRUCTIONS:
        return context.emit.intrinsic(name, *floats)
    return context.call(getattr(maths, name), *floats)


def _checked(name: str, context: Context, *numbers: Any) -> Any:
    function = getattr(math, name)
    if is_constant(numbers):
        return as_python(function, *numbers)
    as_python(function, *[1.5 if name == "acosh" else 0.5] * len(numbers))  # For the count of arguments.
    if name in OUTSIDE_THE_DOMAIN and not context.is_trusted:
        is_outside = context.call(OUTSIDE_THE_DOMAIN[name], *numbers)
        context.fault(is_outside, f"ValueError: math domain error in {name}()", Severity.ARITHMETIC)
    result = unchecked(name, context, *numbers)
    if name in OVERFLOWING and not context.is_trusted:
        arithmetic.check_overflow(context, result, *numbers)
    return result


def _pow(context: Context, x: Any, y: Any) -> Any:
    if is_constant((x, y)):
        return as_python(math.pow, x, y)
    return typed(context.emit.convert(arithmetic.float_power(context, x, y, True), float), only(float))


def _dist(context: Context, p: Any, q: Any) -> Any:
    points = (iteration.items(context, each) for each in (p, q))
    pairs = as_python(list, zip(*points, strict=True))
    return context.call(math.hypot, *(context.emit.apply("-", a, b) for a, b in pairs))


def _refuse(context: Context, cause: str) -> None:
    raise Unsupported(cause)


def _instruction(function: Callable[..., Any], emitted: Callable[..., Any]) -> Callable[..., Any]:
    def call(context: Context, *numbers: Any) -> Any:
        return as_python(function, *numbers) if is_constant(numbers) else emitted(context.emit, *numbers)

    return call


_OWN_INSTRUCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    multiply_add: lambda emit, *numbers: emit.intrinsic("fma", *numbers),
    maths.nearest_whole: lambda emit, x: emit.intrinsic("rint", x),
    maths.whole_below: lambda emit, x: emit.intrinsic("floor", x),
    maths.usually_zero: Emitter.usually_zero,
    maths.in_every_lane: Emitter.in_every_lane,
    maths.low_bits: lambda emit, whole: emit.reinterpret(emit.apply("+", whole, INT_IN_LOW_BITS), int),
    maths.two_to_the: lambda emit, n: emit.reinterpret(emit.apply("<<", emit.apply("+", n, 1023), 52), float),
    maths.binary_exponent: lambda emit, x: emit.apply(
        "-", emit.apply(">>", emit.reinterpret(x, int), 52), 1023
    ),
}

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{
        getattr(math, name): functools.partial(_checked, name) for name in (*INSTRUCTIONS, *IN_PYTHON.split())
    },
    **{function: _instruction(function, emitted) for function, emitted in _OWN_INSTRUCTIONS.items()},
    math.pow: _pow,
    math.dist: _dist,
    math.isclose: lambda context, a, b, **tolerances: context.call(maths.isclose, a, b, **tolerances),
    maths.not_compiled: _refuse,
    maths.limit: lambda context, is_beyond, cause: context.fault(is_beyond, cause, Severity.LIMIT),
    maths.fail_if: lambda context, has_failed, cause: context.fault(has_failed, cause, Severity.ARITHMETIC),
}
