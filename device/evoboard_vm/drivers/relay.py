"""A relay, solid-state relay or MOSFET that is on for a share of each cycle."""

import time

from evoboard_vm import fixed
from evoboard_vm.drivers import PinDrive, require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# A pulse ends on a beat of the loop, so it may be this much too long. The next cycle makes up for it.
MOST_SURPLUS_MS = 40


class Relay(PinDrive):
    """It switches on at most once a cycle, and off as soon as the level's share of the cycle is given."""

    is_one_way = True
    is_on: bool
    given_ms: int
    began: "Any"
    written: "Any"

    def __init__(self, pin: int, cycle: float = 2.0, active_low: bool = False) -> None:
        require(0.1 <= cycle <= 120, "a relay's cycle is from 0.1 to 120 seconds")
        self.pins = (pin,)
        self.cycle_ms = round(cycle * 1000)
        self.off = 1 if active_low else 0

    def open(self) -> None:
        from machine import Pin

        self.pin = Pin(self.pins[0], Pin.OUT, value=self.off)
        self.release()

    def writer(self, armed: bool) -> "Callable[[int], None]":
        if armed:
            self.release()  # Timing it has moved the cycle on.
        return super().writer(armed)

    def write(self, level: int) -> None:
        now = time.ticks_ms()
        if self.is_on:
            self.given_ms += time.ticks_diff(now, self.written)
        self.written = now
        due_ms = (level >> 2) * self.cycle_ms >> 13
        if not 0 <= time.ticks_diff(now, self.began) < self.cycle_ms:
            self.began = now
            self.given_ms = 0 if self.is_on else max(0, min(self.given_ms - due_ms, MOST_SURPLUS_MS))
            self.is_on = self.has_pulsed = False
        if self.given_ms >= due_ms and level < fixed.ONE:
            self.is_on = False
        elif not self.has_pulsed:
            self.is_on = self.has_pulsed = True
        self.pin.value(self.off ^ (self.mask & 1 if self.is_on else 0))

    def release(self) -> None:
        self.pin.value(self.off)
        self.is_on = self.has_pulsed = False
        self.given_ms = 0
        self.began = self.written = time.ticks_ms()

    def stop(self, level: int) -> None:
        """Nothing would end a pulse that began now."""
        self.release()
