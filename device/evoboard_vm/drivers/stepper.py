"""A stepper motor behind a step-and-direction driver: an A4988, DRV8825 or TMC2209."""

from evoboard_vm.drivers import require
from evoboard_vm.drivers.pwm import PwmDrive

SLOWEST_HZ = 10  # A Pico's PWM cannot go much slower.
HALF_DUTY = 32768


class Stepper(PwmDrive):
    """The level is its speed, up to `steps_per_second`. `enable` is low while it is driven."""

    occasional_us = 100

    def __init__(self, step: int, direction: int, steps_per_second: int, enable: "int | None" = None) -> None:
        require(100 <= steps_per_second <= 100000, "steps_per_second is from 100 to 100000")
        super().__init__((step,), int(steps_per_second))
        self.pins = (step, direction) if enable is None else (step, direction, enable)
        self.retuned_pins = (step,)

    def open(self) -> None:
        from machine import Pin

        super().open()
        self.direction = Pin(self.pins[1], Pin.OUT, value=0)
        self.disable = [Pin(pin, Pin.OUT, value=1) for pin in self.pins[2:]]
        self.hertz = self.frequency

    def write(self, level: int) -> None:
        mask = self.mask
        hertz = (abs(level) >> 2) * self.frequency >> 13
        for pin in self.disable:
            pin.value(~mask & 1)
        if hertz < SLOWEST_HZ:
            self.set_duty(0)
            return
        self.direction.value(mask & 1 if level > 0 else 0)
        if hertz != self.hertz:
            self.channels[0].freq(hertz)
            self.hertz = hertz
        self.set_duty(HALF_DUTY & mask)

    def release(self) -> None:
        super().release()
        for pin in self.disable:
            pin.value(1)
