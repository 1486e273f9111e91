"""A MAX6675 with a type K thermocouple. It reads degrees Celsius, from 0 to 1023.75."""

from evoboard_vm.drivers import input_pin
from evoboard_vm.drivers.slow import SlowSource

CONVERSION_MS = 230  # Reading it sooner would abort the conversion, and give the old value for ever.
OPEN_THERMOCOUPLE = 0x0004
ALWAYS_ZERO = 0x8002


class MAX6675(SlowSource):
    resolution = 0.25
    occasional_us = 1000
    stale_ms = 1000

    def __init__(self, sck: int, cs: int, so: int) -> None:
        self.pins = (cs,)
        self.bus_pins = (sck, so)

    def open(self) -> None:
        from machine import Pin

        self.deselect = Pin(self.pins[0], Pin.OUT, value=1).value
        self.clock = Pin(self.bus_pins[0], Pin.OUT, value=0).value
        self.data = input_pin(self.bus_pins[1]).value
        self.await_first_reading(CONVERSION_MS)

    def poll(self) -> None:
        word = 0
        self.deselect(0)
        for _ in range(16):
            self.clock(1)
            word = word << 1 | self.data()
            self.clock(0)
        self.deselect(1)
        self.pause(CONVERSION_MS)
        if word & ALWAYS_ZERO:
            self.trouble = "nothing answers"
        elif word & OPEN_THERMOCOUPLE:
            self.trouble = "the thermocouple is not connected"
        elif word >> 3:
            self.accept(word >> 3)
        else:  # A chip without power reads the same, and a heater would chase that for ever.
            self.trouble = "it reads 0, as it does without power"
