"""The controller's side of a case that Python or an outside simulator runs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoboard_sim.engine.jit import inlined_part, kernel, pointer
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats, Integers, Words, worst_outcomes
from evoboard_sim.interface import Interface
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op

# The rows of a table with a column for each sensor, and then for each actuator.
VALUE, KIND, SCALE, LOW, HIGH, SAFE, CHOICES, FIRST_CHOICE = range(8)
NUMBER, FLAG, BITS, UNCLIPPED = range(4)
KINDS = {"number": NUMBER, "flag": FLAG, "bits": BITS, "clip": NUMBER, "bang-bang": UNCLIPPED}
WORST: Sequence[float] = tuple(worst_outcomes(1, 1).ravel().tolist())


@inlined_part
def _encode(image: Integers, memory: Words, signals: Floats) -> int:
    """`Sensor.encode` for each reading. Returns how many are out of range."""
    outside = 0
    for at in range(image[op.AT_SENSORS]):
        reading = signals[VALUE, at]
        if signals[KIND, at] == NUMBER:
            memory[op.FIRST_SENSOR + at] = fixed.from_float(reading / signals[SCALE, at])
            outside += not signals[LOW, at] <= reading <= signals[HIGH, at]
        elif signals[KIND, at] == FLAG:
            memory[op.FIRST_SENSOR + at] = fixed.ONE * (reading != 0)
        else:
            memory[op.FIRST_SENSOR + at] = int(reading) & fixed.LIMIT
    return outside


@inlined_part
def _decode(image: Integers, memory: Words, signals: Floats) -> None:
    """`Actuator.decode` for each output."""
    for at in range(image[op.AT_SENSORS], signals.shape[1]):
        output = float(memory[op.FIRST_SENSOR + at])
        value = output * (signals[SCALE, at] / fixed.ONE) + signals[SAFE, at]
        if signals[KIND, at] == NUMBER:
            value = min(max(value, signals[LOW, at]), signals[HIGH, at])
        signals[VALUE, at] = output if signals[KIND, at] == BITS else value


@inlined_part
def _tick(image: Integers, memory: Words, signals: Floats) -> int:
    outside = _encode(image, memory, signals)
    interpreter.tick(pointer(image), pointer(memory))
    _decode(image, memory, signals)
    return outside


_answer = kernel(_tick)


@kernel
def _convert(image: Integers, memory: Words, signals: Floats) -> int:
    _decode(image, memory, signals)
    return _encode(image, memory, signals)


@inlined_part
def _fill(image: Integers, signals: Floats, action: NDArray[Any]) -> None:
    """The commands, with `Actuator.choice` for those that stand for numbered actions."""
    for number in range(len(action)):
        at = image[op.AT_SENSORS] + number
        value, choices = signals[VALUE, at], signals[CHOICES, at]
        if choices:
            share = (value - signals[LOW, at]) / (signals[HIGH, at] - signals[LOW, at])
            value = signals[FIRST_CHOICE, at] + min(int(share * choices), choices - 1)
        action[number] = value


@kernel
def _deliver(image: Integers, signals: Floats, action: NDArray[Any]) -> None:
    _fill(image, signals, action)


@kernel
def _answer_into(
    image: Integers, memory: Words, signals: Floats, readings: NDArray[Any], action: NDArray[Any]
) -> int:
    """One call for it all, since each call into NumPy costs as much as the controller does."""
    if len(readings) != image[op.AT_SENSORS]:
        raise ValueError("there must be one reading for each sensor")
    for at in range(len(readings)):
        signals[VALUE, at] = readings[at]
    outside = _tick(image, memory, signals)
    _fill(image, signals, action)
    return outside


def _signal_table(interface: Interface, slack: float) -> Floats:
    sensors = [
        (0, KINDS[each.type], each.scale, each.low - slack, each.high + slack, 0, 0, 0)
        for each in interface.sensors
    ]
    actuators = [
        (0, KINDS[each.wrapper], each.scale, each.low, each.high, each.safe, each.choices, each.first_choice)
        for each in interface.actuators
    ]
    action_and_argument = [(0, kind, 1, 0, 0, 0, 0, 0) for kind in (BITS, UNCLIPPED)][: interface.outputs]
    return np.array(sensors + (actuators or action_and_argument), float).T.copy()


class RunningImage:
    """An image and its memory on the board's interpreter: readings in, commands out."""

    def __init__(self, image: bytes, interface: Interface, slack: float = 0.0) -> None:
        """A reading that passes its range by no more than `slack` is not counted as outside it."""
        self.interface = interface
        self._blank = np.array(interpreter.new_memory(image), np.int32)
        self._memory = self._blank.copy()
        signals = _signal_table(interface, slack)
        self.arrays = (np.frombuffer(image, np.uint8).astype(np.int64), self._memory, signals)
        sensors = len(interface.sensors)
        self.wires: Words = self._memory[op.FIRST_SENSOR :][: sensors + interface.outputs]
        self.outputs: Words = self.wires[sensors:]
        self.readings: Floats = signals[VALUE, :sensors]
        self.commands: Floats = signals[VALUE, sensors:]

    def reset(self) -> None:
        """Forget what delays, integrals and variables hold."""
        self._memory[:] = self._blank

    def convert(self) -> int:
        """With no tick, `readings` go onto the wires and `outputs` to `commands`. Counts those outside."""
        return _convert(*self.arrays)

    def deliver(self, action: NDArray[Any]) -> None:
        """Fill it with `commands`, or with the numbers of the actions that they stand for."""
        image, _, signals = self.arrays
        _deliver(image, signals, action)

    def tick(self, readings: Sequence[float]) -> list[int]:
        """The outputs as the board holds them."""
        self.act(readings)
        outputs: list[int] = self.outputs.tolist()
        return outputs

    def act(self, readings: Sequence[float]) -> list[float]:
        """One value per actuator, in its units."""
        self.readings[:] = _one_each(readings, self.readings)
        _answer(*self.arrays)
        commands: list[float] = self.commands.tolist()
        return commands


