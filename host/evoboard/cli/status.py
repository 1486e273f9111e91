"""Live progress on standard error: one changing line in a terminal, an occasional line elsewhere."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import Self

import evoboard
from evoboard.cli.common import counted
from evoboard_sim.engine.waiting import before_each_compilation

TERMINAL_SECONDS, LOG_SECONDS = 0.1, 5.0


@contextlib.contextmanager
def announcing_compilation(notify: Callable[[str], None]) -> Iterator[None]:
    """Explain the wait, once, if a kernel is not in the cache."""
    notices = ["Compiling for this CPU. It takes up to half a minute, and is kept for next time."]

    def explain() -> None:
        if notices:
            notify(notices.pop())

    with before_each_compilation(explain):
        yield


class Status:
    """Shows on standard error what a command is doing."""

    def __init__(self, text: str) -> None:
        from rich.console import Console
        from rich.text import Text

        self._plain = Text
        self._console = Console(stderr=True)
        self._spinner = self._console.status(Text(text))
        self._stack = contextlib.ExitStack()
        self._next_update = 0.0

    def __enter__(self) -> Self:
        self._stack.enter_context(self._spinner)
        self._stack.enter_context(announcing_compilation(self.note))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def note(self, text: str) -> None:
        self._console.print(self._plain(text), soft_wrap=True)

    def busy(self, text: str) -> None:
        self._spinner.update(self._plain(text))

    def stage(self, text: str) -> None:
        (self.busy if self._console.is_interactive else self.note)(text)

    def show(self, text: str) -> None:
        """A stage that may come too often to read."""
        if time.monotonic() >= self._next_update:
            self.stage(text)
            pause = TERMINAL_SECONDS if self._console.is_interactive else LOG_SECONDS
            self._next_update = time.monotonic() + pause

    def search(self, now: "evoboard.Progress") -> None:
        best = ""
        if now.best:
            # A sum would seem to jump whenever cases are added.
            score = f"mean {now.best.raw / now.best.cases:.4g} on {now.best.cases:,} cases"
            is_mean = now.best.cases > 1 and math.isfinite(now.best.cost)
            best = f"; best: {score if is_mean else now.best}, {now.best_bytes} bytes"
        evaluations = counted(now.evaluations, "evaluation")
        self.show(f"generation {now.generations - 1:,}, {evaluations}, {now.seconds:.0f} s{best}")
