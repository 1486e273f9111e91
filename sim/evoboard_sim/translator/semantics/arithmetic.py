"""Operators on single numbers, with the results and the errors that Python and NumPy give."""

import functools
import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from evoboard_sim.translator import maths
from evoboard_sim.translator.faults import Raised, Severity, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.llvm.emitter import LARGEST_ROUNDED
from evoboard_sim.translator.numbers import (
    ANY_INT,
    COMPARISONS,
    LEAST_INT,
    MOST_INT,
    OPERATORS,
    Types,
    Value,
    bounds_of,
    is_numpy,
    is_within,
    kind_of,
    kind_of_types,
    only,
    result_bounds,
    typed,
    types_of,
)

TOO_LARGE = "an int needs more than 64 bits; keep it smaller, or use a float"
MOST_FACTORS = 16
EXACT_IN_A_FLOAT = 2.0**53
UNCERTAIN_DIVISION = "division by zero, of numbers that are NumPy's only at times; test the divisor first"
UNCERTAIN_BOOLS = "these may be NumPy's truth values or Python's, which differ here; convert one with int()"


@functools.cache
def result_types(function: Callable[..., Any], *operands: Types) -> Types:
    """Found by trying the function on a number of each class."""
    found: set[type] = set()
    errors = []
    for classes in itertools.product(*operands):
        try:
            with np.errstate(all="ignore"):
                found.add(type(function(*(_one(each) for each in classes))))
        except TypeError as error:
            errors.append((classes, error))
    if not found:
        raise Raised(f"TypeError: {min(str(error) for _, error in errors)}")
    if any(np.bool_ in classes and not {float, np.float64} & set(classes) for classes, _ in errors):
        raise Unsupported(UNCERTAIN_BOOLS)
    return frozenset(found)


def _one(cls: type) -> Any:
    return cls(1) if cls in (bool, float) or issubclass(cls, np.generic) else 1


def as_types(context: Context, number: Any, types: Types) -> Any:
    """A result as these classes hold it, which may be with fewer bits."""
    if not isinstance(number, Value) and len(types) == 1:
        return as_python(typed, number, types)
    emit = context.emit
    number = emit.convert(number, kind_of_types(types))
    for cls in _narrow_classes(types):
        if issubclass(cls, np.integer):
            low, high = int(np.iinfo(cls).min), int(np.iinfo(cls).max)
            is_outside = emit.any(emit.apply("<", number, low), emit.apply(">", number, high))
            context.fault(is_outside, f"a number does not fit {cls.__name__}; use int64", Severity.LIMIT)
        elif cls is not np.float32:
            raise Unsupported(f"{cls.__name__} is not compiled; use float64")
        else:
            context.findings.has_single_precision = True
            number = emit.single_precision(number) if len(types) == 1 else number
    return typed(number, types)


@functools.cache
def _narrow_classes(types: Types) -> list[type]:
    unusual = [each for each in types if issubclass(each, np.number) and each not in (np.int64, np.float64)]
    return sorted(unusual, key=str)


def binary(context: Context, symbol: str, a: Any, b: Any, wraps: bool = False) -> Any:
    """`wraps` says that only the low bits of an int will be used, so that it may overflow."""
    if not isinstance(a, Value) and not isinstance(b, Value):
        return as_python(OPERATORS[symbol], a, b)
    emit = context.emit
    if symbol not in ("//", "%", "**") and context.is_trusted:
        return emit.apply(symbol, a, b)
    types = result_types(OPERATORS[symbol], types_of(a), types_of(b))
    if types == only(np.float32):
        a, b = (as_types(context, each, types) for each in (a, b))
    if symbol in COMPARISONS:
        _require_comparable(context, a, b)
        return as_types(context, emit.apply(symbol, a, b), types)
    if symbol == "**":
        return _power(context, a, b, types)
    if symbol in ("+", "-", "*") and all(types_of(each) & {bool, np.bool_} for each in (a, b)):
        context.findings.relies_on_types = True
        if types == only(np.bool_):
            return as_types(context, emit.apply("|" if symbol == "+" else "&", a, b), types)
        if np.bool_ in types and symbol == "+":
            raise Unsupported(UNCERTAIN_BOOLS)
    if symbol in ("/", "//", "%"):
        return as_types(context, _divide(context, symbol, a, b, types), types)
    is_plain = wraps or kind_of(a, b) is float or symbol in ("&", "|", "^")
    result = emit.apply(symbol, a, b) if is_plain else _on_ints(context, symbol, a, b)
    return as_types(context, result, types)


