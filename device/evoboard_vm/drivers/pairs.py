"""A left and a right part as what they share and how they differ, which is how a controller thinks."""

from evoboard_vm import fixed
from evoboard_vm.chip import native
from evoboard_vm.drivers import Drive, Part, Source, require


class Combination(Source):
    def __init__(self, pair: "SensorPair", resolution: float) -> None:
        self.built_on = pair
        self.resolution = resolution
        self.value = 0


class SensorPair(Part):
    """Two sensors of one kind, as their `mean` and their `difference`, left minus right."""

    def __init__(self, left: Source, right: Source) -> None:
        require(
            isinstance(left, Source)
            and type(left) is type(right)
            and left is not right
            and left.resolution
            and left.resolution == right.resolution,
            "SensorPair takes two sensors of one kind, such as Analog or Encoder",
        )
        self.built_on = self.sides = (left, right)
        self.mean = Combination(self, left.resolution / 2)
        self.difference = Combination(self, left.resolution)

    def open(self) -> None:
        for side in self.sides:
            side.sample()
        self.sample()

    @native
    def sample(self) -> None:
        left, right = self.sides
        self.mean.value = left.value + right.value
        self.difference.value = left.value - right.value


class Share(Drive):
    """The signal path adds up a pair's shares itself, so that each motor is written once a tick."""

    def __init__(self, pair: "MotorPair", left_sign: int) -> None:
        self.built_on = self.pair = pair
        self.left_sign = left_sign
        self.level = 0

    def write(self, level: int) -> None:
        self.level = level
        self.pair.mix("write")

    def stop(self, level: int) -> None:
        self.level = level
        self.pair.mix("stop")

    def release(self) -> None:
        self.level = 0
        self.pair.release()


class MotorPair(Drive):
    """Two motors as `drive` and `steer`: the left gets drive - steer, and the right drive + steer."""

    def __init__(self, left: Drive, right: Drive) -> None:
        require(isinstance(left, Drive) and isinstance(right, Drive), "MotorPair takes two motor drivers")
        for motor in (left, right):
            motor.require_complete("MotorPair")
        self.built_on = left.foundations() + right.foundations()
        self.left = left
        self.right = right
        self.pins = left.pins + right.pins
        self.pwm_pins = left.pwm_pins + right.pwm_pins
        self.retuned_pins = left.retuned_pins + right.retuned_pins
        self.settle_ms = max(left.settle_ms, right.settle_ms)
        self.occasional_us = left.occasional_us + right.occasional_us
        self.drive = Share(self, 1)
        self.steer = Share(self, -1)

    def is_shipped(self) -> bool:
        return super().is_shipped() and self.left.is_shipped() and self.right.is_shipped()

    def open(self) -> None:
        self.left.open()
        self.right.open()

    def check(self) -> None:
        self.left.check()
        self.right.check()

    def release(self) -> None:
        self.left.release()
        self.right.release()

    def mix(self, method: str) -> None:
        """The method is taken from the class, since binding it would allocate."""
        drive = self.drive.level
        steer = self.steer.level
        try:
            getattr(type(self.left), method)(self.left, max(-fixed.ONE, min(fixed.ONE, drive - steer)))
        finally:  # A stop must reach the right motor even if the left has failed.
            getattr(type(self.right), method)(self.right, max(-fixed.ONE, min(fixed.ONE, drive + steer)))
