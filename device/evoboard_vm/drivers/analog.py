"""An ADC pin. It reads from 0 to 1, the fraction of full scale."""

from evoboard_vm.drivers import Source


class Analog(Source):
    resolution = 1 / 65535

    def __init__(self, pin: int) -> None:
        self.pins = (pin,)

    def open(self) -> None:
        from machine import ADC, Pin

        self.adc = ADC(Pin(self.pins[0]))
        if hasattr(ADC, "ATTN_11DB"):  # Without attenuation an ESP32 stops at about 1 V.
            self.adc.atten(ADC.ATTN_11DB)

    def sample(self) -> None:
        self.value = self.adc.read_u16()