def _require_comparable(context: Context, a: Any, b: Any) -> None:
    """Python compares an int with a float exactly. Rounding the int matters only if both are huge."""
    whole, other = (a, b) if kind_of(b) is float else (b, a)
    is_mixed = isinstance(whole, Value) and whole.kind is int and kind_of(other) is float
    may_be_huge = isinstance(other, Value) or EXACT_IN_A_FLOAT <= abs(other) < math.inf
    if is_mixed and may_be_huge and max(map(abs, whole.bounds)) > EXACT_IN_A_FLOAT:
        _require_exact(context, whole)


def raises_errors(context: Context, types: Types) -> bool:
    """NumPy answers with infinity or NaN where Python raises."""
    return not is_numpy(types) and not context.is_trusted


def _divide(context: Context, symbol: str, a: Any, b: Any, types: Types) -> Any:
    emit, is_whole = context.emit, symbol != "/" and kind_of(a, b) is not float
    if (isinstance(b, Value) or not b) and raises_errors(context, types):
        cause = f"ZeroDivisionError: {'integer ' * is_whole}division by zero"
        severity = Severity.MISTAKE if is_whole else Severity.ARITHMETIC
        if any(issubclass(each, np.generic) for each in types):
            cause, severity = UNCERTAIN_DIVISION, Severity.LIMIT
        context.fault(emit.apply("==", b, 0), cause, severity)
    if symbol == "/":
        return emit.apply("/", a, b)
    if is_whole:
        result = emit.apply(symbol, a, b)
        return emit.select(emit.apply("==", b, 0), 0, result) if is_numpy(types) else result
    if kind_of_types(types - {float, np.float64, np.float32}) is int:
        _require_exact(context, a)
    quotient, rest = context.call(
        maths.quotient_and_remainder, emit.convert(a, float), emit.convert(b, float)
    )
    return rest if symbol == "%" else quotient


def _require_exact(context: Context, number: Any) -> None:
    is_inexact = context.emit.apply(">=", context.emit.intrinsic("fabs", number), EXACT_IN_A_FLOAT)
    context.fault(is_inexact, "an int of 2**53 or more meets a float; convert it", Severity.LIMIT)


def _on_ints(context: Context, symbol: str, a: Any, b: Any) -> Any:
    emit = context.emit
    if symbol in ("<<", ">>"):
        is_pythons = types_of(a) | types_of(b) <= {int, bool}
        severity = Severity.MISTAKE if is_pythons else Severity.LIMIT
        context.fault(emit.apply("<", b, 0), "a shift by a negative count", severity)
        is_far = emit.apply(">", b, 63)
        if symbol == "<<":
            context.fault(emit.all(is_far, emit.truth(a)), TOO_LARGE, Severity.LIMIT)
        b = emit.apply("&", emit.select(is_far, 63, b), 63)
    result = emit.apply(symbol, a, b)
    if not is_within(result_bounds(symbol, bounds_of(a), bounds_of(b)), ANY_INT):
        context.fault(_has_overflowed(context, symbol, a, b, result), TOO_LARGE, Severity.LIMIT)
    return result


def _has_overflowed(context: Context, symbol: str, a: Any, b: Any, result: Any) -> Any:
    apply = context.emit.apply
    if symbol == "<<":
        return apply("!=", apply(">>", result, b), a)
    if symbol != "-" and not isinstance(a, Value):
        a, b = b, a
    if symbol == "*" and isinstance(b, Value):
        product = apply("*", context.emit.convert(a, float), b)
        return apply(">=", context.emit.intrinsic("fabs", product), float(MOST_INT))
    if symbol == "*":
        most = MOST_INT // abs(int(b))
        return context.emit.any(apply(">", a, most), apply("<", a, -most))
    if not isinstance(b, Value):
        step = int(b) if symbol == "+" else -int(b)
        return apply(">", a, MOST_INT - step) if step > 0 else apply("<", a, LEAST_INT - step)
    signs_allow_it = apply("^", b, result) if symbol == "+" else apply("^", a, b)
    return apply("<", apply("&", apply("^", a, result), signs_allow_it), 0)


