"""A DS18B20 thermometer, alone on its pin with 4.7k to 3.3 V. It reads degrees Celsius."""

from evoboard_vm.drivers.slow import SlowSource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RESET = -1
SKIP_ROM = 0xCC
CONVERT = 0x44
READ_SCRATCHPAD = 0xBE
SCRIPT = (RESET, SKIP_ROM, CONVERT, RESET, SKIP_ROM, READ_SCRATCHPAD)
CONVERSION_MS = 750
# What it holds from power-up until a conversion: 85 degrees, with a count that no true 85 has.
POWER_UP_READING = 0x550
POWER_UP_COUNT = 0x0C


class DS18B20(SlowSource):
    """Each sample moves one byte over the wire, so a reading takes 750 ms and 15 samples."""

    resolution = 1 / 16
    occasional_us = 1200
    stale_ms = 3500  # Long enough to ride out two damaged readings.

    def __init__(self, pin: int) -> None:
        self.pins = (pin,)
        self.scratchpad = bytearray(9)
        self.stage = 0

    def open(self) -> None:
        from machine import Pin

        self.wire: Any = __import__("_onewire")
        self.pin = Pin(self.pins[0], Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
        self.await_first_reading()

    def poll(self) -> None:
        stage = self.stage
        self.stage += 1
        if stage >= len(SCRIPT):
            self.scratchpad[stage - len(SCRIPT)] = self.wire.readbyte(self.pin)
            if self.stage == len(SCRIPT) + len(self.scratchpad):
                self.stage = 0
                self.judge()
        elif SCRIPT[stage] != RESET:
            self.wire.writebyte(self.pin, SCRIPT[stage])
            if SCRIPT[stage] == CONVERT:
                self.pause(CONVERSION_MS)
        elif not self.wire.reset(self.pin):
            self.stage = 0
            self.trouble = "nothing answers"

    def judge(self) -> None:
        data = self.scratchpad
        reading = ((data[1] ^ 128) - 128) << 8 | data[0]
        # A wire that is held low gives zeros, whose checksum is right; the configuration byte is never 0.
        if self.wire.crc8(data) or not data[4]:
            self.trouble = "its readings arrive damaged"
        elif reading == POWER_UP_READING and data[6] == POWER_UP_COUNT:
            self.trouble = "it loses power while it measures"
        else:
            self.accept(reading)
