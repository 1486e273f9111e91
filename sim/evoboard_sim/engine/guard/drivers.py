"""What gives a plant its inputs while it is being checked."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from evoboard_sim.interface import Actuator, Interface
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op

Driver = Callable[[Sequence[int]], Sequence[int]]
"""Gives the outputs for some readings, both as a program has them."""
LONGEST_HOLDS = (1, 4, 30)


def random_driver(interface: Interface, rng: np.random.Generator) -> Driver:
    """Holds each output for a while: at either end, at rest, or anywhere between."""

    def level(actuator: Actuator) -> int:
        if actuator.wrapper == "bits":
            return int(rng.integers(fixed.LIMIT))
        levels = [actuator.low, actuator.high]
        if actuator.wrapper == "clip":
            levels += [actuator.safe, *rng.uniform(actuator.low, actuator.high, 4).tolist()]
        return actuator.encode(levels[rng.integers(len(levels))])

    def action() -> list[int]:
        number = int(rng.integers(len(interface.actions) + 1))
        return [number, int(rng.uniform(-2, 2) * fixed.ONE)][: interface.outputs]

    def held_outputs() -> Iterator[list[int]]:
        longest = rng.choice(LONGEST_HOLDS) if interface.actuators else 2
        while True:
            outputs = list(map(level, interface.actuators)) or action()
            yield from itertools.repeat(outputs, int(rng.integers(longest)) + 1)

    outputs = held_outputs()
    return lambda readings: next(outputs)


def program_driver(image: bytes) -> Driver:
    memory = interpreter.new_memory(image)

    def tick(readings: Sequence[int]) -> Sequence[int]:
        for slot, reading in enumerate(readings, op.FIRST_SENSOR):
            memory[slot] = reading
        interpreter.tick(image, memory)
        return list(memory[op.FIRST_SENSOR + len(readings) : interpreter.first_cell(image)])

    return tick
