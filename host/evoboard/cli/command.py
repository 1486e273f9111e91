"""What holds while any command runs."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

from typer.core import TyperCommand

from evoboard.cli.streams import diverted, plain_warnings
from evoboard_sim.command_scope import one_command


class Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        with _ending_like_ctrl_c(), diverted(), plain_warnings(), one_command():
            return super().invoke(ctx)


@contextlib.contextmanager
def _ending_like_ctrl_c() -> Iterator[None]:
    """After `kill`, or when its terminal closes, a command still stops the machine and saves its work."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for each in signal.Signals:
                if each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) == signal.SIG_DFL:
                    signal.signal(each, signal.default_int_handler)
                    stack.callback(signal.signal, each, signal.SIG_DFL)
        yield
