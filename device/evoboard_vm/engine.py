"""Loads an image onto the fastest interpreter that works on this board."""

from array import array

from evoboard_vm import interpreter, loader, selftest
from evoboard_vm import opcodes as op

tick = interpreter.tick
INTERPRETER = "plain"
try:
    from evoboard_vm import viper

    if selftest.passes(viper.tick):  # type: ignore[arg-type]
        tick = viper.tick  # type: ignore[assignment]
        INTERPRETER = "viper"
except Exception:
    # Firmware that cannot run it raises SyntaxError, ValueError or MemoryError; CPython, ImportError.
    pass


class Program:
    """A verified image. Each of its memories is one independent run."""

    def __init__(self, image: bytes) -> None:
        loader.verify(image)
        self.image = image
        self.tick = tick
        self.sensors = image[op.AT_SENSORS]
        self.outputs = image[op.AT_OUTPUTS]
        self.first_output = op.FIRST_SENSOR + self.sensors

    def new_memory(self) -> "array[int]":
        return interpreter.new_memory(self.image)

    def reset(self, memory: "array[int]") -> None:
        interpreter.reset(self.image, memory)


def load(image: bytes) -> Program:
    """Raises `loader.ImageError` unless the image is safe to run."""
    return Program(image)
