"""A VL53L0X laser ranger on I2C. It reads metres, about 30 times a second, and 2 if nothing is in reach.

ST documents the chip only through its C library, from which the registers and their order are known.
"""

import time

from evoboard_vm.drivers import require
from evoboard_vm.drivers.i2c import OnI2c
from evoboard_vm.drivers.slow import SlowSource

ADDRESS = 0x29
START = 0x00
SEQUENCE = 0x01
INTERRUPT_CONFIG = 0x0A
INTERRUPT_CLEAR = 0x0B
INTERRUPT_STATUS = 0x13
RESULT = 0x14
PAD_VOLTAGE = 0x89
STOP_VARIABLE = 0x91
SOFT_RESET = 0xBF
MODEL_ID = 0xC0
NEW_SAMPLE = 4
BACK_TO_BACK = 2
RANGE_VALID = 11
LAST_HARDWARE_FAULT = 3
TOO_NEAR = (8, 10)
REACH_MM = 2000


class VL53L0X(OnI2c, SlowSource):
    resolution = 0.001
    occasional_us = 900
    stale_ms = 300

    def __init__(self, sda: int, scl: int, bus: int = 0) -> None:
        super().__init__(sda, scl, bus, ADDRESS)
        self.result = bytearray(12)

    def open(self) -> None:
        super().open()
        # It goes on ranging through a reset of the board.
        for is_running in (0, 1):
            self.put(SOFT_RESET, is_running)
            time.sleep_ms(5)
        identity = self.get(MODEL_ID)
        require(identity == 0xEE, "the chip calls itself 0x%02x, so it is not a VL53L0X" % identity)
        self.put(PAD_VOLTAGE, self.get(PAD_VOLTAGE) | 1)
        self.put(0x88, 0)
        self.show_hidden_page(True)
        stop_variable = self.get(STOP_VARIABLE)
        self.show_hidden_page(False)
        self.put(INTERRUPT_CONFIG, NEW_SAMPLE)
        self.put(INTERRUPT_CLEAR, 1)
        self.calibrate(step=1, start=0x41)  # Of the detectors' voltage.
        self.calibrate(step=2, start=0x01)  # Of the phase.
        self.put(SEQUENCE, 0xE8)
        self.show_hidden_page(True)
        self.put(STOP_VARIABLE, stop_variable)
        self.show_hidden_page(False)
        self.put(START, BACK_TO_BACK)
        self.await_first_reading()

    def show_hidden_page(self, is_shown: bool) -> None:
        settings = ((0x80, 1), (0xFF, 1), (0, 0)) if is_shown else ((0, 1), (0xFF, 0), (0x80, 0))
        for register, setting in settings:
            self.put(register, setting)

    def calibrate(self, step: int, start: int) -> None:
        self.put(SEQUENCE, step)
        self.put(START, start)
        for _ in range(100):
            time.sleep_ms(5)
            if self.get(INTERRUPT_STATUS) & 7:
                self.put(INTERRUPT_CLEAR, 1)
                self.put(START, 0)
                return
        raise OSError("its calibration does not end")

    def poll(self) -> None:
        if not self.get(INTERRUPT_STATUS) & 7:
            return
        result = self.result
        self.read_into(ADDRESS, RESULT, result)
        self.put(INTERRUPT_CLEAR, 1)
        status = result[0] >> 3 & 15
        if status == RANGE_VALID or status in TOO_NEAR:
            self.accept(min(result[10] << 8 | result[11], REACH_MM))
        elif status > LAST_HARDWARE_FAULT:
            self.accept(REACH_MM)
