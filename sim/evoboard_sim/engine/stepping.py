"""One case at a time: shared by the scalar evaluator and by lockstep, so both step alike."""

import math
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.engine.jit import call, inlined_part, part, pointer, take_ticket
from evoboard_sim.evaluator import COST, OUTCOME_COLUMNS, Floats, Images, Integers, Words
from evoboard_sim.translator.entries import LANES, PlantCode
from evoboard_sim.translator.harness import FAULT_WORD
from evoboard_vm import opcodes as op

EXPONENT_BITS = 0x7FF << 52


class Bench(NamedTuple):
    """Where cases run."""

    world: Integers
    """Word w of lane l is at w * stride(plant) + l."""
    world_floats: Floats
    registers: Floats
    """A row of lanes per memory slot. Reactive plants read and write these, not `memory`."""
    memory: Words


@inlined_part
def stride(plant: PlantCode) -> int:
    return LANES if plant.width > 1 else 1


def aligned_zeros(count: int) -> Floats:
    """Zeros that start on a cache line, as vector loads prefer."""
    spare = np.zeros(count + 8)
    return spare[-spare.ctypes.data % 64 // 8 :][:count]


def new_bench(plant: PlantCode, registers: int) -> Bench:
    world = aligned_zeros(plant.words * stride(plant))
    memory = np.zeros(op.MAX_SLOTS + op.MAX_STACK, np.int32)
    return Bench(world.view(np.int64), world, aligned_zeros(registers * LANES).reshape(-1, LANES), memory)


@inlined_part
def unpack_image(images: Images, index: int, words: Any) -> int:
    """Copy an image, a byte per word, and return its length. Numba makes floats of mixed signs of integer."""
    source = images.data[images.starts[index] : images.starts[index + 1]]
    for at in range(len(source)):
        words[at] = source[at]
    return len(source)


@inlined_part
def enter(plant: PlantCode, bench: Bench, entry: int, lanes: int) -> int:
    wires = bench.registers.ctypes.data if plant.width > 1 else bench.memory.ctypes.data
    return call(entry, bench.world.ctypes.data, wires, plant.tables, lanes)


@inlined_part
def load_case(plant: PlantCode, bench: Bench, lane: int, case: Integers) -> None:
    if plant.width == 1:
        world, words = pointer(bench.world), pointer(case)
        for word in range(len(case)):
            world[word] = words[word]
    else:
        for word in range(len(case)):
            bench.world[word * LANES + lane] = case[word]


@inlined_part
def run_entry(plant: PlantCode, bench: Bench, entry: int) -> bool:
    """Observe or advance a lone case, with sensors and outputs in `memory`. True while it goes on."""
    if plant.width == 1:
        return enter(plant, bench, entry, 1) != 0
    first_output = op.FIRST_SENSOR + plant.sensors
    for slot in range(first_output, first_output + plant.outputs):
        for lane in range(plant.width):
            bench.registers[slot, lane] = bench.memory[slot]
    running = enter(plant, bench, entry, (1 << plant.width) - 1)
    for slot in range(op.FIRST_SENSOR, first_output):
        bench.memory[slot] = bench.registers[slot, 0]
    return running & 1 != 0


@part
def begin_alone(plant: PlantCode, bench: Bench, case: Integers) -> bool:
    for lane in range(plant.width):
        load_case(plant, bench, lane, case)
    return run_entry(plant, bench, plant.observe)


@part
def read_outcome(plant: PlantCode, bench: Bench, lane: int, case: Integers, outcome: Any) -> int:
    """Copy a finished lane's outcome, the worst if it failed. Returns a fault that stops the run, or 0."""
    fault = int(bench.world[FAULT_WORD * stride(plant) + lane])
    has_failed = fault < 0
    if has_failed:
        take_ticket(plant.failures[-fault - 1 :])
    for word in plant.float_words:
        bits = bench.world[word * stride(plant) + lane]
        # An infinity that the case started with is a placeholder, not a divergence.
        has_failed |= bits & EXPONENT_BITS == EXPONENT_BITS and bits != case[word]
    for column in range(OUTCOME_COLUMNS):
        outcome[column] = 0.0 if has_failed else bench.world_floats[column * stride(plant) + lane]
    if has_failed:
        outcome[COST] = math.inf
    return 0 if has_failed else fault
