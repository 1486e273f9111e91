"""Recognises programs that do the same thing, without simulating them.

A program's signature is a hash of its outputs on a fixed series of made-up readings.
"""

import numpy as np

from evoboard.trees.programs import mix
from evoboard_sim.evaluator import Images, Integers, Words
from evoboard_sim.interface import Interface
from evoboard_sim.jit import kernel, pointer
from evoboard_vm import machine
from evoboard_vm import opcodes as op

REACTIVE_TICKS = 12
ACTING_TICKS = 96


def probe_readings(interface: Interface) -> Words:
    """Readings from each sensor's whole range down to a small part of it, which is where control happens."""
    rng = np.random.default_rng(0)
    ticks = ACTING_TICKS if interface.actions else REACTIVE_TICKS
    columns = []
    for sensor in interface.sensors:
        if sensor.type == "number":
            rest = min(max(0.0, sensor.low), sensor.high)
            zoom = np.geomspace(1, min(1, sensor.scale / (sensor.high - sensor.low)) / 2, ticks)
            readings = rest + (rng.uniform(sensor.low, sensor.high, ticks) - rest) * rng.permutation(zoom)
        else:
            readings = rng.integers(2 if sensor.type == "flag" else 1 << 29, size=ticks)
        columns.append([sensor.encode(reading) for reading in readings.tolist()])
    return np.array(columns, np.int32).reshape(-1, ticks).T.copy()


@kernel
def _sign(images: Images, readings: Words, code: Integers, words: Words, signatures: Integers) -> None:
    image, memory = pointer(code), pointer(words)
    for index in range(len(signatures)):
        source = images.data[images.starts[index] : images.starts[index + 1]]
        for at in range(len(source)):
            image[at] = source[at]
        digest = 0
        if len(source):
            machine.reset(image, memory)
            for tick in range(len(readings)):
                for sensor in range(readings.shape[1]):
                    memory[op.FIRST_SENSOR + sensor] = readings[tick, sensor]
                machine.tick(image, memory)
                for slot in range(op.FIRST_SENSOR + readings.shape[1], machine.first_cell(image)):
                    digest = mix(digest, memory[slot])
        signatures[index] = digest


def signatures(images: Images, readings: Words) -> Integers:
    found = np.empty(images.total, np.int64)
    code, memory = np.empty(op.MAX_IMAGE_BYTES, np.int64), np.empty(op.MAX_SLOTS + op.MAX_STACK, np.int32)
    _sign(images, readings, code, memory, found)
    return found
