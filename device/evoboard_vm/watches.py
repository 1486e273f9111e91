"""Trips that compare a reading with what the outputs are doing. They raise OSError, as sensors do."""

from evoboard_vm import fixed
from evoboard_vm.chip import native
from evoboard_vm.drivers import require
from evoboard_vm.drivers.derived import Rate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from evoboard_vm.channels import Input, Output


class Push:
    """What an output was when the reading halted, and a beat ago."""

    def __init__(self, output: "Output") -> None:
        self.output = output
        self.held = self.before = 0


class Stuck:
    """A reading that stays the same while an output pushes one way at over a quarter of its range.

    One that crept to a halt may be holding its target, against gravity or the loss of heat. That counts
    only once the push is near its limit, or a quarter of its range from where it was at the halt.
    """

    def __init__(self, watched: "Input", outputs: "Sequence[Output]", beats: int) -> None:
        source: Any = watched.source
        while isinstance(source, Rate):
            source = source.source
        self.counted: Any = watched if callable(source) else source
        self.pushes = [Push(output) for output in outputs]
        self.beats = beats
        self.last = 0
        self.finest = fixed.LIMIT
        self.start()

    def start(self) -> None:
        self.has_crept = False
        self.still = self.pushed = 0
        for push in self.pushes:
            push.held = push.before = 0

    @native
    def check(self) -> None:
        value = self.counted.value
        change = value - self.last
        if change:
            if change < 0:
                change = 0 - change
            if change < self.finest:
                self.finest = change
            self.has_crept = change <= self.finest << 1
            self.last = value
            self.still = self.pushed = 0
            return
        is_settling = self.still <= self.beats >> 2
        if is_settling:
            self.still += 1
        pushed = 0
        for push in self.pushes:
            output = push.output
            value = output.signals[output.slot]
            quarter = output.quarter
            if is_settling:
                push.held = value
            # A weak or reversing drive may rightly leave the machine where it is.
            if (value > quarter or value + quarter < 0) and value ^ push.before >= 0:
                is_holding = self.has_crept and 0 <= value - push.held + quarter <= quarter << 1
                if not is_holding or value > output.nearly_most or value < output.nearly_least:
                    pushed = self.pushed + 1
            push.before = value
        self.pushed = pushed
        if pushed > self.beats:
            raise OSError("it does not change while the outputs are driven")


class Warming:
    """While `output` is near its limit, the reading must rise `by` so much `within` so many seconds.

    That finds a probe that has fallen out, or a dead heater. For a cooler, `by` is negative.
    """

    def __init__(self, output: str, *, by: float, within: float) -> None:
        require(
            isinstance(by, (int, float)) and by and isinstance(within, (int, float)) and within > 0,
            'write Warming("HEAT", by=2, within=60), in the reading\'s units and in seconds',
        )
        self.name = output
        self.by = by
        self.within = within

    def bind(self, watched: "Input", output: "Output", beat_us: int) -> None:
        self.watched = watched
        self.output = output
        self.sign = 1 if self.by > 0 else -1
        self.rise = max(1, fixed.from_float(abs(self.by) / watched.scale))
        self.beats = round(self.within * 1e6 / beat_us)
        self.complaint = "it moved by less than %g %s in %g s with %s near its limit" % (
            abs(self.by),
            watched.unit,
            self.within,
            output.name,
        )
        self.start()

    def start(self) -> None:
        self.driven = 0

    def check(self) -> None:
        value = self.sign * self.watched.value
        if not self.driven or value - self.lowest >= self.rise:
            self.driven = 0
            self.lowest: int = value
        elif value < self.lowest:
            self.lowest = value
        if not self.output.nearly_least <= self.output.value <= self.output.nearly_most:
            self.driven += 1
        elif self.driven:  # Counting down, not starting again, so that a brief dip hides nothing.
            self.driven -= 1
        if self.driven > self.beats:
            raise OSError(self.complaint)