def _power(context: Context, base: Any, exponent: Any, types: Types) -> Any:
    emit = context.emit
    are_ints = kind_of(base, exponent) is not float
    if are_ints and is_numpy(types):
        context.fault(
            emit.apply("<", exponent, 0), "ValueError: a negative power of an int", Severity.MISTAKE
        )
    if are_ints and not isinstance(exponent, Value) and 0 <= exponent < 64:
        multiply = functools.partial(_on_ints, context, "*")
        return as_types(context, functools.reduce(multiply, [base] * int(exponent), 1), types)
    # A square can only overflow, and a plant that far gone fails with NumPy's numbers too.
    is_product = not isinstance(exponent, Value) and exponent >= 0 and exponent % 1 == 0
    raises = not context.is_trusted if is_product else raises_errors(context, types)
    result = float_power(context, base, exponent, raises)
    if are_ints and (is_numpy(types) or bounds_of(exponent)[0] >= 0):
        return as_types(context, to_int(context, result), types)
    if kind_of_types(types - {float, np.float64, np.float32}) is int and isinstance(exponent, Value):
        _require_exact(context, result)
    return as_types(context, result, types if is_numpy(types) else types | {float})


def float_power(context: Context, base: Any, exponent: Any, raises: bool) -> Any:
    emit = context.emit
    if raises:
        is_pole = _both(context, emit.apply("<", exponent, 0), lambda: emit.apply("==", base, 0))
        context.fault(is_pole, "ZeroDivisionError: a negative power of 0", Severity.ARITHMETIC)
        whole = emit.intrinsic("floor", exponent) if isinstance(exponent, Value) else exponent // 1
        is_complex = _both(context, emit.apply("<", whole, exponent), lambda: emit.apply("<", base, 0))
        context.fault(is_complex, "a fractional power of a negative number is not real", Severity.ARITHMETIC)
    base = emit.convert(base, float)
    if isinstance(exponent, Value) or not abs(exponent) <= MOST_FACTORS or exponent % 0.5:
        series = maths.power if kind_of(exponent) is float else maths.whole_power
        result = context.call(series, base, exponent)
    else:
        factors = [base] * int(abs(exponent)) + [emit.intrinsic("sqrt", base)] * bool(exponent % 1)
        result = functools.reduce(functools.partial(emit.apply, "*"), factors) if factors else 1.0
        result = emit.apply("/", 1.0, result) if exponent < 0 else result
    if raises and (isinstance(exponent, Value) or not 0 <= exponent <= 1):
        check_overflow(context, result, base, exponent)
    return result


def _both(context: Context, first: Any, second: Callable[[], Any]) -> Any:
    return context.emit.all(first, second()) if isinstance(first, Value) or first else False


def check_overflow(context: Context, result: Any, *arguments: Any) -> None:
    emit = context.emit
    is_infinite = emit.apply("==", emit.intrinsic("fabs", result), math.inf)
    with emit.rarely(is_infinite):
        are_finite = [emit.apply("<", emit.intrinsic("fabs", each), math.inf) for each in arguments]
        cause = "OverflowError: the result is too large"
        context.fault(emit.all(is_infinite, *are_finite), cause, Severity.ARITHMETIC)


def to_int(context: Context, number: Any, rounding: str = "trunc") -> Any:
    """`rounding` names an LLVM intrinsic."""
    emit = context.emit
    if kind_of(number) is not float:
        return typed(emit.convert(number, int), only(int))
    whole = emit.intrinsic(rounding, number)
    if not context.is_trusted:
        fits = emit.apply("<=", emit.intrinsic("fabs", whole), float(LARGEST_ROUNDED))
        context.fault(emit.negation(fits), "NaN or a float beyond 2**51 is made an int", Severity.LIMIT)
    result = emit.convert(whole, int)
    result.as_float = whole.llvm
    return result


def unary(context: Context, function: Callable[[Any], Any], number: Any) -> Any:
    """`function` is abs, or neg, pos or invert from `operator`."""
    if not isinstance(number, Value):
        return as_python(function, number)
    emit, types = context.emit, result_types(function, types_of(number))
    if types_of(number) & {bool, np.bool_}:
        context.findings.relies_on_types = True
    if function is operator.invert:
        if np.bool_ in types and len(types) > 1:
            raise Unsupported(UNCERTAIN_BOOLS)
        result = emit.negation(number) if np.bool_ in types else emit.apply("^", number, -1)
    elif function is operator.pos:
        result = number
    elif number.kind is float:
        result = emit.intrinsic("fabs", number) if function is abs else emit.apply("-", -0.0, number)
    else:
        result = _on_ints(context, "-", 0, number)
        result = emit.select(emit.apply("<", number, 0), result, number) if function is abs else result
    return as_types(context, result, types)
