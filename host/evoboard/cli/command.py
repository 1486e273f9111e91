"""What holds while any command runs."""

import contextlib
import itertools
import re
import signal
import threading
from collections.abc import Iterator
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from evoboard.cli.streams import diverted, plain_warnings
from evoboard_sim.command_scope import one_command


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A formula may start with a minus. It is taken for one if the line makes no sense otherwise."""
        try:
            return super().parse_args(ctx, list(args))
        except typer.TyperException:
            formulas = self._possible_formulas(ctx, args)
            if not formulas:
                raise
        # Behind a space, the parser does not take it for an option.
        rest = super().parse_args(
            ctx, [f" {each}" if at in formulas else each for at, each in enumerate(args)]
        )
        ctx.params["program"] = ctx.params["program"].removeprefix(" ")
        return rest

    def _possible_formulas(self, ctx: Any, args: list[str]) -> list[int]:
        parameters = self.get_params(ctx)
        if not any(each.name == "program" and each.param_type_name == "argument" for each in parameters):
            return []
        options = {name: each for each in parameters if isinstance(each, TyperOption) for name in each.opts}
        return [
            at
            for at, (before, word) in enumerate(itertools.pairwise(["", *args]))
            if re.match(r"-[^-]", word)
            and word not in options
            and (before not in options or options[before].is_flag)
        ]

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
