"""NumPy's functions and methods. To offer another, add its name to the table for its kind."""

import bisect
import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from evoboard_sim.translator import maths
from evoboard_sim.translator.faults import Raised, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import Array, class_of, is_constant
from evoboard_sim.translator.library import linear_algebra, math_library, numerics
from evoboard_sim.translator.library.terms import through_numpy
from evoboard_sim.translator.numbers import Types, is_number, kind_of, kind_of_types, only, types_of
from evoboard_sim.translator.semantics import arithmetic, arrays, iteration, sequences, subscripts
from evoboard_sim.translator.semantics.elements import (
    common_types,
    elements_of,
    elementwise,
    in_hand,
    made_now,
    new_array,
)

Compiler = Callable[..., Any]

AS_IN_MATH = {
    **{name: name for name in ("sin", "cos", "tan", "exp", "log", "log2", "log10", "sinh", "cosh", "tanh")},
    **{name: name for name in ("sqrt", "fabs", "copysign", "hypot", "radians", "degrees")},
    **{name: name for name in ("isnan", "isinf", "isfinite")},
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    **{name: name for name in ("expm1", "exp2", "log1p", "cbrt")},
    "deg2rad": "radians",
    "rad2deg": "degrees",
}
AS_OPERATORS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "mod": "%",
    "power": "**",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}
ROUNDINGS = ("floor", "ceil", "trunc", "rint")
OF_SUMS_AND_PRODUCTS = (
    "sum prod mean cumsum cumprod diff trace dot matmul inner outer cross "
    "kron tensordot einsum convolve polyval"
)
"""NumPy's own code does these, on arrays of `Term`s. So it does those that join or repeat arrays."""
JOINING = "concatenate stack hstack vstack column_stack append tile triu tril"
REARRANGING = (
    "reshape ravel transpose squeeze flip roll diagonal atleast_1d atleast_2d "
    "expand_dims swapaxes flipud fliplr repeat delete take"
)
OF_CONSTANTS = "zeros ones eye identity arange linspace"
METHODS = "sum prod mean cumsum trace dot min max any all clip round argmin argmax var std"
IN_PYTHON = (
    "interp argmin argmax searchsorted isclose allclose array_equal var std "
    "average ptp size sinc select split block gradient trapezoid pad"
)
LINEAR_ALGEBRA = "solve inv det norm matrix_power multi_dot"


def _ufunc(function: Any, on_numbers: Compiler) -> Compiler:
    """`on_numbers(context, *numbers)` need not mind dtypes, since NumPy is asked for those."""

    def on_each(context: Context, *numbers: Any) -> Any:
        if is_constant(numbers):
            return as_python(function, *numbers)
        types = arithmetic.result_types(function, *map(types_of, numbers))
        return arithmetic.as_types(context, on_numbers(context, *numbers), types)

    def call(context: Context, *operands: Any) -> Any:
        if len(operands) != getattr(function, "nin", len(operands)):
            raise Unsupported(f"{function.__name__}() takes {function.nin} arguments here; assign its result")
        if is_constant(operands):
            return made_now(context, as_python(function, *operands))
        return elementwise(context, functools.partial(on_each, context), *operands)

    return call


def _operator(symbol: str, context: Context, a: Any, b: Any) -> Any:
    as_numpy = arithmetic.as_types(context, a, common_types(types_of(a)))
    return arithmetic.binary(context, symbol, as_numpy, b)


def _rounding(name: str, context: Context, number: Any) -> Any:
    return context.emit.intrinsic(name, number) if kind_of(number) is float else number


def _round(context: Context, a: Any, decimals: int = 0) -> Any:
    def on_number(context: Context, number: Any) -> Any:
        emit = context.emit
        if kind_of(number) is not float:
            return number
        return emit.apply(
            "/", emit.intrinsic("rint", emit.apply("*", number, 10.0**decimals)), 10.0**decimals
        )

    if not is_constant(decimals) or decimals < 0:
        raise Unsupported("round() is compiled for a constant number of digits, 0 or more")
    return _ufunc(_rounder(decimals), on_number)(context, a)


@functools.cache
def _rounder(decimals: int) -> Callable[[Any], Any]:
    return functools.partial(np.round, decimals=decimals)


def _in_python(function: Callable[..., Any]) -> Compiler:
    return lambda context, *args, **keywords: context.call(function, *args, **keywords)


def _logical(symbol: str, context: Context, *numbers: Any) -> Any:
    a, b = (*map(context.emit.truth, numbers), True)[:2]
    return context.emit.apply(symbol, a, b)


