"""The wait for a kernel: it is explained to the user, and left out of a search's time."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

_one_at_a_time = threading.Lock()
_waits: list[float] = []
_listeners: list[Callable[[], None]] = []


@contextlib.contextmanager
def loading_a_kernel() -> Iterator[None]:
    with _one_at_a_time:
        started = time.monotonic()
        yield
        _waits.append(time.monotonic() - started)


def stopwatch() -> Callable[[], float]:
    """Gives a function that reads the seconds since now, less those spent compiling or loading kernels."""
    started = time.monotonic() - sum(_waits)
    return lambda: time.monotonic() - sum(_waits) - started


@contextlib.contextmanager
def before_each_compilation(listener: Callable[[], None]) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def announce_compilation() -> None:
    for listener in _listeners:
        listener()
