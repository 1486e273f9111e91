"""A DC motor behind an H-bridge with two inputs, such as a DRV8833, DRV8871, TB6612 or L298N."""

from evoboard_vm.drivers.pwm import PwmDrive


class HBridge(PwmDrive):
    def __init__(self, forward: int, backward: int, frequency: int = 20000) -> None:
        super().__init__((forward, backward), frequency)

    def write(self, level: int) -> None:
        driven = 1 if level < 0 else 0
        self.channels[1 - driven].duty_u16(0)
        self.channels[driven].duty_u16(min(abs(level) << 1, 65535))
