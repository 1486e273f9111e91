"""One stage of a case, as plain Python and compiled.

Each leaves a row of words: the packed world, then the readings, then whether the case goes on.
"""

import ctypes
import functools
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol, get_args

import numpy as np

from evoboard_sim.evaluator import Integers
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem
from evoboard_sim.translator import harness
from evoboard_sim.translator.entries import LANES, PlantCode
from evoboard_sim.translator.faults import Unsupported
from evoboard_sim.translator.flow.context import Findings
from evoboard_sim.translator.harness import World
from evoboard_sim.translator.state.layout import Layout
from evoboard_sim.translator.state.packing import Packer
from evoboard_vm import opcodes as op

Stage = Literal["observe", "advance", "finish"]
Entry = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3, ctypes.c_int64)


class Guarded(Protocol):
    """What the guard needs of a `Plant`."""

    problem: Problem[Any]
    interface: Interface
    steps: int
    layout: Layout
    findings: Findings
    code: PlantCode

    def starts(self, rng: np.random.Generator, cases: Sequence[int]) -> Iterator[World]: ...


class Outcome(NamedTuple):
    row: Integers
    error: str | None = None
    has_outgrown_its_layout: bool = False
    """Python went on, to a state that compiled code cannot hold."""


class InPython:
    def __init__(self, plant: Guarded) -> None:
        self._problem = plant.problem
        self._interface = plant.interface
        self._packer = Packer(plant.layout, "the state", checks_constants=False)

    def row_of(self, world: World, sensed: Sequence[int] = ()) -> Integers:
        packed = self._packer.pack(world)
        row = np.zeros(len(packed) + len(self._interface.sensors) + 1, np.int64)
        row[: len(packed)] = packed
        if sensed:
            row[len(packed) :] = sensed
        return row

    def run(self, stage: Stage, world: World, outputs: Sequence[int]) -> Outcome:
        try:
            if stage == "finish":
                harness.finish(self._problem, world)
                return Outcome(self.row_of(world))
            if stage == "advance":
                harness.act(self._problem, self._interface, world, outputs)
            return Outcome(self.row_of(world, self._observe(world)))
        except Unsupported as error:
            return Outcome(np.zeros(0, np.int64), f"after this method, {error}", True)
        except Exception as error:
            return Outcome(np.zeros(0, np.int64), f"{type(error).__name__}: {error}")

    def _observe(self, world: World) -> list[int]:
        readings = harness.read(self._problem, self._interface, world)
        pairs = list(zip(self._interface.sensors, readings, strict=True))
        world.out_of_range += sum(harness.is_outside(*pair) for pair in pairs)
        return [*(sensor.encode(reading) for sensor, reading in pairs), harness.goes_on(self._problem, world)]


class Compiled:
    """Calls the machine code directly, so that the guard need not wait for the simulator's kernels."""

    def __init__(self, code: PlantCode) -> None:
        self._code = code
        self._lanes = LANES if code.width > 1 else 1
        self._first_output = op.FIRST_SENSOR + code.sensors
        self._world = np.zeros((code.words, self._lanes), np.int64)
        self._wires = np.zeros(
            (self._first_output + code.outputs, self._lanes), float if code.width > 1 else np.int32
        )
        addresses = (self._world.ctypes.data, self._wires.ctypes.data, code.tables)
        self._entries = {
            stage: functools.partial(Entry(getattr(code, stage)), *addresses) for stage in get_args(Stage)
        }

    def run(self, stage: Stage, rows: Sequence[Integers], outputs: Sequence[Sequence[int]]) -> list[Integers]:
        """Cases of a reactive plant run side by side, as in a search."""
        found: list[Integers] = []
        for first in range(0, len(rows), self._lanes):
            found += self._run(stage, rows[first : first + self._lanes], outputs[first : first + self._lanes])
        return found

    def _run(
        self, stage: Stage, rows: Sequence[Integers], outputs: Sequence[Sequence[int]]
    ) -> Iterator[Integers]:
        words, count = self._code.words, len(rows)
        self._wires[: self._first_output] = 0
        # Idle lanes must hold copies of a running one.
        for lane in range(count + -count % self._code.width):
            self._world[:, lane] = rows[lane % count][:words]
            self._wires[self._first_output :, lane] = outputs[lane % count]
        running = self._entries[stage](2**count - 1)
        for lane in range(count):
            row = np.empty_like(rows[lane])
            row[:words] = self._world[:, lane]
            row[words:-1] = self._wires[op.FIRST_SENSOR : self._first_output, lane]
            row[-1] = running >> lane & 1
            yield row
