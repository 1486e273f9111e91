"""One stage of a case, as plain Python and compiled.

Each leaves a row of words: the packed world, then the readings, then whether the case goes on.
"""

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol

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
        self._nothing_sensed = [0] * (len(plant.interface.sensors) + 1)

    def row_of(self, world: World, sensed: Sequence[int] = ()) -> Integers:
        return np.concatenate([self._packer.pack(world), sensed or self._nothing_sensed], dtype=np.int64)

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
        self._addresses = (self._world.ctypes.data, self._wires.ctypes.data, code.tables)

    def run(self, stage: Stage, rows: Sequence[Integers], outputs: Sequence[Sequence[int]]) -> Integers:
        """Cases of a reactive plant run side by side, as in a search."""
        found, given = np.array(rows), np.array(outputs)
        for first in range(0, len(rows), self._lanes):
            self._run(stage, found[first : first + self._lanes], given[first : first + self._lanes])
        return found

    def _run(self, stage: Stage, rows: Integers, outputs: Integers) -> None:
        words, count = self._code.words, len(rows)
        # Idle lanes must hold copies of a running one.
        used = np.arange(-(-count // self._code.width) * self._code.width) % count
        self._world[:, : len(used)] = rows[used, :words].T
        self._wires[: self._first_output] = 0
        self._wires[self._first_output :, : len(used)] = outputs[used].T
        running = Entry(getattr(self._code, stage))(*self._addresses, 2**count - 1)
        rows[:, :words] = self._world[:, :count].T
        rows[:, words:-1] = self._wires[op.FIRST_SENSOR : self._first_output, :count].T
        rows[:, -1] = [running >> lane & 1 for lane in range(count)]
