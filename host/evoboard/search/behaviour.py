"""Recognises programs that do the same thing, without simulating them.

A program's signature is a hash of its outputs on a fixed series of readings.
"""

from collections.abc import Iterator

import numpy as np

from evoboard.trees.programs import mix
from evoboard_sim.evaluator import Images, Integers, Words
from evoboard_sim.interface import Interface
from evoboard_sim.jit import kernel, pointer
from evoboard_sim.plant import Plant
from evoboard_sim.uncompiled import AnyPlant
from evoboard_sim.worlds import Worlds
from evoboard_vm import fixed, machine
from evoboard_vm import opcodes as op

LONGEST_WAIT = 40
REACTIVE_TICKS = 16
ACTING_TICKS = 96


def probe_readings(interface: Interface, plant: AnyPlant | None) -> Words:
    """One row per tick. Numbers are as the plant really gives them, if there is one to step."""
    rng = np.random.default_rng(0)
    ticks = ACTING_TICKS if interface.actions else REACTIVE_TICKS
    has_numbers = any(sensor.type == "number" for sensor in interface.sensors)
    played = _played_readings(plant, ticks, rng) if isinstance(plant, Plant) and has_numbers else None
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
    """Each is taken some way into a case, under random outputs."""
    worlds, slot, problem = Worlds(plant, 1), np.zeros(1, np.int64), plant.problem
    cases = rng.permutation(plant.cases(0, ticks if problem.varied else problem.cases))
    seen = []
    for tick in range(ticks):
        running = worlds.start(0, cases[tick % len(cases)])
        for outputs in _random_outputs(
            plant.interface, worlds, int(rng.integers(min(plant.steps, LONGEST_WAIT))), rng
        ):
            running = running and worlds.step(slot, outputs)[0]
        seen.append(worlds.sensors[0].copy())
    return np.array(seen)


def _random_outputs(
    interface: Interface, worlds: Worlds, count: int, rng: np.random.Generator
) -> Iterator[Words]:
    for _ in range(count):
        outputs = [each.encode(rng.uniform(each.low, each.high)) for each in interface.actuators]
        if interface.actions:
            argument = rng.choice(worlds.sensors[0]) if interface.sensors else 0
            outputs = [int(rng.integers(len(interface.actions))) + 1, argument][: interface.outputs]
        yield np.array([outputs], np.int32)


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
