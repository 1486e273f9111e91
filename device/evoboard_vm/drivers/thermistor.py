"""An NTC thermistor from an ADC pin to ground, with a fixed resistor to 3.3 V. It reads degrees Celsius."""

import math
from array import array

from evoboard_vm.chip import native
from evoboard_vm.drivers import require
from evoboard_vm.drivers.analog import Analog
from evoboard_vm.drivers.derived import Derived

ZERO_CELSIUS = 273.15
COLDEST = -30
HOTTEST = 330
STEP = 2
# Nearer the ends of the ADC's range than this, a reading cannot be told from a broken or shorted wire.
MARGIN = 400


class Thermistor(Derived):
    """`ohms` is its resistance at 25 degrees, and `series` that of the fixed resistor."""

    resolution = 1 / 64

    def __init__(self, pin: int, ohms: float = 10000, beta: float = 3950, series: float = 10000) -> None:
        require(min(ohms, beta, series) > 0, "a thermistor's ohms, beta and series are above 0")
        super().__init__(Analog(pin))
        self.ohms = ohms
        self.beta = beta
        self.series = series

    def describe(self) -> str:
        return "Thermistor(%s)" % self.source.pins

    def open(self) -> None:
        self.counts = array("H", [self.count_at(degrees) for degrees in range(COLDEST, HOTTEST + 1, STEP)])

    def count_at(self, degrees: float) -> int:
        ohms = self.ohms * math.exp(self.beta * (1 / (degrees + ZERO_CELSIUS) - 1 / (25 + ZERO_CELSIUS)))
        return round(65535 * ohms / (ohms + self.series))

    @native
    def sample(self) -> None:
        count = self.source.value
        counts = self.counts
        cold = 0
        hot = len(counts) - 1
        if count > counts[cold] or count > 65535 - MARGIN:
            raise OSError("it is not connected")
        if count <= counts[hot] or count < MARGIN:
            raise OSError("it is shorted, or too hot to read")
        while hot - cold > 1:
            middle = (cold + hot) >> 1
            if counts[middle] >= count:
                cold = middle
            else:
                hot = middle
        within = (counts[cold] - count) * STEP * 64 // (counts[cold] - counts[hot])
        self.value = (COLDEST + cold * STEP) * 64 + within
