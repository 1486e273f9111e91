"""An ADC pin. It reads from 0 to 1, the fraction of 3.3 V."""

from evoboard_vm.drivers import Source


class Analog(Source):
    resolution = 1 / 65535

    def __init__(self, pin: int) -> None:
        self.pins = (pin,)

    def open(self) -> None:
        from machine import ADC, Pin

        self.adc = ADC(Pin(self.pins[0]))
        self.is_esp32 = hasattr(ADC, "ATTN_11DB")
        if self.is_esp32:  # Without attenuation it stops at about 1 V.
            self.adc.atten(ADC.ATTN_11DB)

    def sample(self) -> None:
        if self.is_esp32:  # Its raw scale differs from chip to chip; `read_uv` is calibrated.
            self.value = self.adc.read_uv() // 1000 * 65535 // 3300  # type: ignore[attr-defined]
        else:
            self.value = self.adc.read_u16()
