"""DC motors behind H-bridges."""

from evoboard_vm.chip import native, viper
from evoboard_vm.drivers import require
from evoboard_vm.drivers.pwm import FULL_DUTY, PwmDrive


class HBridge(PwmDrive):
    """PWM on a bridge's two inputs: a DRV8833, DRV8871, TB6612 or L298N.

    With slow decay the bridge brakes between pulses, so speed follows the level. With fast decay most
    bridges coast, and a motor may not turn below half of full drive.
    """

    def __init__(self, forward: int, backward: int, frequency: int = 20000, decay: str = "slow") -> None:
        require(decay in ("slow", "fast"), 'decay is "slow" or "fast"')
        super().__init__((forward, backward), frequency)
        self.brakes = decay == "slow"

    def open(self) -> None:
        super().open()
        self.set_forward, self.set_backward = (channel.duty_u16 for channel in self.channels)

    @viper
    def write(self, level: int) -> None:
        if level < 0:
            level = 0 - level
            set_driven = self.set_backward
            set_other = self.set_forward
        else:
            set_driven = self.set_forward
            set_other = self.set_backward
        duty = (level << 1) - (level >> 15)
        mask = int(self.mask)
        if self.brakes:
            set_driven(FULL_DUTY & mask)
            set_other((FULL_DUTY - duty) & mask)
        else:
            set_other(0)
            set_driven(duty & mask)


class PwmDirection(PwmDrive):
    """PWM on one pin, and the direction on two (TB6612, L298N) or on one (DRV8838, MD10C)."""

    def __init__(self, pwm: int, forward: int, backward: "int | None" = None, frequency: int = 20000) -> None:
        super().__init__((pwm,), frequency)
        self.pins = (pwm, forward) if backward is None else (pwm, forward, backward)

    def open(self) -> None:
        from machine import Pin

        super().open()
        self.directions = [Pin(pin, Pin.OUT, value=0) for pin in self.pins[1:]]

    @native
    def write(self, level: int) -> None:
        mask = self.mask
        is_high = 0 if level < 0 else 1
        for pin in self.directions:
            pin.value(is_high & mask)
            is_high ^= 1
        level = abs(level)
        self.set_duty(((level << 1) - (level >> 15)) & mask)

    def release(self) -> None:
        super().release()
        for pin in self.directions:
            pin.value(0)
