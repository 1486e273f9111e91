"""An MPU-6050 on I2C. Its axes read m/s^2, up to 4 g, and rad/s, up to 500 degrees a second."""

import math
import time

from evoboard_vm import engine
from evoboard_vm.chip import MACHINE, native
from evoboard_vm.drivers import Part, Source, require
from evoboard_vm.drivers.i2c import OnI2c

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SMPLRT_DIV = 0x19
CONFIG = 0x1A
GYRO_CONFIG = 0x1B
ACCEL_CONFIG = 0x1C
ACCEL_CONFIG_2 = 0x1D
ACCEL_XOUT_H = 0x3B
PWR_MGMT_1 = 0x6B
WHO_AM_I = 0x75
GENUINE = 0x68
# Boards sold under its name often carry an MPU-6500, 9250 or 9255, an ICM-20689 or a copy of one.
RELATIVES = (0x70, 0x71, 0x72, 0x73, 0x98)
MOST_REPEATS = 5
BURST_BYTES = 14


class Axis(Source):
    def __init__(self, chip: "MPU6050", at: int, resolution: float) -> None:
        self.built_on = self.chip = chip
        self.at = at
        self.resolution = resolution

    @native
    def sample(self) -> None:
        data = self.chip.data
        self.value = ((data[self.at] ^ 128) - 128) << 8 | data[self.at + 1]


class MPU6050(OnI2c, Part):
    queue_read: "Any"
    collect: "Any"

    def __init__(self, sda: int, scl: int, bus: int = 0, address: int = 0x68) -> None:
        super().__init__(sda, scl, bus, address)
        self.data = bytearray(BURST_BYTES)
        self.previous = bytearray(BURST_BYTES)
        self.repeats = 0
        self.is_requested = False
        self.has_answered = True
        self.accel_x, self.accel_y, self.accel_z = (Axis(self, at, 9.80665 / 8192) for at in (0, 2, 4))
        self.gyro_x, self.gyro_y, self.gyro_z = (Axis(self, at, math.radians(1 / 65.5)) for at in (8, 10, 12))

    def open(self) -> None:
        super().open()
        time.sleep_ms(100)  # Its registers may not answer sooner after power-up.
        identity = self.get(WHO_AM_I)
        require(
            identity == GENUINE or identity in RELATIVES,
            "the chip calls itself 0x%02x, so it is not an MPU-6050" % identity,
        )
        # Awake on the gyro's clock; 1,000 samples a second, filtered at 44 Hz; 500 degrees/s; 4 g.
        settings = ((PWR_MGMT_1, 1), (SMPLRT_DIV, 0), (CONFIG, 3), (GYRO_CONFIG, 8), (ACCEL_CONFIG, 8))
        for register, setting in settings:
            self.put(register, setting)
        if identity != GENUINE:
            self.put(ACCEL_CONFIG_2, 3)  # Their accelerometer has a filter of its own.
        time.sleep_ms(50)

    def take_bus(self) -> None:
        if MACHINE.endswith("RP2040") and engine.INTERPRETER == "viper":
            from evoboard_vm.drivers import rp2040_i2c

            self.registers = rp2040_i2c.BASES[self.bus]
            self.queue_read = rp2040_i2c.request
            self.collect = rp2040_i2c.collect
            self.request_burst()
            if self.collect(self.registers, self.previous, BURST_BYTES):
                self.request = self.request_burst
                self.samples_last = True
            self.is_requested = False

    @native
    def request_burst(self) -> None:
        if self.is_requested:  # Another sensor failed before the last burst was collected.
            self.collect(self.registers, self.previous, BURST_BYTES)
        if self.has_answered:  # If not, the firmware's own read sets the bus right again.
            self.queue_read(self.registers, ACCEL_XOUT_H, BURST_BYTES)
            self.is_requested = True

    @native
    def sample(self) -> None:
        data = self.previous
        was_requested = self.is_requested
        self.is_requested = False
        # One burst, so that all axes come from the same instant.
        if not was_requested:
            self.read_into(self.address, ACCEL_XOUT_H, data)
            self.has_answered = True
        elif not self.collect(self.registers, data, BURST_BYTES):
            self.has_answered = False
            raise OSError("it does not answer")
        previous = self.previous = self.data
        self.data = data
        # After a dip in its supply the chip still answers, but asleep. Awake, it is never free of noise.
        if data == previous:
            self.repeats += 1
            if self.repeats > MOST_REPEATS:
                raise OSError("its readings have stopped changing")
        else:
            self.repeats = 0
