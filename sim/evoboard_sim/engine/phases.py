"""A trial is a case in phases, each of which may come between the controller and the plant."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.engine.jit import inlined_part, pointer
from evoboard_sim.evaluator import COST, HITS, OUTCOME_COLUMNS, Floats, Integers, Words
from evoboard_sim.interface import Interface
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op

FREE = -fixed.LIMIT - 1
"""In place of a value for a wire that is left alone."""


@dataclass(frozen=True)
class Phase:
    """A stretch of a trial. Signals go by name, and values are in their units."""

    steps: int
    """A trial may last longer than a case of its problem."""
    image: bytes | None = None
    """A controller that takes over with blank memory. The first phase needs one."""
    setpoints: Mapping[str, float] = field(default_factory=dict, hash=False)
    """They keep these values until a later phase changes them."""
    stuck: Mapping[str, float] = field(default_factory=dict, hash=False)
    """What the controller reads from these sensors."""
    forced: Mapping[str, float] = field(default_factory=dict, hash=False)
    """What the plant gets for these actuators."""
    gain: float = 1.0
    delay: int = 0
    """Steps by which commands arrive late."""
    is_held: bool = False
    """The plant stands still while the controller runs on."""
    most_frames: int = 400

    @property
    def steps_per_frame(self) -> int:
        return math.ceil(self.steps / self.most_frames)


@dataclass(frozen=True)
class Trace:
    """The course of a phase, a row per frame. The first frame is its start, and the last its end."""

    ticks: Integers
    readings: Floats
    """What sound sensors read."""
    commands: Floats
    """What the plant was last given."""
    cells: Floats
    """The controller's memory, as shares of the largest number."""
    costs: Floats
    """What the case would cost if it ended here. NaN where an outside simulator does not tell."""
    hits: Floats
    has_ended: bool
    """The case ended, diverged or raised an error, so no later phase ran."""


class Loop(NamedTuple):
    """The controller and what a phase does to its signals, as kernels need them."""

    image: Integers
    memory: Words
    overrides: Words
    """For each sensor and then each output, its value or FREE."""
    gain: float
    queue: Words
    """A ring of the commands on their way to the plant."""


class Tape(NamedTuple):
    ticks: Integers
    wires: Words
    cells: Words
    outcomes: Floats


def loop_for(phase: Phase, interface: Interface, earlier: Loop | None, wires: Words) -> Loop:
    """`wires` holds the readings, and the commands that the plant was last given."""
    if phase.image is not None:
        image = np.frombuffer(phase.image, np.uint8).astype(np.int64)
        memory = np.array(interpreter.new_memory(phase.image), np.int32)
    else:
        assert earlier is not None
        image, memory = earlier.image, earlier.memory.copy()
    overrides = [
        *(
            each.encode(phase.stuck[each.name]) if each.name in phase.stuck else FREE
            for each in interface.sensors
        ),
        *(
            each.encode(phase.forced[each.name]) if each.name in phase.forced else FREE
            for each in interface.actuators
        ),
    ]
    queue = np.tile(wires[len(interface.sensors) :], (phase.delay + 1, 1))
    return Loop(image, memory, np.array(overrides, np.int32), float(phase.gain), queue)


def tape_for(phase: Phase, loop: Loop) -> Tape:
    frames = math.ceil(phase.steps / phase.steps_per_frame) + 1
    return Tape(
        np.zeros(frames, np.int64),
        np.zeros((frames, len(loop.overrides)), np.int32),
        np.zeros((frames, loop.image[op.AT_CELLS]), np.int32),
        np.full((frames, OUTCOME_COLUMNS), np.nan),
    )


@inlined_part
def answer(loop: Loop, step: int, wires: Any) -> None:
    """Tick the controller on the readings in `wires`, and put there what reaches the plant."""
    memory = pointer(loop.memory)
    slots, outputs = loop.queue.shape
    sensors = len(loop.overrides) - outputs
    for at in range(sensors):
        memory[op.FIRST_SENSOR + at] = wires[at] if loop.overrides[at] == FREE else loop.overrides[at]
    interpreter.tick(pointer(loop.image), memory)
    for at in range(outputs):
        command = memory[op.FIRST_SENSOR + sensors + at] * loop.gain
        loop.queue[step % slots, at] = min(max(command, -fixed.LIMIT), fixed.LIMIT)
        override = loop.overrides[sensors + at]
        wires[sensors + at] = loop.queue[(step + 1) % slots, at] if override == FREE else override


@inlined_part
def keep_frame(tape: Tape, frame: int, step: int, loop: Loop, wires: Any) -> None:
    tape.ticks[frame] = step
    for at in range(len(loop.overrides)):
        tape.wires[frame, at] = wires[at]
    for at in range(tape.cells.shape[1]):
        tape.cells[frame, at] = loop.memory[op.FIRST_SENSOR + len(loop.overrides) + at]


def trace_of(tape: Tape, frames: int, interface: Interface, has_ended: bool) -> Trace:
    sensors = len(interface.sensors)
    return Trace(
        tape.ticks[:frames],
        tape.wires[:frames, :sensors] * [each.scale / fixed.ONE for each in interface.sensors],
        commands_of(tape.wires[:frames, sensors:], interface),
        tape.cells[:frames] / fixed.LIMIT,
        tape.outcomes[:frames, COST],
        tape.outcomes[:frames, HITS],
        has_ended,
    )


def commands_of(outputs: Words | Floats, interface: Interface) -> Floats:
    """What actuators do with a program's outputs, which are along the last axis."""
    columns = []
    for at, each in enumerate(interface.actuators):
        offset = outputs[..., at] * (each.scale / fixed.ONE)
        if each.wrapper == "bang-bang":
            columns.append(np.where(offset > 0, float(each.high), float(each.low)))
        else:
            columns.append(np.clip(each.safe + offset, each.low, each.high))
    return np.stack(columns, axis=-1)
