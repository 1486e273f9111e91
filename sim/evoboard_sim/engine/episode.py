"""The controller's side of a case that an outside simulator runs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evoboard_sim.engine.jit import kernel
from evoboard_sim.evaluator import Floats, Words
from evoboard_sim.interface import Interface
from evoboard_vm import interpreter
from evoboard_vm import opcodes as op

# Many simulators give 32-bit floats, so a reading at its bound may round to just beyond it.
RANGE_SLACK = 1e-5


@kernel
def _tick(image: Any, memory: Any) -> None:
    interpreter.tick(image, memory)


class RunningImage:
    """An image and its memory on the board's interpreter: readings in, commands out."""

    def __init__(self, image: bytes, interface: Interface) -> None:
        self.interface = interface
        self._image = np.frombuffer(image, np.uint8).astype(np.int64)
        self._blank = np.array(interpreter.new_memory(image), np.int32)
        self._memory = self._blank.copy()
        sensors = len(interface.sensors)
        self.wires: Words = self._memory[op.FIRST_SENSOR :][: sensors + interface.outputs]
        self._sensors = self.wires[:sensors]
        self._outputs = self.wires[sensors:]

    def reset(self) -> None:
        """Forget what delays, integrals and variables hold."""
        self._memory[:] = self._blank

    def read(self, readings: Sequence[float]) -> None:
        pairs = zip(self.interface.sensors, readings, strict=True)
        self._sensors[:] = [sensor.encode(reading) for sensor, reading in pairs]

    def tick(self, readings: Sequence[float]) -> list[int]:
        """The outputs as the board holds them."""
        self.read(readings)
        self._tick()
        outputs: list[int] = self._outputs.tolist()
        return outputs

    def act(self, readings: Sequence[float]) -> list[float]:
        """One value per actuator, in its units."""
        pairs = zip(self.interface.actuators, self.tick(readings), strict=True)
        return [actuator.decode(output) for actuator, output in pairs]

    def _tick(self) -> None:
        _tick(self._image, self._memory)


class Episode:
    """One controller on one case. The simulator starts from `seed`, calls `act` each step, and then `end`."""

    def __init__(
        self, controller: RunningImage, seed: int, outcome: Floats, tape: list[Words] | None = None
    ) -> None:
        controller.reset()
        self.seed = seed
        self.steps = 0
        self._controller = controller
        self._outcome = outcome
        self._tape = tape
        self._out_of_range = 0

    def act(self, readings: Sequence[float]) -> list[float]:
        """The commands that answer these readings."""
        commands = self._controller.act(readings)
        self.steps += 1
        for sensor, reading in zip(self._controller.interface.sensors, readings, strict=True):
            self._out_of_range += not sensor.low - RANGE_SLACK <= reading <= sensor.high + RANGE_SLACK
        if self._tape is not None:
            self._tape.append(self._controller.wires.copy())
        return commands

    def end(self, readings: Sequence[float], cost: float, raw: float, hits: int) -> None:
        """The last readings, and the score, as in `Problem`. A cost that is not finite is the worst."""
        if math.isfinite(cost):
            self._outcome[:] = (cost, raw, hits, self.steps, self._out_of_range)
        if self._tape is not None:
            self._controller.read(readings)
            self._tape.append(self._controller.wires.copy())
