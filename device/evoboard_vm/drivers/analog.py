"""An ADC pin. It reads from 0 to 1, the fraction of 3.3 V."""

from evoboard_vm.drivers import Direct


class Analog(Direct):
    resolution = 1 / 65535

    def __init__(self, pin: int) -> None:
        self.pins = (pin,)

    def open(self) -> None:
        from machine import ADC, Pin

        self.adc = ADC(Pin(self.pins[0]))
        self.count = self.adc.read_u16
        if hasattr(ADC, "ATTN_11DB"):
            # Without attenuation an ESP32 stops at about 1 V, and its raw scale differs from chip to chip.
            self.adc.atten(ADC.ATTN_11DB)
            self.count = self.count_calibrated

    def count_calibrated(self) -> int:
        microvolts: int = self.adc.read_uv()  # type: ignore[attr-defined]
        return microvolts // 1000 * 65535 // 3300
