"""Ends a worker whose simulator has stopped making steps."""

import contextlib
import faulthandler
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO

BEAT_SECONDS = 0.2
PATIENCE_AT_FIRST = 6
"""A simulator may load or compile things until its first steps are done."""


class Watchdog:
    """The fault handler's timer needs no GIL, so it also ends a hang in C, and it says at which line."""

    def __init__(self, last_words: IO[bytes], progress: Callable[[], tuple[int, int]]) -> None:
        """`progress` gives the episodes that are finished, and the steps of the one under way."""
        self._last_words = last_words
        self._progress = progress
        self._seconds: float | None = None
        self._is_waiting = False
        self._is_wound = False
        self._lock = threading.Lock()
        faulthandler.enable(last_words)
        threading.Thread(target=self._beat, daemon=True).start()

    def watch(self, seconds: float | None) -> None:
        with self._lock:
            is_unchanged = self._is_wound and seconds == self._seconds
            self._seconds = seconds
            self._is_waiting = False
            if not is_unchanged:
                self._wind_up()

    def wait(self) -> None:
        """Until the next `watch`. Winding the timer starts a thread, so only a long wait stops it."""
        self._is_waiting = True

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        seconds = self._seconds
        self.watch(None)
        yield
        self.watch(seconds)

    def _wind_up(self) -> None:
        self._is_wound = self._seconds is not None and not self._is_waiting
        if self._seconds is None or not self._is_wound:
            faulthandler.cancel_dump_traceback_later()
        else:
            patience = PATIENCE_AT_FIRST if self._progress() < (0, 2) else 1
            seconds = min(patience * self._seconds + 2 * BEAT_SECONDS, threading.TIMEOUT_MAX / 2)
            faulthandler.dump_traceback_later(seconds, file=self._last_words, exit=True)

    def _beat(self) -> None:
        before = None
        while True:
            time.sleep(BEAT_SECONDS)
            if (now := (self._progress(), self._is_waiting)) != before:
                before = now
                with self._lock:
                    self._wind_up()
