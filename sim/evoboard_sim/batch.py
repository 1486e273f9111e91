"""The compiled loop that runs many images on many cases."""

from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.evaluator import Floats, Images, Integers
from evoboard_sim.jit import call, count_bits, inlined_part, kernel, part, pointer, take_ticket
from evoboard_sim.lanes import lane_interpreters
from evoboard_sim.lowering import Lowering, lower, new_lowering
from evoboard_sim.plant import BLOCK, LANES, PlantCode
from evoboard_sim.stepping import Bench, enter, load_case, read_outcome, run_entry
from evoboard_vm import machine
from evoboard_vm import opcodes as op

CASES_PER_TICKET = 1024
BLOCK_BITS = (1 << BLOCK) - 1


class Workspace(NamedTuple):
    image: Integers
    """A byte per word: Numba turns a mix of signed and unsigned integers into floats."""
    lowering: Lowering
    interpreters: Integers
    case_in_lane: Integers


def new_workspace(plant: PlantCode) -> Workspace:
    interpreters = lane_interpreters() if plant.stride > 1 else np.zeros(0, np.int64)
    return Workspace(
        np.zeros(op.MAX_IMAGE_BYTES, np.int64), new_lowering(), interpreters, np.zeros(LANES, np.int64)
    )


@part
def _run_scalar(plant: PlantCode, bench: Bench, image: Any, cases: Integers, outcomes: Floats) -> int:
    memory = pointer(bench.memory)
    for case in range(len(cases)):
        machine.reset(image, memory)
        load_case(plant, bench, 0, cases[case])
        entry = plant.observe
        while run_entry(plant, bench, entry):
            machine.tick(image, memory)
            entry = plant.advance
        enter(plant, bench, plant.finish, 0, 1)
        fault = read_outcome(plant, bench, 0, cases[case], outcomes[case])
        if fault:
            return fault
    return 0


@inlined_part
def _enter_blocks(plant: PlantCode, bench: Bench, entry: int, lanes: int) -> int:
    running = 0
    for first in range(0, LANES, BLOCK):
        if lanes >> first & BLOCK_BITS:
            running |= enter(plant, bench, entry, first, lanes >> first & BLOCK_BITS) << first
    return running


@inlined_part
def _close_gaps(plant: PlantCode, bench: Bench, work: Workspace, slots: int, running: int) -> int:
    """Move running cases into the lowest lanes, and count them."""
    count = source = count_bits(running)
    for lane in range(count):
        if not running >> lane & 1:
            while not running >> source & 1:
                source += 1
            for word in range(0, plant.words * LANES, LANES):
                bench.world[word + lane] = bench.world[word + source]
            for slot in range(op.FIRST_SENSOR, slots):
                bench.registers[slot, lane] = bench.registers[slot, source]
            work.case_in_lane[lane] = work.case_in_lane[source]
            source += 1
    return count


@inlined_part
def _run_lanes(
    plant: PlantCode, bench: Bench, work: Workspace, slots: int, cases: Integers, outcomes: Floats
) -> int:
    """Step all lanes until a block's worth has finished, then harvest, close the gaps and refill."""
    code, registers = work.lowering.code.ctypes.data, bench.registers.ctypes.data
    waiting, kept = 0, 0
    while kept or waiting < len(cases):
        filled = min(LANES, kept + len(cases) - waiting)
        for lane in range(kept, filled):
            load_case(plant, bench, lane, cases[waiting])
            for slot in range(op.FIRST_SENSOR, slots):
                bench.registers[slot, lane] = 0.0
            work.case_in_lane[lane] = waiting
            waiting += 1
        running = (1 << kept) - 1
        running |= _enter_blocks(plant, bench, plant.observe, (1 << filled) - 1 - running)
        full_blocks = (filled - 1) // BLOCK
        interpreter = work.interpreters[full_blocks]
        while count_bits(running) > full_blocks * BLOCK:
            call(interpreter, code, registers, 0, 0)
            running = _enter_blocks(plant, bench, plant.advance, running)
        _enter_blocks(plant, bench, plant.finish, (1 << filled) - 1 - running)
        for lane in range(filled):
            if not running >> lane & 1:
                case = work.case_in_lane[lane]
                fault = read_outcome(plant, bench, lane, cases[case], outcomes[case])
                if fault:
                    return fault
        kept = _close_gaps(plant, bench, work, slots, running)
    return 0


@kernel
def run_batch(
    plant: PlantCode,
    bench: Bench,
    work: Workspace,
    images: Images,
    cases: Integers,
    outcomes: Floats,
    tickets: Integers,
) -> int:
    """Take (image, some cases) tickets until none are left, beside other threads. Returns a fault or 0."""
    per_image = (len(cases) + CASES_PER_TICKET - 1) // CASES_PER_TICKET
    while True:
        ticket = take_ticket(tickets)
        index, first = ticket // per_image, ticket % per_image * CASES_PER_TICKET
        if index >= len(outcomes):
            return 0
        source = images.data[images.starts[index] : images.starts[index + 1]]
        if len(source) == 0:
            continue
        image = pointer(work.image)
        for at in range(len(source)):
            image[at] = source[at]
        some_cases = cases[first : first + CASES_PER_TICKET]
        their_outcomes = outcomes[index][first : first + CASES_PER_TICKET]
        if plant.stride > 1 and lower(work.lowering, image, bench.registers):
            slots = machine.first_cell(image) + image[op.AT_CELLS]
            fault = _run_lanes(plant, bench, work, slots, some_cases, their_outcomes)
        else:
            fault = _run_scalar(plant, bench, image, some_cases, their_outcomes)
        if fault:
            return fault
