"""Compiles a call of anything. Python functions are inlined; the libraries' are looked up in tables."""

import copy
import functools
import inspect
import types
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.translator import harness
from evoboard_sim.translator.faults import (
    NeverCompiled,
    NotCompiled,
    Pointless,
    Raised,
    Unsupported,
    as_python,
)
from evoboard_sim.translator.flow.context import Context
from evoboard_sim.translator.flow.source import Definition, SourceModule, definition_of
from evoboard_sim.translator.flow.things import (
    Cell,
    Fields,
    Function,
    Method,
    Ref,
    class_of,
    is_constant,
    options_of,
    usable,
)
from evoboard_sim.translator.library import (
    collections_library,
    math_library,
    numerics,
    numpy_library,
    python_library,
    scipy_library,
)
from evoboard_sim.translator.semantics import heap, objects, storing
from evoboard_sim.translator.semantics.elements import constant_if_known, made_now
from evoboard_sim.translator.state.inspection import TEMPLATE, is_from_a_library
from evoboard_sim.translator.statements import Call

MAX_CALL_DEPTH = 32
UNFORESEEN = "the translator cannot follow this"
MISSPELLINGS = ("NameError", "AttributeError: there is no")
"""Plain Python would only meet these later, perhaps deep into a search."""
LIBRARY = python_library.FUNCTIONS | math_library.FUNCTIONS | numpy_library.FUNCTIONS
LIBRARY |= collections_library.FUNCTIONS
UNDECIDED = {zip: 0, enumerate: 0, reversed: 0, map: 0, setattr: 1, list.append: 1}
UNDECIDED |= {dict.keys: 0, dict.values: 0, dict.items: 0}
"""From which argument on a function takes an `Either` as it is. An iterator could not be merged."""


