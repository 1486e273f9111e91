"""One case of the compiled plant, kept step by step for a replay."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.engine.jit import kernel, pointer
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.stepping import Bench, begin_alone, enter, new_bench, read_outcome, run_entry, stride
from evoboard_sim.evaluator import OUTCOME_COLUMNS, Floats, Integers, Words
from evoboard_sim.translator.entries import PlantCode
from evoboard_vm import interpreter
from evoboard_vm import opcodes as op


@dataclass(frozen=True)
class Recording:
    """One case, a row per frame. The first frame is the start, the last the end; long cases skip steps."""

    ticks: Integers
    states: Any
    """Records with the fields of the problem's state: `states["x"]`, `states["robot"]["heading"]`."""
    wires: Words
    """The sensors, then the outputs that answered them. The last frame keeps the outputs before it."""
    least: Words
    most: Words
    """Each wire's extremes until the next frame, so that skipping hides no spike."""
    outcome: Floats


class _Tape(NamedTuple):
    worlds: Integers
    wires: Words
    least: Words
    most: Words
    outcome: Floats


@kernel
def _run(
    plant: PlantCode, bench: Bench, code: Integers, case: Integers, every: int, tape: _Tape
) -> tuple[int, int]:
    """Returns the steps taken and the plant's fault."""
    image, memory = pointer(code), pointer(bench.memory)
    interpreter.reset(image, memory)
    running = begin_alone(plant, bench, case)
    step = 0
    while True:
        if running:
            interpreter.tick(image, memory)
        is_new = step % every == 0 or not running
        frame = (step + every - 1) // every if is_new else step // every
        for wire in range(plant.sensors + plant.outputs):
            value = memory[op.FIRST_SENSOR + wire]
            if is_new:
                tape.wires[frame, wire] = tape.least[frame, wire] = tape.most[frame, wire] = value
            tape.least[frame, wire] = min(tape.least[frame, wire], value)
            tape.most[frame, wire] = max(tape.most[frame, wire], value)
        for word in range(plant.words if is_new else 0):
            tape.worlds[frame, word] = bench.world[word * stride(plant)]
        if not running:
            enter(plant, bench, plant.finish, 1)
            return step, read_outcome(plant, bench, 0, case, tape.outcome)
        running = run_entry(plant, bench, plant.advance)
        step += 1


def _steps_per_frame(steps: int, most_frames: int) -> int:
    return max(math.ceil(steps / (most_frames - 1)), 1)


def frame_ticks(steps: int, most_frames: int) -> Integers:
    return np.append(np.arange(0, steps, _steps_per_frame(steps, most_frames)), steps)


def record_case(plant: Plant, image: bytes, case: Integers, most_frames: int) -> Recording:
    code = plant.code
    program = np.frombuffer(image, np.uint8).astype(np.int64)

    def run(steps: int, every: int) -> tuple[int, _Tape]:
        frames = math.ceil(steps / every) + 1
        wires, least, most = np.zeros((3, frames, code.sensors + code.outputs), np.int32)
        tape = _Tape(np.zeros((frames, code.words), np.int64), wires, least, most, np.zeros(OUTCOME_COLUMNS))
        steps, fault = _run(code, new_bench(code, op.MAX_SLOTS), program, case, every, tape)
        plant.check(fault)
        return steps, tape

    # The first run only finds out how long the case lasts.
    steps, _ = run(code.steps, code.steps)
    _, tape = run(steps, _steps_per_frame(steps, most_frames))
    states = plant.users_states(tape.worlds)
    return Recording(frame_ticks(steps, most_frames), states, tape.wires, tape.least, tape.most, tape.outcome)
