"""The machines that the shipped rigs are written for."""

import math
import sys

import robots
from motors import HBridgeMotor, ServoMotor
from sensors import HcSr04, Mpu6050, QuadratureDisc

import bench


class Cart:
    """2 kg on a track, pushed by up to 1 N. A hand holds it at 0.5 m and presses START."""

    def __init__(self, encoder, motor, button):
        self.disc = QuadratureDisc(*encoder)
        self.motor = HBridgeMotor(*motor)
        self.button = button
        self.x = self.v = 0.0
        self.is_held = True
        self.presses_start = True

    def step(self, seconds):
        force = self.motor.drive()
        self.is_held = self.is_held and not force
        if not self.is_held:
            self.x += self.v * seconds
            self.v += force / 2 * seconds
        elif self.button in bench.levels:
            self.x = min(0.5, self.x + seconds)
        if self.button in bench.levels:
            bench.levels[self.button] = 0 if self.is_held and self.x == 0.5 and self.presses_start else 1
        self.disc.show(self.x / 0.0005)

    def report(self):
        return {"x": self.x, "v": self.v}


class Rover:
    """Two wheels 127 mm apart, up to 0.4 m/s. Food is a post that topples when it is driven over."""

    def __init__(self, left, right, ranger, i2c, battery):
        self.left, self.right = left, right
        self.ranger = HcSr04(*ranger)
        self.imu = Mpu6050(*i2c)
        self.battery = battery
        bench.millivolts[battery] = 6000 // 3
        self.x = self.y = self.heading = self.tilt = 0.0
        self.posts = [(0.2, 0.0), (0.4, 0.0), (0.4, -0.2), (0.4, -0.4)]

    def distance(self):
        nearest = 10.0
        for x, y in self.posts:
            bearing = math.atan2(y - self.y, x - self.x) - self.heading
            if math.cos(bearing) > math.cos(0.5):
                nearest = min(nearest, math.sqrt((x - self.x) ** 2 + (y - self.y) ** 2))
        return nearest

    def step(self, seconds):
        left, right = 0.4 * self.left.drive(), 0.4 * self.right.drive()
        turning = (right - left) / 0.127
        self.x += (left + right) / 2 * math.cos(self.heading) * seconds
        self.y += (left + right) / 2 * math.sin(self.heading) * seconds
        self.heading += turning * seconds
        self.posts = [(x, y) for x, y in self.posts if abs(x - self.x) + abs(y - self.y) > 0.08]
        self.ranger.show(self.distance())
        gravity = 9.80665
        self.imu.feel((-gravity * math.sin(self.tilt), 0, gravity * math.cos(self.tilt)), (0, 0, turning))

    def report(self):
        return {"x": self.x, "y": self.y, "heading": self.heading, "posts": len(self.posts)}


WIRING = {
    "pico-cart": lambda: Cart(encoder=(2, 3), motor=(14, 15), button=10),
    "esp32-cart": lambda: Cart(encoder=(32, 33), motor=(25, 26), button=27),
    "pico-ant": lambda: Rover(ServoMotor(14, 1), ServoMotor(15, -1), ranger=(6, 7), i2c=(4, 5), battery=26),
    "esp32-ant": lambda: Rover(
        HBridgeMotor(25, 26), HBridgeMotor(32, 33), ranger=(18, 19), i2c=(21, 22), battery=34
    ),
}
WIRING.update(robots.WIRING)


def set_up(name, port=None):
    """Wire the bench as the manual says for that rig."""
    bench.journal = []
    bench.install(port or ("esp32" if name.startswith("esp32") else "rp2"))
    bench.plant = WIRING[name]()
    # The runtime may not be on the path yet, so the chip is named through the `sys` that it will import.
    sys.modules["sys"] = System()


class System:
    def __getattr__(self, name):
        if name == "platform":
            return "esp32" if bench.port.startswith("esp32") else bench.port
        if name == "implementation":
            return type("implementation", (), {"_machine": "Generic module with " + bench.port.upper()})
        return getattr(sys, name)
