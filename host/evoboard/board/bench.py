"""The PC's half of the bench: it runs the model that a virtual board's pins are wired to.

The other half, in firmware/bench, turns pins into commands and readings into pins. They exchange a line of
JSON for each period of the model, through two named pipes.
"""

import contextlib
import inspect
import json
import math
import os
import tempfile
import threading
from pathlib import Path
from typing import Any, Self

import numpy as np

from evoboard.board.firmware import BENCH
from evoboard.board.transport.connection import Board
from evoboard.board.virtual import MARK
from evoboard_sim.errors import EvoboardError, error_in_users_file
from evoboard_sim.problem import Problem
from evoboard_vm.rig import Rig

SERVE = """\
import os, sys
os.mount(os.VfsPosix({folder!r}), '/.bench')
sys.path.insert(0, '/.bench')
import bench_session
bench_session.serve({pipes!r})
"""


def has_no_pins(board: Board) -> bool:
    """Whether it is a virtual board, and its own start has not put a bench on it."""
    board.exec("import sys")
    return bool(board.eval(f"getattr(sys, 'argv', 0) == [{MARK!r}] and 'bench' not in sys.modules"))


class Bench:
    """A context manager. The machine is the nominal `model`; each episode's seed draws its start."""

    def __init__(self, model: Problem[Any] | None, rig: Rig) -> None:
        self._model = _Model(model, rig) if model else None
        self._failure: EvoboardError | None = None

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="evoboard-")))
            self.serving_code = SERVE.format(folder=str(BENCH), pipes=str(folder))
            # Each is open for reading and writing, so that the board can come and go.
            self._requests, self._replies = (_pipe(folder / name, stack) for name in ("requests", "replies"))
            thread = threading.Thread(target=self._serve, name="bench", daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(os.write, self._requests, b"\nnull\n")
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def raise_failure(self) -> None:
        """Raise what the model has raised, if anything."""
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def _serve(self) -> None:
        with open(self._requests, "rb", closefd=False) as requests:
            for line in filter(bytes.strip, requests):
                if (request := json.loads(line)) is None:
                    return
                number, kind, argument = request
                os.write(self._replies, json.dumps([number, self._answer(kind, argument)]).encode() + b"\n")

    def _answer(self, kind: str, argument: Any) -> Any:
        if self._model is None:
            return None
        try:
            return getattr(self._model, kind)(argument)
        except Exception as error:
            if not self._model.has_ended:  # Past its end, a model need not make sense.
                self._failure = self._failure or error_in_users_file(error, self._model.file)
            return None


class _Model:
    def __init__(self, problem: Problem[Any], rig: Rig) -> None:
        from evoboard_sim.machines.machine import (
            nominal,
        )  # It needs LLVM, which stopping should not wait for.

        self.problem = nominal(problem)
        self.file = inspect.getfile(type(problem))
        self.inputs = [each.name for each in rig.inputs]
        self.has_ended = False

    def signals(self, _: None) -> list[list[str]]:
        setpoints = [each.name for each in self.problem.control_task.setpoints]
        return [[each.name for each in self.problem.actuators], setpoints]

    def start(self, seed: int) -> dict[str, float]:
        self.has_ended = False
        self.state = self.problem.start(np.random.default_rng(seed), seed % max(self.problem.cases, 1))
        return self._readings()

    def step(self, commands: list[float]) -> dict[str, float]:
        self.has_ended = self.has_ended or self.problem.done(self.state)
        self.problem.step(self.state, *commands)
        return self._readings()

    def _readings(self) -> dict[str, float]:
        """The sensors, and for the rig's other inputs the state's fields of their names."""
        state = getattr(self.state, "state", self.state)
        fields = {name: getattr(state, name.lower().replace("-", "_"), None) for name in self.inputs}
        readings = {name: float(value) for name, value in fields.items() if isinstance(value, int | float)}
        for sensor, value in zip(self.problem.sensors, self.problem.sense(self.state), strict=True):
            readings[sensor.name] = float(value)
        if not all(map(math.isfinite, readings.values())):
            raise EvoboardError("the model has diverged; raise its substeps, or check its parameters")
        return readings


def _pipe(path: Path, stack: contextlib.ExitStack) -> int:
    os.mkfifo(path)
    descriptor = os.open(path, os.O_RDWR)
    stack.callback(os.close, descriptor)
    return descriptor
