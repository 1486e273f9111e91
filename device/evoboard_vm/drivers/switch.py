"""A button or limit switch between a pin and ground. It reads 1 while closed."""

from evoboard_vm.drivers import Source


class Switch(Source):
    def __init__(self, pin: int) -> None:
        self.pins = (pin,)

    def open(self) -> None:
        from machine import Pin

        self.pin = Pin(self.pins[0], Pin.IN, Pin.PULL_UP)

    def sample(self) -> None:
        self.value = 1 - self.pin.value()
