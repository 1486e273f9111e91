"""The numbers in an array. In hand, they are a NumPy array of objects, each a `Value` or a constant."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoboard_sim.translator.faults import Raised, Unsupported, as_python
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.things import (
    MAX_ITEMS,
    Array,
    Ref,
    class_of,
    is_constant,
    require_few,
    usable,
)
from evoboard_sim.translator.llvm.memory import Place
from evoboard_sim.translator.numbers import Types, Value, is_number, only, types_of
from evoboard_sim.translator.semantics import heap
from evoboard_sim.translator.semantics.arithmetic import as_types
from evoboard_sim.translator.state.layout import SEQUENCES

Elements = NDArray[np.object_]


def in_hand(numbers: Iterable[Any], shape: tuple[int, ...]) -> Elements:
    return np.fromiter(numbers, object).reshape(shape)


def require_numbers(array: NDArray[Any]) -> None:
    if type(array) is not np.ndarray or array.dtype.kind not in "biuf":
        raise Unsupported("only plain NumPy arrays of real numbers are compiled")


def numbers_at(context: Context, array: Array, positions: Sequence[int]) -> tuple[Any, ...]:
    places = [context.emit.apply("+", array.shift, each) for each in positions]

    def from_contents(_: Ref, contents: Any) -> tuple[Any, ...]:
        if isinstance(contents, Place):
            return tuple(contents.element(each).load() for each in places)
        return tuple(heap.pick(context, contents, each) for each in places)

    def from_buffer(buffer: Any) -> Any:
        if isinstance(buffer, Ref):
            return heap.with_contents(context, buffer, from_contents)
        if isinstance(array.shift, Value):
            return from_contents(buffer, context.table(buffer))
        return tuple(buffer.flat[each] for each in places)

    found: tuple[Any, ...] = context.each_option(array.buffer, from_buffer)
    return found


def elements_of(context: Context, thing: Any) -> tuple[Elements, Types]:
    """What `np.array(thing)` would hold, and the dtypes that it may have."""
    if isinstance(thing, Array):
        require_few(thing.positions.size)
        numbers = numbers_at(context, thing, thing.positions.ravel().tolist())
        return in_hand(numbers, thing.positions.shape), thing.types
    if isinstance(thing, np.ndarray):
        require_numbers(thing)
        require_few(thing.size)
        return in_hand(thing.flat, thing.shape), only(thing.dtype.type)
    nested = _nested(context, thing)
    shape = as_python(np.shape, _zeros_like(nested))
    numbers = tuple(_flattened(nested))
    context.findings.relies_on_types |= not is_constant(numbers)
    types = common_types(*map(types_of, numbers)) if numbers else only(np.float64)
    return in_hand((as_types(context, each, types) for each in numbers), shape), types


def _nested(context: Context, thing: Any) -> Any:
    def as_tuples(each: Any) -> Any:
        if is_number(each):
            return each
        if class_of(each) is np.ndarray:
            return _tuples(elements_of(context, each)[0].tolist())
        if not issubclass(class_of(each), SEQUENCES) or isinstance(each, str):
            raise Raised("TypeError: an array is made of numbers, or of lists, tuples or arrays of them")
        return heap.with_parts(context, each, of_items) if isinstance(each, Ref) else of_items(each)

    def of_items(items: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(_nested(context, each) for each in items)

    return context.each_option(thing, as_tuples)


def _tuples(nested: Any) -> Any:
    return tuple(map(_tuples, nested)) if isinstance(nested, list) else nested


def _zeros_like(nested: Any) -> Any:
    if not isinstance(nested, tuple) and not is_number(usable(nested)):
        raise Unsupported("an array's shape cannot depend on the state")
    return list(map(_zeros_like, nested)) if isinstance(nested, tuple) else 0


def _flattened(nested: Any) -> Iterable[Any]:
    return itertools.chain(*map(_flattened, nested)) if isinstance(nested, tuple) else [nested]


def common_types(*all_types: Types) -> Types:
    """The dtypes that an array of such numbers may have."""
    return functools.reduce(_promoted, all_types, only(np.bool_))


@functools.cache
def _promoted(a: Types, b: Types) -> Types:
    plain = [each if each in (bool, float) or issubclass(each, np.generic) else int for each in b]
    return frozenset(np.promote_types(x, y).type for x in a for y in plain)


def new_array(context: Context, elements: Elements, types: Types | None = None) -> Any:
    """A local array; or, as in NumPy, a number if there are no dimensions."""
    require_few(elements.size)
    if types is None:
        found = frozenset[type]().union(*map(types_of, elements.flat))
        types = common_types(found) if found else only(np.float64)
    numbers = tuple(
        each if types_of(each) == types else as_types(context, each, types) for each in elements.flat
    )
    if not elements.ndim:
        return numbers[0]
    return Array(Ref(np.ndarray, numbers), np.arange(elements.size).reshape(elements.shape), types)


def made_now(context: Context, result: Any) -> Any:
    """What NumPy worked out from constants. A new array may be changed later, so it becomes a local one."""
    if isinstance(result, np.ndarray) and result.size <= MAX_ITEMS:
        return new_array(context, *elements_of(context, result))
    return result


def constant_if_known(context: Context, thing: Any) -> Any:
    """A local array as a real one, if none of its numbers depends on the state."""
    if isinstance(thing, Array):
        elements, types = elements_of(context, thing)
        if is_constant(tuple(elements.flat)) and len(types) == 1:
            return elements.astype(next(iter(types)))
    return thing


def elementwise(context: Context, function: Callable[..., Any], *operands: Any) -> Any:
    """`function` on single numbers, with broadcasting. A lone Python number adapts to an array's dtype."""
    arrays = [in_hand([each], ()) if is_number(each) else elements_of(context, each)[0] for each in operands]
    shape = as_python(np.broadcast_shapes, *(each.shape for each in arrays))
    require_few(int(np.prod(shape)))
    columns = [np.broadcast_to(each, shape).flat for each in arrays]
    return new_array(context, in_hand(itertools.starmap(function, zip(*columns, strict=True)), shape))
