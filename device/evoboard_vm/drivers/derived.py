"""Readings computed from another source."""

import time

from evoboard_vm import fixed
from evoboard_vm.drivers import Source, require


class Derived(Source):
    def __init__(self, source: Source) -> None:
        require(isinstance(source, Source), "%s needs a sensor driver to read" % type(self).__name__)
        self.built_on = self.source = source


class Rate(Derived):
    """The source's change per second, over its last `samples` samples."""

    def __init__(self, source: Source, samples: int = 2) -> None:
        super().__init__(source)
        require(1 <= samples <= 100, "Rate takes from 1 to 100 samples")
        self.resolution = source.resolution * 1000000 / (256 * fixed.ONE)
        self.samples = samples

    def open(self) -> None:
        self.source.sample()
        self.values = [self.source.value] * self.samples
        self.times = [time.ticks_us()] * self.samples
        self.oldest = 0

    def sample(self) -> None:
        now = time.ticks_us()
        value = self.source.value
        at = self.oldest
        elapsed = time.ticks_diff(now, self.times[at])
        change = max(-0x1FFFFF, min(0x1FFFFF, value - self.values[at]))
        self.value = fixed.divide(change << 8, max(elapsed, 1))
        self.values[at] = value
        self.times[at] = now
        self.oldest = (at + 1) % self.samples


class Below(Derived):
    """A flag: 1 while the source reads less than `threshold`, in the source's own units."""

    def __init__(self, source: Source, threshold: float) -> None:
        super().__init__(source)
        self.threshold = round(threshold / source.resolution)
        require(abs(self.threshold) <= fixed.LIMIT, "the threshold is beyond what the source can read")

    def sample(self) -> None:
        self.value = 1 if self.source.value < self.threshold else 0
