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
    def __init__(self, pair: "MotorPair", motor: Drive) -> None:
        self.pair = pair
        # Between them the two shares bring both motors into the rig.
        self.built_on = self.motor = motor
        self.level = 0

    def write(self, level: int) -> None:
        self.level = level
        self.pair.mix()

    def release(self) -> None:
        self.level = 0
        self.motor.release()


class MotorPair:
    """Two motors as `drive` and `steer`: the left gets drive - steer, and the right drive + steer."""

    def __init__(self, left: Drive, right: Drive) -> None:
        require(isinstance(left, Drive) and isinstance(right, Drive), "MotorPair takes two motor drivers")
        self.drive = Share(self, left)
        self.steer = Share(self, right)

    def mix(self) -> None:
        drive = self.drive.level
        steer = self.steer.level
        self.drive.motor.write(max(-fixed.ONE, min(fixed.ONE, drive - steer)))
        self.steer.motor.write(max(-fixed.ONE, min(fixed.ONE, drive + steer)))
