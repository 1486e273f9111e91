"""`deque`, `itertools`, `functools.reduce` and `operator`."""

import functools
import itertools
from collections import deque
from collections.abc import Callable
from typing import Any

from evoboard_sim.translator.faults import Raised, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import is_constant, require_few
from evoboard_sim.translator.numbers import OPERATORS
from evoboard_sim.translator.semantics import iteration, objects, operators, sequences
from evoboard_sim.translator.state.layout import FullDeque


def _edit_deque(name: str, context: Context, queue: Any, *args: Any) -> Any:
    """A real deque does it, to the items in hand."""
    if name == "rotate" and not is_constant(args):
        raise Unsupported("how far a deque rotates cannot depend on the state")
    is_full = getattr(queue, "cls", None) is FullDeque

    def change(items: list[Any]) -> Any:
        real = deque(items, len(items) if is_full else None)
        result = getattr(real, name)(*args)
        if is_full and len(real) < len(items):
            raise Unsupported("a deque with a maxlen must stay full; read its end, and let append() drop it")
        items[:] = real
        return result

    return sequences.edit(context, queue, change)


def _arranged(
    function: Callable[..., Any], context: Context, *args: Any, **keywords: Any
) -> iteration.Series:
    """These take all their items at once, and only move them about."""
    count = len(args) if function is itertools.product else 1
    if not is_constant((*args[count:], *keywords.values())):
        raise Unsupported(f"how {function.__name__}() arranges its items cannot depend on the state")
    lists = [iteration.items(context, each) for each in args[:count]]
    items = tuple(as_python(function, *lists, *args[count:], **keywords))
    require_few(len(items))
    series = iteration.series_of(context, items)
    series.is_reusable = False
    return series


def _reduce(context: Context, function: Any, things: Any, initial: Any = objects.MISSING) -> Any:
    def fold(items: tuple[Any, ...]) -> Any:
        items = items if initial is objects.MISSING else (initial, *items)
        if not items:
            raise Raised("TypeError: reduce() is given no items")
        return functools.reduce(functools.partial(context.call, function), items)

    return iteration.with_collected(context, things, fold)


def _operator(symbol: str, context: Context, a: Any, b: Any) -> Any:
    return operators.binary(context, symbol, a, b)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{
        getattr(deque, name): functools.partial(_edit_deque, name)
        for name in ("append", "appendleft", "pop", "popleft", "rotate", "reverse")
    },
    **{
        function: functools.partial(_arranged, function)
        for function in (itertools.product, itertools.combinations, itertools.permutations)
    },
    **{function: functools.partial(_operator, symbol) for symbol, function in OPERATORS.items()},
    functools.reduce: _reduce,
}
