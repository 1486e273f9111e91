"""Tilt and turn from an MPU-6050 mounted with x forward, y to the left and z up."""

import math
import time

from evoboard_vm.chip import ptr8, viper
from evoboard_vm.drivers import Part, Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from evoboard_vm.drivers.mpu6050 import MPU6050

GYRO_COUNT = math.radians(1 / 65.5)
ACCEL_COUNT = 9.80665 / 8192
# What the filter's whole numbers stand for, in rad/s and rad. Time goes in steps of 64 us.
RATE_UNIT = GYRO_COUNT / 16
TILT_UNIT = GYRO_COUNT * 64e-6
TILT_PER_ACCEL_COUNT = 7158  # 1 / 8192 / TILT_UNIT, taking the sine for the angle.
LONGEST_GAP = 500
STILL_SAMPLES = 64
STILL_BAND = 65
LARGEST_BIAS = 1640


class TiltFilter:
    """Gyro calibration and a complementary filter, from raw counts. The simulator runs this class too.

    It has no division, which is slow in the simulator's lanes, and stays within small integers.
    """

    still = pitch_sum = yaw_sum = forward_sum = first_pitch = first_yaw = 0
    pitch_bias = yaw_bias = tilt = tilt_rate = turn_rate = 0

    def calibrate(self, pitch: int, yaw: int, forward: int) -> bool:
        """Average a run of samples in which nothing moves; a movement starts it again. True when done."""
        moved = max(abs(pitch - self.first_pitch), abs(yaw - self.first_yaw)) > STILL_BAND
        if moved or not self.still or max(abs(pitch), abs(yaw)) > LARGEST_BIAS:
            self.still = self.pitch_sum = self.yaw_sum = self.forward_sum = 0
            self.first_pitch = pitch
            self.first_yaw = yaw
        self.still += 1
        self.pitch_sum += pitch
        self.yaw_sum += yaw
        self.forward_sum += forward
        self.pitch_bias = self.pitch_sum * 16 // self.still
        self.yaw_bias = self.yaw_sum * 16 // self.still
        self.tilt = -self.forward_sum // self.still * TILT_PER_ACCEL_COUNT
        return self.still >= STILL_SAMPLES

    @viper
    def update(self, pitch: int, yaw: int, forward: int, elapsed_us: int) -> None:
        """Follow the gyro, and drift toward the accelerometer with a time constant of 1.05 s."""
        elapsed = (elapsed_us + 32) >> 6
        if elapsed > LONGEST_GAP:
            elapsed = LONGEST_GAP
        tilt_rate = (pitch << 4) - int(self.pitch_bias)
        tilt = int(self.tilt) + ((tilt_rate * elapsed) >> 4)
        self.tilt = tilt + ((((0 - forward * TILT_PER_ACCEL_COUNT - tilt) >> 10) * elapsed) >> 4)
        self.tilt_rate = tilt_rate
        self.turn_rate = (yaw << 4) - int(self.yaw_bias)


class Estimate(Source):
    def __init__(self, attitude: "Attitude", resolution: float) -> None:
        self.built_on = attitude
        self.resolution = resolution
        self.value = 0


class Attitude(Part):
    """`tilt` (rad, forward), `tilt_rate` and `turn_rate` (rad/s, to the left), and the flag `calibrated`."""

    def __init__(self, chip: "MPU6050") -> None:
        self.built_on = self.chip = chip
        self.filter = TiltFilter()
        self.update = self.filter.update
        self.tilt = Estimate(self, TILT_UNIT * 64)
        self.tilt_rate = Estimate(self, RATE_UNIT)
        self.turn_rate = Estimate(self, RATE_UNIT)
        self.calibrated = Estimate(self, 1.0)

    def open(self) -> None:
        self.clock = (time.ticks_us, time.ticks_diff)
        self.sampled = time.ticks_us()

    @viper
    def sample(self) -> None:
        ticks_us, ticks_diff = self.clock
        now = ticks_us()
        data = ptr8(self.chip.data)
        forward = ((data[0] ^ 128) - 128) << 8 | data[1]
        pitch = ((data[10] ^ 128) - 128) << 8 | data[11]
        yaw = ((data[12] ^ 128) - 128) << 8 | data[13]
        estimates = self.filter
        if self.calibrated.value:
            self.update(pitch, yaw, forward, ticks_diff(now, self.sampled))
        elif estimates.calibrate(pitch, yaw, forward):
            self.calibrated.value = 1
        self.sampled = now
        self.tilt.value = int(estimates.tilt) >> 6
        self.tilt_rate.value = estimates.tilt_rate
        self.turn_rate.value = estimates.turn_rate
