"""Readings computed from another source."""

import time

from evoboard_vm import fixed
from evoboard_vm.chip import native
from evoboard_vm.drivers import Source, require

LONGEST_WINDOW_US = 500000000  # Beyond this the board's clock wraps.
MOST_CHANGE = 0xFFFFF


class Derived(Source):
    def __init__(self, source: Source) -> None:
        require(isinstance(source, Source), "%s needs a sensor driver to read" % type(self).__name__)
        self.built_on = self.source = source


class Rate(Derived):
    """The source's change per second, over the last `samples` ticks."""

    once_a_tick = True

    def __init__(self, source: Source, samples: int = 2) -> None:
        super().__init__(source)
        require(isinstance(samples, int) and 1 <= samples <= 100, "Rate takes from 1 to 100 samples")
        self.samples = samples
        self.resolution = None  # type: ignore[assignment]  # It depends on the period.

    def set_period(self, period_us: int) -> None:
        window_us = self.samples * period_us
        require(window_us <= LONGEST_WINDOW_US, "a Rate spans at most 500 s; give it fewer samples")
        self.period_us = period_us
        # Time is counted in units of which the window has under 4096, so that no product needs the heap.
        self.shift = 0
        while window_us >> self.shift >= 4096:
            self.shift += 1
        self.window = window_us >> self.shift
        self.resolution = self.source.resolution * 1000000 / 256 / (self.window << self.shift)

    def open(self) -> None:
        self.source.sample()
        now = time.ticks_us()
        self.values = [self.source.value] * self.samples
        self.times = [time.ticks_add(now, -age * self.period_us) for age in range(self.samples - 1, -1, -1)]
        self.oldest = self.value = 0

    @native
    def sample(self) -> None:
        now = time.ticks_us()
        value = self.source.value
        at = self.oldest
        times = self.times
        window = self.window
        elapsed = time.ticks_diff(now, times[at]) >> self.shift
        change = value - self.values[at]
        if not -MOST_CHANGE < change < MOST_CHANGE:
            change = MOST_CHANGE if change > 0 else -MOST_CHANGE
        if not window >> 1 <= elapsed < 0x40000:
            elapsed = window >> 1 if 0 <= elapsed < window else 0x40000
        change <<= 8
        rate = change // elapsed * window + change % elapsed * window // elapsed
        # Just after another sample, as at arming, one count would look like a great speed.
        if not 0 <= time.ticks_diff(now, times[at - 1]) < self.period_us >> 1:
            self.value = rate
            self.values[at] = value
            times[at] = now
            self.oldest = (at + 1) % self.samples


class Below(Derived):
    """A flag: 1 while the source reads less than `threshold`, in the source's own units."""

    def __init__(self, source: Source, threshold: float) -> None:
        super().__init__(source)
        self.threshold = threshold

    def set_period(self, period_us: int) -> None:
        self.counts = round(self.threshold / self.source.resolution)
        require(abs(self.counts) <= fixed.LIMIT, "the threshold is beyond what the source can read")

    def sample(self) -> None:
        self.value = 1 if self.source.value < self.counts else 0
