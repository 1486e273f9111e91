"""What kernels may call. It is only noted here; Numba hears of it when a kernel must be compiled."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from evoboard_vm import fixed, interpreter

Function = TypeVar("Function", bound=Callable[..., Any])

new_parts: list[tuple[Callable[..., Any], dict[str, Any]]] = []
"""Each with its options for Numba."""
new_switches: list[tuple[Callable[..., Any], Sequence[Callable[..., Any]]]] = []


def part(function: Function, **options: Any) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    new_parts.append((function, options))
    return function


def inlined_part(function: Function) -> Function:
    """A part on a hot path: passing a record of arrays to a real call costs more than its work."""
    return part(function, forceinline=True)


def summing_part(function: Function) -> Function:
    """A part whose sums may be taken in any order, which lets them use vector instructions."""
    return part(function, fastmath={"reassoc"})


def switch(parts: Sequence[Callable[..., int]]) -> Callable[[int, tuple[Any, ...]], int]:
    """For kernels, which cannot index a list of functions."""

    def call_part(position: int, arguments: tuple[Any, ...]) -> int:
        return parts[position](*arguments)

    new_switches.append((call_part, parts))
    return call_part


# These four are for kernels alone. `intrinsics.py` has their code.


def pointer(array: Any) -> Any:
    """An array's first element as a C pointer, which indexes without checks for negative indices."""
    raise NotImplementedError


def call(function: int, first: int, second: int, third: int, lanes: int) -> int:
    """Call machine code at an address with three addresses and a lane mask; it returns a lane mask."""
    raise NotImplementedError


def take_ticket(counter: Any) -> int:
    """Add one to counter[0], atomically, and return what it held."""
    raise NotImplementedError


def highest_bit(word: int) -> int:
    raise NotImplementedError


for _module in (fixed, interpreter):
    for _member in list(vars(_module).values()):
        if getattr(_member, "__module__", None) == _module.__name__:
            (inlined_part if _member is interpreter.tick else part)(_member)
