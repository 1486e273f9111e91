"""What H-bridges and servos share."""

from evoboard_vm.drivers import Drive, require


class PwmDrive(Drive):
    def __init__(self, pins: "tuple[int, ...]", frequency: int) -> None:
        self.pins = self.pwm_pins = pins
        self.frequency = frequency

    def open(self) -> None:
        from machine import PWM, Pin

        # Without a duty the ESP32 starts at 50%.
        self.channels = [PWM(Pin(pin), freq=self.frequency, duty_u16=0) for pin in self.pins]

    def check(self) -> None:
        # Neighbouring pins of a Pico share one counter, and the last frequency set wins.
        for index, channel in enumerate(self.channels):
            require(
                abs(channel.freq() - self.frequency) * 20 < self.frequency,
                "pin %s shares its PWM frequency with another part; move one of them" % self.pins[index],
            )

    def release(self) -> None:
        for channel in self.channels:
            channel.duty_u16(0)
