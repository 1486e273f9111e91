"""An MPU-6050 on I2C. Its axes read m/s^2, up to 4 g, and rad/s, up to 500 degrees a second."""

import math
import time

from evoboard_vm.drivers import Part, Source, require

SMPLRT_DIV = 0x19
CONFIG = 0x1A
GYRO_CONFIG = 0x1B
ACCEL_CONFIG = 0x1C
ACCEL_XOUT_H = 0x3B
PWR_MGMT_1 = 0x6B
WHO_AM_I = 0x75
MOST_REPEATS = 5


class Axis(Source):
    def __init__(self, chip: "MPU6050", at: int, resolution: float) -> None:
        self.built_on = chip
        self.data = chip.data
        self.at = at
        self.resolution = resolution

    def sample(self) -> None:
        self.value = ((self.data[self.at] ^ 128) - 128) << 8 | self.data[self.at + 1]


class MPU6050(Part):
    def __init__(self, sda: int, scl: int, bus: int = 0, address: int = 0x68) -> None:
        self.bus_pins = (sda, scl)
        self.bus = bus
        self.address = address
        self.data = bytearray(14)
        self.previous = bytearray(14)
        self.repeats = 0
        self.accel_x, self.accel_y, self.accel_z = (Axis(self, at, 9.80665 / 8192) for at in (0, 2, 4))
        self.gyro_x, self.gyro_y, self.gyro_z = (Axis(self, at, math.radians(1 / 65.5)) for at in (8, 10, 12))

    def open(self) -> None:
        from machine import I2C, Pin

        sda, scl = self.bus_pins
        self.i2c = I2C(self.bus, sda=Pin(sda), scl=Pin(scl), freq=400000)
        time.sleep_ms(100)  # Its registers may not answer sooner after power-up.
        identity = self.i2c.readfrom_mem(self.address, WHO_AM_I, 1)[0]
        require(identity == 0x68, "the chip calls itself 0x%02x, so it is not an MPU-6050" % identity)
        # Awake on the gyro's clock; 1,000 samples a second, filtered at 44 Hz; 500 degrees/s; 4 g.
        settings = ((PWR_MGMT_1, 1), (SMPLRT_DIV, 0), (CONFIG, 3), (GYRO_CONFIG, 8), (ACCEL_CONFIG, 8))
        for register, setting in settings:
            self.i2c.writeto_mem(self.address, register, bytes([setting]))
        time.sleep_ms(50)

    def sample(self) -> None:
        # One burst, so that all axes come from the same instant.
        self.i2c.readfrom_mem_into(self.address, ACCEL_XOUT_H, self.data)
        # After a dip in its supply the chip still answers, but asleep. Awake, it is never free of noise.
        if self.data == self.previous:
            self.repeats += 1
            if self.repeats > MOST_REPEATS:
                raise OSError("its readings have stopped changing")
        else:
            self.repeats = 0
            for at in range(14):
                self.previous[at] = self.data[at]
