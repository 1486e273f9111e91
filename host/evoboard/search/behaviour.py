"""Recognises programs that do the same thing, without simulating them.

A program's signature is a hash of its outputs on a fixed series of readings.
"""

from typing import Any

import numpy as np

from evoboard.trees.programs import mix
from evoboard_sim.engine.jit import kernel, pointer
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.stepping import unpack_image
from evoboard_sim.engine.worlds import Worlds
from evoboard_sim.evaluator import Images, Integers, Words
from evoboard_sim.interface import Interface
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op

LONGEST_WAIT = 150
HELD_STEPS = 3
REACTIVE_TICKS = 16
ACTING_TICKS = 96


def probe_readings(interface: Interface, plant: Plant | None) -> Words:
    """One row per tick. Numbers are as the plant really gives them, if there is one to step."""
    rng = np.random.default_rng(0)
    ticks = ACTING_TICKS if interface.actions else REACTIVE_TICKS
    has_numbers = any(sensor.type == "number" for sensor in interface.sensors)
    played = _played_readings(plant, ticks, rng) if plant and has_numbers else None
    readings = np.zeros((ticks, len(interface.sensors)), np.int32)
    for at, sensor in enumerate(interface.sensors):
        if sensor.type != "number":
            # Random play seldom raises the flags that matter most, such as food ahead.
            values = rng.integers(2 if sensor.type == "flag" else fixed.LIMIT, size=ticks).tolist()
        elif played is None:
            values = (rng.uniform(sensor.low, sensor.high, ticks) * rng.uniform(size=ticks) ** 3).tolist()
        else:
            values = (played[:, at] * (sensor.scale / fixed.ONE)).tolist()
        readings[:, at] = [sensor.encode(value) for value in values]
    return readings


def _played_readings(plant: Plant, ticks: int, rng: np.random.Generator) -> Words:
    """Each is taken some way into a case. Outputs are random but held for a while, to get somewhere."""
    worlds, problem = Worlds(plant, ticks), plant.problem
    cases = rng.permutation(plant.cases(0, ticks if problem.varied else problem.cases))
    playing = np.flatnonzero([worlds.start(slot, cases[slot % len(cases)]) for slot in range(ticks)])
    waits = rng.integers(min(plant.steps, LONGEST_WAIT), size=ticks)
    outputs = _random_outputs(plant.interface, worlds.sensors, rng)
    for step in range(waits.max()):
        if step % HELD_STEPS == 0:
            changing = rng.random(ticks) < 0.3
            outputs[changing] = _random_outputs(plant.interface, worlds.sensors, rng)[changing]
        playing = playing[waits[playing] > step]
        playing = playing[worlds.step(playing, outputs[playing])]
    return worlds.sensors


def _random_outputs(interface: Interface, readings: Words, rng: np.random.Generator) -> Words:
    count = len(readings)
    columns: list[Any] = [
        rng.integers(each.encode(each.low), each.encode(each.high) + 1, count) for each in interface.actuators
    ]
    if interface.actions:
        arguments = readings[np.arange(count), rng.integers(readings.shape[1], size=count)]
        columns = [rng.integers(len(interface.actions), size=count) + 1, arguments][: interface.outputs]
    return np.column_stack(columns).astype(np.int32)


@kernel
def _sign(images: Images, readings: Words, code: Integers, words: Words, signatures: Integers) -> None:
    image, memory = pointer(code), pointer(words)
    for index in range(len(signatures)):
        digest = 0
        if unpack_image(images, index, image):
            interpreter.reset(image, memory)
            for tick in range(len(readings)):
                for sensor in range(readings.shape[1]):
                    memory[op.FIRST_SENSOR + sensor] = readings[tick, sensor]
                interpreter.tick(image, memory)
                for slot in range(op.FIRST_SENSOR + readings.shape[1], interpreter.first_cell(image)):
                    digest = mix(digest, memory[slot])
        signatures[index] = digest


def signatures(images: Images, readings: Words) -> Integers:
    found = np.empty(images.total, np.int64)
    code, memory = np.empty(op.MAX_IMAGE_BYTES, np.int64), np.empty(op.MAX_SLOTS + op.MAX_STACK, np.int32)
    _sign(images, readings, code, memory, found)
    return found