def _one_each(readings: Sequence[float], sensors: Floats) -> Sequence[float]:
    if len(readings) != len(sensors):
        raise EvoboardError(f"there are {len(sensors)} sensors, and {len(readings)} readings; give one each")
    return readings


class Episode:
    """One controller on one case. The simulator starts from `seed`, calls `act` each step, and then `end`."""

    has_terminated = False
    """For the simulator to set, if it ends the episode for another reason than that its time is up."""
    cost_so_far = math.nan
    """For the simulator to set before each `act` and before `end`, if it can tell. The audit uses it."""

    def __init__(self, controller: RunningImage, case: Sequence[int]) -> None:
        controller.reset()
        self.case = case
        self.seed = case[0]
        self.steps = 0
        self.out_of_range = 0
        self.outcome: Sequence[float] = WORST
        self.plant: Any = None
        """The `PlainCase`, if the plant is a problem's own Python."""
        self._controller = controller

    def act(self, readings: Sequence[float]) -> list[float]:
        """The commands that answer these readings."""
        commands: list[float] = self.answer(_one_each(readings, self._controller.readings)).tolist()
        return commands

    def answer(self, readings: Sequence[float] | Floats) -> Floats:
        """A quicker `act`. It gives an array, which the next step overwrites."""
        controller = self._controller
        controller.readings[...] = readings
        self.out_of_range += _answer(*controller.arrays)
        self.steps += 1
        return controller.commands

    def answer_into(self, readings: NDArray[Any], action: NDArray[Any]) -> None:
        """The quickest: `answer`, and then `RunningImage.deliver`. Both arrays must have one dimension."""
        image, memory, signals = self._controller.arrays
        self.out_of_range += _answer_into(image, memory, signals, readings, action)
        self.steps += 1

    def read(self, readings: Sequence[float] | Floats) -> int:
        """Put readings on the wires. Returns how many are out of range."""
        self._controller.readings[...] = readings
        return self._controller.convert()

    def end(self, readings: Sequence[float], cost: float, raw: float, hits: int) -> None:
        """The last readings, and the score, as in `Problem`. A cost that is not finite is the worst."""
        if math.isfinite(cost):
            self.outcome = (float(cost), float(raw), float(hits), self.steps, self.out_of_range)

    def result(self) -> Any:
        """What the episode was run for, also if it was cut short."""
        return self.outcome
