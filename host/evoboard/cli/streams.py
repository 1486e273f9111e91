"""Keeps standard output for a command's answer. Whatever the user's code prints goes to standard error."""

import atexit
import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any, TextIO

from evoboard_sim.errors import EvoboardWarning

STDOUT, STDERR = 1, 2
_answers: list[TextIO] = []
shown_warnings: list[str] = []
"""Those of this command, which --json repeats."""


@contextlib.contextmanager
def plain_warnings() -> Iterator[None]:
    """Ours are one line each, and no filter hides them."""
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any, **keywords: Any) -> None:
        if category is not EvoboardWarning:
            usual(message, category, *where, **keywords)
        elif str(message) not in shown_warnings:
            shown_warnings.append(str(message))
            print(f"warning: {message}", file=sys.stderr, flush=True)

    shown_warnings.clear()
    with warnings.catch_warnings(action="always", category=EvoboardWarning):
        warnings.showwarning = show
        yield


def answer(text: str) -> None:
    print(text, file=_answers[-1] if _answers else None, flush=True)


@contextlib.contextmanager
def diverted() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stream = sys.stdout
        if sys.__stdout__ and stream is sys.__stdout__:
            # C libraries and child processes write to the descriptor, C as late as at exit.
            # Redirected on Windows, the encoding may lack a unit such as Ω.
            stream = stack.enter_context(
                os.fdopen(os.dup(STDOUT), "w", encoding=stream.encoding, errors="backslashreplace")
            )
            _divert_descriptor()
            stack.callback(atexit.register, _divert_descriptor)
            stack.callback(os.dup2, stream.fileno(), STDOUT)
            stack.callback(sys.stdout.flush)
        _answers.append(stream)
        stack.callback(_answers.pop)
        with contextlib.redirect_stdout(sys.stderr):
            yield


def _divert_descriptor() -> None:
    sys.stdout.flush()
    os.dup2(STDERR, STDOUT)
