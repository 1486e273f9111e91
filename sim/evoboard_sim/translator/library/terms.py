"""Lets NumPy's own code add, multiply and join arrays whose numbers are only known at run time."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from evoboard_sim.translator.faults import Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import is_constant
from evoboard_sim.translator.numbers import Types
from evoboard_sim.translator.semantics import arithmetic, iteration
from evoboard_sim.translator.semantics.elements import elements_of, in_hand, made_now, new_array

TAKING_A_LIST = (np.concatenate, np.stack, np.hstack, np.vstack, np.column_stack)
TAKING_TWO: tuple[Any, ...] = (np.dot, np.matmul, np.inner, np.outer, np.cross, np.polyval, np.append)
TAKING_TWO += (np.kron, np.tensordot, np.convolve)


class Term:
    """A number whose operators write code."""

    def __init__(self, context: Context, number: Any) -> None:
        self.context = context
        self.number = number

    def _apply(self, symbol: str, is_reflected: bool, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        a, b = self.number, _number(other)
        return Term(
            self.context, arithmetic.binary(self.context, symbol, *((b, a) if is_reflected else (a, b)))
        )

    __add__ = functools.partialmethod(_apply, "+", False)
    __sub__ = functools.partialmethod(_apply, "-", False)
    __mul__ = functools.partialmethod(_apply, "*", False)
    __truediv__ = functools.partialmethod(_apply, "/", False)
    __radd__ = functools.partialmethod(_apply, "+", True)
    __rsub__ = functools.partialmethod(_apply, "-", True)
    __rmul__ = functools.partialmethod(_apply, "*", True)

    def __eq__(self, _: object) -> bool:
        raise Unsupported("NumPy would compare these numbers here; make them floats")


def _number(term: Any) -> Any:
    return term.number if isinstance(term, Term) else term


def through_numpy(function: Callable[..., Any], context: Context, *args: Any, **keywords: Any) -> Any:
    if is_constant((*args, *keywords.values())) and "out" not in keywords:
        return made_now(context, as_python(function, *args, **keywords))
    count = 2 if function in TAKING_TWO else 1
    if function is np.einsum:
        subscripts, args = args[0], args[1:]
        if len(args) < 2:
            raise Unsupported("einsum() of one array may give a view; use sum(), trace() or a transpose")
        function, count = functools.partial(np.einsum, subscripts), len(args)
    given, options = args[:count], args[count:]
    if not is_constant((*options, *keywords.values())) or "out" in keywords:
        raise Unsupported("the options of this function must be constants; assign its result")
    operands = [
        elements_of(context, each)
        for each in (iteration.items(context, given[0]) if function in TAKING_A_LIST else given)
    ]

    def run(arrays: list[Any]) -> Any:
        return as_python(function, *([arrays] if function in TAKING_A_LIST else arrays), *options, **keywords)

    def dtype_from(choose: Callable[..., Any]) -> type:
        ones = [np.ones(elements.shape, choose(types, key=_rank)) for elements, types in operands]
        return np.asarray(run(ones)).dtype.type

    types: Types = frozenset(map(dtype_from, (min, max)))
    result = run([_terms(context, elements, types) for elements, _ in operands])
    terms = result if isinstance(result, np.ndarray) else in_hand([result], ())
    return new_array(context, in_hand(map(_number, terms.flat), terms.shape), types)


def _rank(cls: type) -> tuple[int, int]:
    return "biuf".index(np.dtype(cls).kind), np.dtype(cls).itemsize


def _terms(context: Context, elements: Any, types: Types) -> Any:
    return in_hand(
        (Term(context, arithmetic.as_types(context, each, types)) for each in elements.flat), elements.shape
    )
