"""The compiled loop that runs many images on many cases."""

from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.evaluator import Floats, Images, Integers, Words
from evoboard_sim.jit import call, highest_bit, inlined_part, kernel, part, pointer, take_ticket
from evoboard_sim.lanes import lane_interpreters
from evoboard_sim.lowering import OPERATION, QUICK_OPERATION, Lowering, lower, new_lowering
from evoboard_sim.native.entries import LANES, SATURATED, decision_count
from evoboard_sim.native.harness import ACTION_BITS
from evoboard_sim.plant import Plant, PlantCode
from evoboard_sim.stepping import Bench, begin_alone, enter, load_case, read_outcome, run_entry
from evoboard_vm import machine
from evoboard_vm import opcodes as op

CASES_PER_TICKET = 1024


class Workspace(NamedTuple):
    image: Integers
    """A byte per word: Numba turns a mix of signed and unsigned integers into floats."""
    lowering: Lowering
    interpreters: Integers
    case_in_lane: Integers
    decisions: Words
    """For programs that see only flags and keep nothing: what each tick did, by program counter and flags."""
    situations_met: Words


def new_workspace(plant: Plant) -> Workspace:
    width, decisions = plant.code.width, decision_count(plant.interface)
    return Workspace(
        np.zeros(op.MAX_IMAGE_BYTES, np.int64),
        new_lowering(plant.interface.sensors),
        lane_interpreters(width) if width > 1 else np.zeros(0, np.int64),
        np.zeros(LANES, np.int64),
        np.zeros(decisions, np.int32),
        np.zeros(decisions, np.int32),
    )


@inlined_part
def _stack_is_empty(image: Any, memory: Any) -> bool:
    is_in_main = memory[op.RETURN_POINTER] == machine.memory_size(image)
    return bool(is_in_main and memory[op.STACK_POINTER] == machine.first_cell(image))


@part
def _run_scalar(plant: PlantCode, bench: Bench, work: Workspace, cases: Integers, outcomes: Floats) -> int:
    image, memory, met, fault = pointer(work.image), pointer(bench.memory), 0, 0
    may_read_output = False
    for at in range(image[op.AT_LENGTH] | image[op.AT_LENGTH + 1] << 8):
        may_read_output |= image[at] == op.LOAD + op.FIRST_SENSOR + plant.sensors
    remembers = len(work.decisions) > 0 and image[op.AT_CELLS] == 0 and not may_read_output
    for case in range(len(cases)):
        machine.reset(image, memory)
        running = begin_alone(plant, bench, cases[case])
        while running:
            situation = memory[op.PROGRAM_COUNTER] << plant.sensors
            is_plain = remembers and _stack_is_empty(image, memory)
            machine.tick(image, memory)
            if is_plain and _stack_is_empty(image, memory):
                for sensor in range(plant.sensors):
                    situation |= (memory[op.FIRST_SENSOR + sensor] > 0) << sensor
                work.situations_met[met] = situation
                met += work.decisions[situation] == 0
                action = memory[op.FIRST_SENSOR + plant.sensors]
                work.decisions[situation] = memory[op.PROGRAM_COUNTER] << ACTION_BITS | action
                memory[op.PROGRAM_COUNTER] = situation >> plant.sensors
                running = enter(plant, bench, plant.follow, work.decisions.ctypes.data) != 0
            else:
                running = run_entry(plant, bench, plant.advance)
        enter(plant, bench, plant.finish, 1)
        fault = fault or read_outcome(plant, bench, 0, cases[case], outcomes[case])
    for situation in work.situations_met[:met]:
        work.decisions[situation] = 0
    return fault


@inlined_part
def _copy_lane(plant: PlantCode, bench: Bench, slots: int, source: int, target: int) -> None:
    world, registers = pointer(bench.world), pointer(bench.registers)
    for word in range(0, plant.words * LANES, LANES):
        world[word + target] = world[word + source]
    for slot in range(op.FIRST_SENSOR * LANES, slots * LANES, LANES):
        registers[slot + target] = registers[slot + source]


@part
def _run_lanes(plant: PlantCode, bench: Bench, work: Workspace, cases: Integers, outcomes: Floats) -> int:
    """Running cases fill the lowest lanes. Each that ends gives way to a waiting one, or to the highest."""
    code, registers = work.lowering.code.ctypes.data, bench.registers.ctypes.data
    slots = machine.first_cell(pointer(work.image)) + work.image[op.AT_CELLS]
    waiting, count, ended = 0, 0, 0
    while True:
        if ended:
            enter(plant, bench, plant.finish, ended)
        while ended:
            lane = highest_bit(ended)
            ended -= 1 << lane
            case = work.case_in_lane[lane]
            fault = read_outcome(plant, bench, lane, cases[case], outcomes[case])
            if fault:
                return fault
            count -= 1
            if lane < count:
                _copy_lane(plant, bench, slots, count, lane)
                work.case_in_lane[lane] = work.case_in_lane[count]
        kept = count
        # Starting a few at a time would cost a pass over all lanes for each.
        if count <= LANES - plant.width:
            count = min(LANES, kept + len(cases) - waiting)
        if count == 0:
            return 0
        for lane in range(kept, count):
            load_case(plant, bench, lane, cases[waiting])
            for slot in range(op.FIRST_SENSOR, slots):
                bench.registers[slot, lane] = 0.0
            work.case_in_lane[lane] = waiting
            waiting += 1
        lanes, blocks = (1 << count) - 1, (count + plant.width - 1) // plant.width
        if count > kept:
            started = lanes >> kept << kept
            ended = started & ~enter(plant, bench, plant.observe, started)
        for lane in range(count, blocks * plant.width):
            _copy_lane(plant, bench, slots, 0, lane)
        interpreter, operation = work.interpreters[blocks - 1], OPERATION
        while not ended:
            call(interpreter, code, registers, 0, operation)
            running = call(plant.advance, bench.world.ctypes.data, registers, plant.tables, lanes)
            ended, operation = lanes & ~running, OPERATION if running & SATURATED else QUICK_OPERATION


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
        if plant.width > 1 and lower(work.lowering, image, bench.registers):
            fault = _run_lanes(plant, bench, work, some_cases, their_outcomes)
        else:
            fault = _run_scalar(plant, bench, work, some_cases, their_outcomes)
        if fault:
            return fault
