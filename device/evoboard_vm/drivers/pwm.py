"""What drives on PWM pins share, and the simplest of them: a MOSFET that switches a fan, lamp or heater."""

from evoboard_vm.chip import viper
from evoboard_vm.drivers import PinDrive, require

FULL_DUTY = 65535


class PwmDrive(PinDrive):
    def __init__(self, pins: "tuple[int, ...]", frequency: int) -> None:
        self.pins = self.pwm_pins = pins
        self.frequency = frequency

    def open(self) -> None:
        from machine import PWM, Pin

        # Without a duty the ESP32 starts at 50%.
        self.channels = [PWM(Pin(pin), freq=self.frequency, duty_u16=0) for pin in self.pwm_pins]
        self.set_duty = self.channels[0].duty_u16

    def check(self) -> None:
        # Neighbouring pins of a Pico share one counter, and the last frequency set wins.
        for index, channel in enumerate(self.channels):
            require(
                abs(channel.freq() - self.frequency) * 20 < self.frequency,
                "pin %s shares its PWM frequency with another part; move one of them" % self.pwm_pins[index],
            )

    def release(self) -> None:
        for channel in self.channels:
            channel.duty_u16(0)


class Pwm(PwmDrive):
    is_one_way = True

    def __init__(self, pin: int, frequency: int = 1000) -> None:
        super().__init__((pin,), frequency)

    @viper
    def write(self, level: int) -> None:
        if level < 0:
            level = 0
        self.set_duty(((level << 1) - (level >> 15)) & int(self.mask))