def _chosen(condition: Any, x: Any, y: Any) -> Any:
    return np.where(condition, x, y)[()]


def _clip(context: Context, a: Any, a_min: Any = None, a_max: Any = None, **ends: Any) -> Any:
    if ends.keys() - {"min", "max"}:
        raise Unsupported("clip() takes only its two ends here; assign its result")
    a = arrays.converted(context, a)
    for function, end in ((np.maximum, ends.get("min", a_min)), (np.minimum, ends.get("max", a_max))):
        a = a if end is None else context.call(function, a, end)
    return a


def _reduction(function: Any, identity: Any = None) -> Compiler:
    def call(context: Context, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        elements = elements_of(context, a)[0]
        combine = np.frompyfunc(functools.partial(context.call, function), 2, 1)
        start = {} if identity is None else {"initial": identity}
        lined_up = (
            elements.reshape((1,) * (elements.ndim - 1) * keepdims + (-1,)) if axis is None else elements
        )
        result = as_python(combine.reduce, lined_up, -1 if axis is None else axis, keepdims=keepdims, **start)
        return new_array(context, result if isinstance(result, np.ndarray) else in_hand([result], ()))

    return call


def _rearranging(function: Callable[..., Any], context: Context, a: Any, *args: Any, **keywords: Any) -> Any:
    args = tuple(iteration.items(context, each) if sequences.is_sequence(each) else each for each in args)
    if not is_constant((*args, *keywords.values())):
        raise Unsupported(f"how {function.__name__}() arranges an array cannot depend on the state")
    array = a if class_of(a) is np.ndarray else context.call(np.array, a)
    if is_number(array):
        array = context.call(np.array, (array,))
    return arrays.rearranged(context, array, lambda each: function(each, *args, **keywords))


def _of_constants(function: Callable[..., Any], context: Context, *args: Any, **keywords: Any) -> Any:
    args = tuple(iteration.items(context, each) if sequences.is_sequence(each) else each for each in args)
    if not is_constant((*args, *keywords.values())):
        raise Unsupported(f"what {function.__name__}() is given cannot depend on the state")
    return made_now(context, as_python(function, *args, **keywords))


def _array(context: Context, object: Any, dtype: Any = None, *, copy: bool = True, ndmin: int = 0) -> Any:
    if copy is not True:
        raise Unsupported("array() is compiled only where it copies; use np.asarray()")
    array = arrays.converted(context, object, dtype)
    shape = _shape(context, array) if ndmin else ()
    return context.call(np.reshape, array, (1,) * (ndmin - len(shape)) + shape) if ndmin else array


def _asarray(context: Context, a: Any, dtype: Any = None) -> Any:
    if class_of(a) is np.ndarray:
        types = arrays.as_view(a).types
        if dtype is None or types == only(np.dtype(dtype).type):
            return a
        if np.dtype(dtype).type in types:
            raise Unsupported("this array's dtype is not always the same; use np.array()")
    return arrays.converted(context, a, dtype)


def _full(context: Context, shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    filling = arrays.converted(context, fill_value, dtype)
    return elementwise(context, lambda _, number: number, context.call(np.zeros, shape), filling)


def _full_like(context: Context, a: Any, fill_value: Any, dtype: Any = None) -> Any:
    array = arrays.converted(context, a, dtype)
    if not isinstance(array, Array):
        raise Unsupported("this needs an array, not a number")
    arrays.assign(context, array, fill_value)
    return array


def _diag(context: Context, v: Any) -> Any:
    if class_of(v) is np.ndarray and len(arrays.shape_of(v)) == 2:
        return arrays.rearranged(context, v, np.diagonal)
    elements, types = elements_of(context, v)
    return new_array(context, as_python(np.diag, elements), types)


def _shape(context: Context, a: Any) -> tuple[int, ...]:
    return arrays.shape_of(a) if class_of(a) is np.ndarray else elements_of(context, a)[0].shape


def _as_python_numbers(context: Context, elements: Any, types: Types) -> Any:
    if isinstance(elements, list):
        return sequences.new_list([_as_python_numbers(context, each, types) for each in elements])
    return arithmetic.as_types(context, elements, frozenset(kind_of_types(only(each)) for each in types))


def _tolist(context: Context, array: Any) -> Any:
    elements, types = elements_of(context, array)
    return _as_python_numbers(context, elements.tolist(), types)


def _item(context: Context, array: Any, *index: Any) -> Any:
    if index:
        where = index[0] if len(index) == 1 else index
        lined_up = array if isinstance(where, tuple) else context.call(np.ravel, array)
        array = subscripts.item(context, lined_up, where)
    elements, types = elements_of(context, array)
    if elements.size != 1:
        raise Raised("ValueError: item() needs an array of one number")
    return _as_python_numbers(context, elements.flat[0], types)


def _each(names: str, compiler: Compiler, home: Any = np) -> dict[Any, Compiler]:
    return {getattr(home, name): functools.partial(compiler, getattr(home, name)) for name in names.split()}


_ON_NUMBERS: dict[Any, Compiler] = {
    **{getattr(np, name): functools.partial(math_library.unchecked, own) for name, own in AS_IN_MATH.items()},
    **{getattr(np, name): functools.partial(_operator, symbol) for name, symbol in AS_OPERATORS.items()},
    **{getattr(np, name): functools.partial(_rounding, name) for name in ROUNDINGS},
    np.abs: lambda context, x: arithmetic.unary(context, abs, x),
    np.negative: lambda context, x: arithmetic.unary(context, operator.neg, x),
    np.square: lambda context, x: _operator("*", context, x, x),
    np.sign: _in_python(maths.sign),
    np.minimum: _in_python(maths.minimum),
    np.maximum: _in_python(maths.maximum),
    np.logical_and: functools.partial(_logical, "&"),
    np.logical_or: functools.partial(_logical, "|"),
    np.logical_xor: functools.partial(_logical, "^"),
    np.fmin: _in_python(maths.fmin),
    np.fmax: _in_python(maths.fmax),
    np.heaviside: _in_python(maths.heaviside),
    np.logical_not: functools.partial(_logical, "^"),
}

FUNCTIONS: dict[Any, Compiler] = {
    **{function: _ufunc(function, on_numbers) for function, on_numbers in _ON_NUMBERS.items()},
    **_each(f"{OF_SUMS_AND_PRODUCTS} {JOINING}", through_numpy),
    **_each(REARRANGING, _rearranging),
    **_each("reshape ravel transpose squeeze diagonal flatten", _rearranging, np.ndarray),
    **_each(OF_CONSTANTS, _of_constants),
    **{cls: functools.partial(arrays.converted, dtype=cls) for cls in (np.float64, np.float32, np.int64)},
    **{getattr(np, name): _in_python(getattr(numerics, name)) for name in IN_PYTHON.split()},
    **{
        getattr(np.linalg, name): _in_python(getattr(linear_algebra, name)) for name in LINEAR_ALGEBRA.split()
    },
    np.where: _ufunc(
        _chosen, lambda context, test, x, y: context.emit.select(context.emit.truth(test), x, y)
    ),
    bisect.bisect_left: _in_python(numerics.count_below),
    bisect.bisect_right: _in_python(numerics.count_up_to),
    np.clip: _clip,
    np.round: _round,
    np.min: _reduction(np.minimum),
    np.max: _reduction(np.maximum),
    np.any: _reduction(np.logical_or, np.False_),
    np.all: _reduction(np.logical_and, np.True_),
    np.array: _array,
    np.asarray: _asarray,
    np.copy: lambda context, a: arrays.converted(context, a),
    np.full: _full,
    np.full_like: _full_like,
    np.zeros_like: lambda context, a, dtype=None: _full_like(context, a, 0, dtype),
    np.ones_like: lambda context, a, dtype=None: _full_like(context, a, 1, dtype),
    np.empty: functools.partial(_of_constants, np.zeros),
    np.empty_like: lambda context, a, dtype=None: _full_like(context, a, 0, dtype),
    np.isscalar: lambda context, element: is_number(element) or isinstance(element, str),
    np.diag: _diag,
    np.shape: _shape,
    np.ndim: lambda context, a: len(_shape(context, a)),
    np.ndarray.copy: lambda context, a: arrays.converted(context, a),
    np.ndarray.astype: arrays.converted,
    np.ndarray.fill: lambda context, a, value: arrays.set_item(context, a, ..., value),
    np.ndarray.tolist: _tolist,
    np.ndarray.item: _item,
}
FUNCTIONS |= {getattr(np.ndarray, name): FUNCTIONS[getattr(np, name)] for name in METHODS.split()}
FUNCTIONS |= {np.amin: FUNCTIONS[np.min], np.amax: FUNCTIONS[np.max], np.around: _round}
