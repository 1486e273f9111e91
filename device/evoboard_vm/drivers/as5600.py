"""An AS5600 magnetic angle sensor on I2C. It reads radians from `zero`, and counts whole turns."""

import math

from evoboard_vm.chip import native
from evoboard_vm.drivers import Source
from evoboard_vm.drivers.i2c import OnI2c

ADDRESS = 0x36
STATUS = 0x0B
RAW_ANGLE = 0x0C
MAGNET_DETECTED = 0x20
TURN = 4096
HALF_TURN = 2048


class AS5600(OnI2c, Source):
    """It starts within half a turn of `zero`, and must turn less than that between samples."""

    resolution = 2 * math.pi / TURN

    def __init__(self, sda: int, scl: int, bus: int = 0, zero: float = 0.0) -> None:
        super().__init__(sda, scl, bus, ADDRESS)
        self.zero = round(zero / self.resolution)
        self.data = bytearray(2)
        self.turned = 0

    @native
    def sample(self) -> None:
        if not self.get(STATUS) & MAGNET_DETECTED:
            raise OSError("it finds no magnet")
        data = self.data
        self.read_into(ADDRESS, RAW_ANGLE, data)
        angle = (data[0] << 8 | data[1]) - self.zero
        self.turned += ((angle - self.turned + HALF_TURN) & (TURN - 1)) - HALF_TURN
        self.value = self.turned
