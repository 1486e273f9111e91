"""A left and a right part as what they share and how they differ, which is how a controller thinks."""

from evoboard_vm import fixed
from evoboard_vm.drivers import Drive, Part, Source, require


class Combination(Source):
    def __init__(self, pair: "SensorPair", resolution: float) -> None:
        self.built_on = pair
        self.resolution = resolution


class SensorPair(Part):
    """Two sensors of one kind, as their `mean` and their `difference`, left minus right."""

    def __init__(self, left: Source, right: Source) -> None:
        require(
            isinstance(left, Source) and type(left) is type(right) and left.built_on is None,
            "SensorPair takes two sensors of one kind, such as Analog or Encoder",
        )
        self.left = left
        self.right = right
        self.pins = left.pins + right.pins
        self.mean = Combination(self, left.resolution / 2)
        self.difference = Combination(self, left.resolution)

    def open(self) -> None:
        self.left.open()
        self.right.open()
        self.sample()

    def sample(self) -> None:
        self.left.sample()
        self.right.sample()
        self.mean.value = self.left.value + self.right.value
        self.difference.value = self.left.value - self.right.value


class Share(Drive):
    def __init__(self, pair: "MotorPair") -> None:
        self.built_on = self.pair = pair
        self.level = 0

    def write(self, level: int) -> None:
        self.level = level
        self.pair.mix()

    def release(self) -> None:
        self.level = 0
        self.pair.release()


class MotorPair(Drive):
    """Two motors as `drive` and `steer`: the left gets drive - steer, and the right drive + steer."""

    def __init__(self, left: Drive, right: Drive) -> None:
        require(isinstance(left, Drive) and isinstance(right, Drive), "MotorPair takes two motor drivers")
        for motor in (left, right):
            motor.require_complete("MotorPair")
        require(left.built_on is right.built_on, "MotorPair takes two motors that are built on the same part")
        self.built_on = left.built_on
        self.left = left
        self.right = right
        self.pins = left.pins + right.pins
        self.settle_ms = max(left.settle_ms, right.settle_ms)
        self.drive = Share(self)
        self.steer = Share(self)

    def open(self) -> None:
        self.left.open()
        self.right.open()

    def check(self) -> None:
        self.left.check()
        self.right.check()

    def release(self) -> None:
        self.left.release()
        self.right.release()

    def mix(self) -> None:
        drive = self.drive.level
        steer = self.steer.level
        try:
            self.left.write(max(-fixed.ONE, min(fixed.ONE, drive - steer)))
        finally:  # A stop must reach the right motor even if the left has failed.
            self.right.write(max(-fixed.ONE, min(fixed.ONE, drive + steer)))
