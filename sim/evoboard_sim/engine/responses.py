"""What images answer to given readings, with no plant."""

import numpy as np

from evoboard_sim.engine.jit import kernel, pointer
from evoboard_sim.engine.stepping import unpack_image
from evoboard_sim.evaluator import Floats, Images, Integers, Words
from evoboard_vm import interpreter
from evoboard_vm import opcodes as op


@kernel
def _respond(images: Images, readings: Words, code: Integers, words: Words, outputs: Floats) -> None:
    image, memory = pointer(code), pointer(words)
    cases, ticks, sensors = readings.shape
    for index in range(len(outputs)):
        unpack_image(images, index, image)
        for case in range(cases):
            interpreter.reset(image, memory)
            for tick in range(ticks):
                for sensor in range(sensors):
                    memory[op.FIRST_SENSOR + sensor] = readings[case, tick, sensor]
                interpreter.tick(image, memory)
                for output in range(outputs.shape[3]):
                    outputs[index, case, tick, output] = memory[op.FIRST_SENSOR + sensors + output]


def respond(images: Images, readings: Words, output_count: int) -> Floats:
    """From readings of shape (cases, ticks, sensors) to outputs of shape (images, cases, ticks, outputs)."""
    outputs = np.empty((images.total, *readings.shape[:2], output_count))
    code = np.empty(op.MAX_IMAGE_BYTES, np.int64)
    memory = np.empty(op.MAX_SLOTS + op.MAX_STACK, np.int32)
    _respond(images, readings, code, memory, outputs)
    return outputs
