"""The signal paths between a controller and a plant. All of it runs both compiled and as plain Python."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic

from evoboard_sim.declarations import Reading
from evoboard_sim.machines.wiring import InputChannel, OutputChannel
from evoboard_sim.noise import Noise
from evoboard_sim.problem import State
from evoboard_sim.translator.maths import whole_below
from evoboard_sim.translator.state.sampling import PARAMETERS


def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def toward(value: float, goal: float, stride: float) -> float:
    return goal if stride == math.inf else clip(goal, value - stride, value + stride)


def bell(noise: Noise) -> float:
    """Nearly normal, for a fraction of the work: the sum of three stretches of one draw's bits."""
    first = noise.uniform()
    second, third = first * 2.0**10, first * 2.0**20
    return 2 * (first + (second - whole_below(second)) + (third - whole_below(third))) - 3


def misread(value: float, errors: Reading, bias: float, noise: Noise) -> float:
    if errors.bias:
        value += bias
    if errors.noise:
        value += errors.noise * bell(noise)
    if errors.quantum:
        value = errors.quantum * round(value * (1 / errors.quantum))
    return value


def trips(channel: InputChannel, reading: float) -> bool:
    return (channel.trip_low is not None and reading < channel.trip_low) or (
        channel.trip_high is not None and reading > channel.trip_high
    )


def shared_out(numbers: Any, shapes: Sequence[tuple[int, ...]]) -> list[Any]:
    """As many arrays of these shapes, in their order, as the numbers fill."""
    parts, used = [], 0
    for shape in shapes:
        if used < len(numbers):
            end = used + math.prod(shape)
            assert end <= len(numbers), "derivatives() must give a rate for each number of a field"
            parts.append(numbers[used:end].reshape(shape) if shape else numbers[used])
            used = end
    assert used == len(numbers), "derivatives() gives more rates than the state has numbers"
    return parts


@dataclass
class DelayLine:
    """One actuator's commands on their way to the plant."""

    queue: list[float]
    """As the rig drove them, the newest first."""
    effect: float

    def limited(self, channel: OutputChannel, command: float) -> float:
        return toward(self.queue[0], clip(command, channel.low, channel.high), channel.stride)

    def deliver(self, channel: OutputChannel, driven: float, lag: float, period: float) -> float:
        """A lag that is not a whole number of steps blends two commands. Weights beat indexing in lanes."""
        self.queue = [driven, *self.queue[:-1]]
        if len(self.queue) > 1:
            driven = sum([each * max(0.0, 1 - abs(lag - age)) for age, each in enumerate(self.queue)])
        drive, safe = channel.drive, channel.actuator.safe
        if drive.dead_band:
            driven -= clip(driven - safe, -drive.dead_band, drive.dead_band)
        if drive.saturation < math.inf:
            driven = clip(driven, safe - drive.saturation, safe + drive.saturation)
        self.effect = toward(self.effect, driven, drive.slew * period)
        return self.effect


@dataclass
class Case(Generic[State]):
    """One case of a machine: the state that the `Problem` methods see."""

    state: State
    machine: Any = field(metadata={PARAMETERS: True})
    """The machine with this case's parameters; `self` in the methods that describe the plant."""
    noise: Noise
    readings: list[float]
    biases: list[float]
    lines: list[DelayLine]
    timers: list[int]
    """Steps until each setpoint and disturbance is drawn again, and a spare, since none may be empty."""
    steps: int = 0
    total: float = 0.0
    worst: float = 0.0

    def read(self, inputs: Sequence[InputChannel]) -> None:
        values = self.machine.measure(self.state)
        assert len(values) == len(inputs), "measure() must return one value per sensor"
        self.readings = [
            misread(value, channel.errors, bias, self.noise)
            for value, channel, bias in zip(values, inputs, self.biases, strict=False)
        ]
