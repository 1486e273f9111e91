"""One case at a time: shared by the scalar evaluator and by lockstep, so both step alike."""

import math
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.evaluator import COST, OUTCOME_COLUMNS, Floats, Integers, Words
from evoboard_sim.jit import call, inlined_part, part
from evoboard_sim.native.harness import FAULT_WORD
from evoboard_sim.plant import LANES, PlantCode
from evoboard_vm import opcodes as op

EXPONENT_BITS = 0x7FF << 52


class Bench(NamedTuple):
    """Where cases run."""

    world: Integers
    """Word w of lane l is at w * stride + l."""
    world_floats: Floats
    registers: Floats
    """A row of lanes per memory slot. Reactive plants read and write these, not `memory`."""
    memory: Words


def aligned_zeros(count: int) -> Floats:
    """Zeros that start on a cache line, as vector loads prefer."""
    spare = np.zeros(count + 8)
    return spare[-spare.ctypes.data % 64 // 8 :][:count]


def new_bench(plant: PlantCode, registers: int) -> Bench:
    world = aligned_zeros(plant.words * plant.stride)
    memory = np.zeros(op.MAX_SLOTS + op.MAX_STACK, np.int32)
    return Bench(world.view(np.int64), world, aligned_zeros(registers * LANES).reshape(-1, LANES), memory)


@inlined_part
def enter(plant: PlantCode, bench: Bench, entry: int, first_lane: int, lanes: int) -> int:
    """Call one of the plant's entry points for the block that starts at `first_lane`."""
    if plant.stride == 1:
        wires = bench.memory.ctypes.data + 4 * op.FIRST_SENSOR
    else:
        wires = bench.registers.ctypes.data + 8 * (op.FIRST_SENSOR * LANES + first_lane)
    return call(entry, bench.world.ctypes.data + 8 * first_lane, wires, plant.tables, lanes)


@inlined_part
def load_case(plant: PlantCode, bench: Bench, lane: int, case: Integers) -> None:
    if plant.stride == 1:
        for word in range(plant.words):
            bench.world[word] = case[word]
    else:
        for word in range(plant.words):
            bench.world[word * LANES + lane] = case[word]


@inlined_part
def run_entry(plant: PlantCode, bench: Bench, entry: int) -> bool:
    """Observe or advance lane 0, with sensors and outputs in `memory`. True while the case goes on."""
    first_output = op.FIRST_SENSOR + plant.sensors
    if plant.stride > 1:
        for slot in range(first_output, first_output + plant.outputs):
            bench.registers[slot, 0] = bench.memory[slot]
    running = enter(plant, bench, entry, 0, 1)
    if plant.stride > 1:
        for slot in range(op.FIRST_SENSOR, first_output):
            bench.memory[slot] = bench.registers[slot, 0]
    return running != 0


@part
def read_outcome(plant: PlantCode, bench: Bench, lane: int, case: Integers, outcome: Any) -> int:
    """Copy a finished lane's outcome, the worst if the plant diverged. Returns the plant's fault, if any."""
    for column in range(OUTCOME_COLUMNS):
        outcome[column] = bench.world_floats[column * plant.stride + lane]
    for word in plant.float_words:
        bits = bench.world[word * plant.stride + lane]
        # An infinity that the case started with is a placeholder, not a divergence.
        if bits & EXPONENT_BITS == EXPONENT_BITS and bits != case[word]:
            outcome[COST] = math.inf
            for column in range(COST + 1, OUTCOME_COLUMNS):
                outcome[column] = 0.0
            return 0
    return int(bench.world[FAULT_WORD * plant.stride + lane])
