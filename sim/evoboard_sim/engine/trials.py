"""Runs a trial on the compiled plant. It is the code that scores cases, so nothing is translated again."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evoboard_sim.engine.jit import kernel, part, pointer
from evoboard_sim.engine.phases import (
    Loop,
    Phase,
    Tape,
    Trace,
    answer,
    keep_frame,
    loop_for,
    tape_for,
    trace_of,
)
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.stepping import Bench, enter, new_bench, read_outcome, run_entry, stride
from evoboard_sim.evaluator import COST, Floats, Integers, Words
from evoboard_sim.translator.entries import PlantCode
from evoboard_sim.translator.harness import CLOCK_WORD
from evoboard_sim.translator.state.layout import scalars_in
from evoboard_vm import opcodes as op

KEPT_MOMENTS = 256


@part
def _is_sound(plant: PlantCode, bench: Bench, scratch: Bench, case: Integers, outcome: Floats) -> bool:
    """Score the case so far, on a copy, since scoring may change the state."""
    for word in range(plant.words):
        for lane in range(word * stride(plant), word * stride(plant) + plant.width):
            scratch.world[lane] = bench.world[lane]
    enter(plant, scratch, plant.finish, 1)
    return read_outcome(plant, scratch, 0, case, outcome) == 0 and outcome[COST] < math.inf


@kernel
def _observe(plant: PlantCode, bench: Bench) -> bool:
    return run_entry(plant, bench, plant.observe)


@kernel
def _run_phase(
    plant: PlantCode,
    benches: tuple[Bench, Bench],
    case: Integers,
    loop: Loop,
    tape: Tape,
    timing: tuple[int, int, bool],
) -> tuple[int, bool]:
    """Returns the frames kept, and whether the case has ended."""
    bench, scratch = benches
    steps, steps_per_frame, is_held = timing
    wires = pointer(bench.memory[op.FIRST_SENSOR :])
    frame, running = 0, True
    for step in range(steps + 1):
        if step == min(frame * steps_per_frame, steps) or not running:
            keep_frame(tape, frame, step, loop, wires)
            # Scoring may divide by a count of steps that is still 0.
            running &= _is_sound(plant, bench, scratch, case, tape.outcomes[frame]) or step == 0
            frame += 1
        if step == steps or not running:
            break
        answer(loop, step, wires)
        if not is_held:
            # With the clock stopped, a case never runs out of steps.
            for lane in range(plant.width):
                bench.world[CLOCK_WORD * stride(plant) + lane] = 0
            running = run_entry(plant, bench, plant.advance)
    return frame, not running


@dataclass(frozen=True, eq=False)
class _Moment:
    """All that a trial goes on from. It is never changed, so trials that begin alike can share it."""

    case: bytes
    world: Integers
    wires: Words
    loop: Loop | None = None
    trace: Trace | None = None
    """Of the phase that led here."""


class TrialRunner:
    def __init__(self, plant: Plant) -> None:
        self._plant = plant.with_no_failures()
        self._words = {path: (word, scalar.kind) for word, scalar, path in scalars_in(plant.layout)}
        self._start = functools.lru_cache(KEPT_MOMENTS)(self._start_of)
        self._after = functools.lru_cache(KEPT_MOMENTS)(self._run_from)

    def run(self, case: Integers, phases: Sequence[Phase]) -> list[Trace]:
        moment, traces = self._start(case.tobytes()), []
        for phase in phases:
            moment = self._after(moment, phase)
            assert moment.trace
            traces.append(moment.trace)
            if moment.trace.has_ended:
                break
        return traces

    def _start_of(self, case: bytes) -> _Moment:
        code = self._plant.code
        world = np.repeat(np.frombuffer(case, np.int64), stride(code))
        return _Moment(case, world, np.zeros(code.sensors + code.outputs, np.int32))

    def _run_from(self, moment: _Moment, phase: Phase) -> _Moment:
        code, interface = self._plant.code, self._plant.interface
        bench, scratch = (new_bench(code, op.MAX_SLOTS) for _ in range(2))
        wires = bench.memory[op.FIRST_SENSOR :][: len(moment.wires)]
        bench.world[:], wires[:] = moment.world, moment.wires
        case = np.frombuffer(moment.case, np.int64).copy()
        self._hold(bench, phase.setpoints)
        steps = phase.steps if _observe(code, bench) else 0
        loop = loop_for(phase, interface, moment.loop, wires)
        tape = tape_for(phase, loop)
        timing = (steps, phase.steps_per_frame, phase.is_held)
        frames, has_ended = _run_phase(code, (bench, scratch), case, loop, tape, timing)
        trace = trace_of(tape, frames, interface, has_ended or not steps)
        return _Moment(moment.case, bench.world, wires, loop, trace)

    def _hold(self, bench: Bench, setpoints: Mapping[str, float]) -> None:
        for path, value in self._plant.problem.fields_holding(setpoints).items():
            word, kind = self._words[f".state{path}"]
            world: np.ndarray = bench.world_floats if kind is float else bench.world
            world.reshape(self._plant.code.words, -1)[word] = value