class Translator(Context):
    def translate(self, function: Callable[..., Any], *args: Any) -> Any:
        """Compile a call from outside, where an error is the user's to hear of."""
        try:
            result = self.call(function, *args)
            storing.require_settled(self)
            return result
        except (Unsupported, Raised, Pointless) as error:
            cause = f"{self.position}: {error}"
            if isinstance(error, Pointless) or str(error).startswith(MISSPELLINGS):
                raise EvoboardError(cause) from error
            raise NotCompiled(cause, isinstance(error, Raised)) from error
        except RecursionError as error:
            raise NotCompiled(f"{self.position}: this nests too deeply to compile; split it up") from error
        except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise NotCompiled(f"{self.position}: {UNFORESEEN} ({error!r}); write it another way") from error

    def call(self, function: Any, /, *args: Any, **keywords: Any) -> Any:
        return self.each_option(function, lambda each: self._call(each, args, keywords))

    def _call(self, function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if isinstance(function, Method):
            return self._call(function.function, (function.owner, *args), keywords)
        if isinstance(function, types.MethodType):
            return self._call(function.__func__, (function.__self__, *args), keywords)
        if isinstance(function, functools.partial):
            return self._call(function.func, (*function.args, *args), function.keywords | keywords)
        if isinstance(function, functools._lru_cache_wrapper):
            return self._call(function.__wrapped__, args, keywords)
        if isinstance(function, Function):
            return self._inline(function, args, keywords)
        if isinstance(function, Ref) and function.cls in (types.FunctionType, types.MethodType):
            return heap.with_parts(
                self, function, lambda parts: self._call(self._by_case(parts), args, keywords)
            )
        if type(function) is np.poly1d:
            return self._call(numerics.polynomial_at, (function, *args), keywords)
        if isinstance(function, Hashable) and function in LIBRARY:
            return self._from_library(function, args, keywords)
        if function is harness.in_place:
            return self._in_place(*args)
        if function is super:
            return objects.Inherited(*args)
        if isinstance(function, type):
            return objects.construct(self, function, args, keywords)
        if method := objects.own_method(function, "__call__"):
            return self._call(method, args, keywords)
        if not isinstance(function, types.FunctionType) or is_from_a_library(function):
            if stand_in := scipy_library.stand_in_for(function):
                return self._call(stand_in, args, keywords)
            return self.each_combination(args, lambda *known: _call_now(self, function, known, keywords))
        if objects.is_generated(function) and function.__name__ == "__init__":
            return objects.initialise_dataclass(self, function, *args, **keywords)
        cells = (cell.cell_contents for cell in function.__closure__ or ())
        closure = dict(zip(function.__code__.co_freevars, cells, strict=True))
        return self._inline(self._with_source(function, closure), args, keywords)

    def _in_place(self, method: Any, state: Any, *inputs: Any) -> None:
        changes = self.changes_of_state
        for _, result in options_of(self.call(method, state, *inputs)):
            is_local = isinstance(result, Ref) and isinstance(result.value, Fields)
            if result is not None and (
                changes == self.changes_of_state or (is_local and result.cls is class_of(state))
            ):
                raise Pointless(harness.RESULT_UNUSED)

    def _by_case(self, parts: Mapping[str, Any]) -> Any:
        """A function or bound method whose closure or owner holds parameters that differ by case."""
        if "__func__" in parts:
            return Method(parts["__func__"], parts["__self__"])
        closure = {name: each for name, each in parts.items() if name.isidentifier()}
        return self._with_source(usable(parts[TEMPLATE]).function, closure)

    def _with_source(self, function: types.FunctionType, closure: Mapping[str, Any]) -> Function:
        code = function.__code__
        if code not in self.findings.sources:
            self.findings.sources[code] = definition_of(function)
        node = self.findings.sources[code]
        captured = {name: Cell(value, is_constant=True) for name, value in closure.items()}
        given = function.__defaults__ or ()
        defaults = dict(zip(code.co_varnames[code.co_argcount - len(given) :], given, strict=False))
        origin = SourceModule(code.co_filename, function.__globals__)
        return Function(node, origin, captured, defaults | (function.__kwdefaults__ or {}))

    def _inline(self, function: Function, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        if len(self.calls) > MAX_CALL_DEPTH:
            raise Unsupported("recursion is not compiled; write a loop")
        call = self.new_call(function, _bound_arguments(function, args, keywords))
        self.calls.append(call.position)
        result = call.run()
        self.calls.pop()
        if call.position.is_users:
            self.last_users_call = call.position
        return result

    def new_call(self, function: Function, arguments: Mapping[str, Any]) -> Call:
        return Call(self, function, arguments)

    def _from_library(self, function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        compiler = LIBRARY[function]
        try:
            if keywords or not self.is_trusted:
                _signature_of(compiler).bind(self, *args, **keywords)
        except TypeError as error:
            raise Unsupported(
                f"{function.__name__}() is not compiled with these arguments: {error}"
            ) from error
        open_to_options = args[: UNDECIDED.get(function)]
        kept = args[len(open_to_options) :]
        return self.each_combination(
            open_to_options, lambda *known: compiler(self, *known, *kept, **keywords)
        )


_signature_of = functools.cache(inspect.signature)


def _call_now(context: Context, function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Only functions known to be pure may run now: random() would freeze into one number."""
    is_of_math = getattr(function, "__module__", None) == "math"
    is_pure = is_of_math or getattr(function, "__objclass__", None) in (str, int, float, tuple)
    if is_pure and is_constant((*args, *keywords.values())):
        return as_python(function, *args, **keywords)
    if _is_pure_on_arrays(function, args, keywords):
        known = tuple(constant_if_known(context, each) for each in args)
        if is_constant((*known, *keywords.values())):
            return made_now(context, as_python(function, *copy.deepcopy(known), **keywords))
    if not callable(function):
        raise Raised("TypeError: this cannot be called")
    remedy = "write it as a function of your own"
    if not is_of_math:
        remedy = (
            "call `math`, NumPy's common functions (`np.interp` for a table) or your own, "
            "and draw random numbers in start() or from a Noise in the state"
        )
    name = f"{function.__name__}()" if hasattr(function, "__name__") else f"a {type(function).__name__}"
    raise NeverCompiled(f"{name} is not compiled; {remedy}")


def _is_pure_on_arrays(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    if isinstance(function, np.ufunc):
        return len(args) == function.nin and not keywords
    return str(getattr(function, "__module__", "")).startswith(("numpy.linalg", "scipy.linalg"))


@functools.lru_cache(4096)
def _signature(node: Definition, optional: frozenset[str]) -> inspect.Signature:
    parameter, arguments = inspect.Parameter, node.args
    groups = (
        (arguments.posonlyargs, parameter.POSITIONAL_ONLY),
        (arguments.args, parameter.POSITIONAL_OR_KEYWORD),
        ([arguments.vararg], parameter.VAR_POSITIONAL),
        (arguments.kwonlyargs, parameter.KEYWORD_ONLY),
        ([arguments.kwarg], parameter.VAR_KEYWORD),
    )
    return inspect.Signature(
        [
            parameter(each.arg, kind, default=None if each.arg in optional else parameter.empty)
            for group, kind in groups
            for each in group
            if each
        ]
    )


def _bound_arguments(function: Function, args: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    signature = _signature(function.node, frozenset(function.defaults))
    given = as_python(signature.bind, *args, **keywords).arguments
    arguments: dict[str, Any] = given | {
        name: value for name, value in function.defaults.items() if name not in given
    }
    if rest := function.node.args.vararg:
        arguments.setdefault(rest.arg, ())
    if named := function.node.args.kwarg:
        arguments[named.arg] = Ref(dict, Fields(given.get(named.arg, {})))
    return arguments
