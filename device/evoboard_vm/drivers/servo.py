"""A hobby servo. The level is its angle or, if it rotates continuously, its speed."""

from evoboard_vm.drivers import require
from evoboard_vm.drivers.pwm import PwmDrive


class Servo(PwmDrive):
    settle_ms = 300

    def __init__(self, pin: int, shortest_us: int = 1000, longest_us: int = 2000) -> None:
        require(400 <= shortest_us < longest_us <= 2600, "servo pulses lie between 400 and 2600 us")
        super().__init__((pin,), 50)
        self.middle_ns = int(shortest_us + longest_us) * 500
        self.span_us = int(longest_us - shortest_us)

    def write(self, level: int) -> None:
        self.channels[0].duty_ns((self.middle_ns + ((level * self.span_us >> 8) * 1000 >> 8)) & self.mask)

    def stop(self, level: int) -> None:
        self.write(level)
