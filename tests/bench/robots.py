"""The machines of the examples and of the template, written apart from the models that train for them."""

import math

from motors import HBridgeMotor
from sensors import Mpu6050, QuadratureDisc

import bench

GRAVITY = 9.80665


def set_knob(pin, share):
    bench.millivolts[pin] = round(3300 * share)


class Balancer:
    """Heavier than the model, with a gyro that is 4 and 3 degrees a second off.

    A hand waves it about for a second, then holds it nearly upright until the wheels are driven.
    """

    def __init__(self):
        self.motors = (HBridgeMotor(12, 13), HBridgeMotor(14, 15))
        self.discs = (QuadratureDisc(6, 7), QuadratureDisc(8, 9))
        self.imu = Mpu6050(4, 5)
        self.tilt, self.tilt_rate = 0.05, 0.0
        self.speed = self.turn = self.x = self.heading = self.most_tilt = 0.0
        self.is_held = True
        self.is_lifted = False
        self.waving_us = 1000000
        self.command(0, 0)

    def command(self, speed, turn):
        set_knob(26, 0.5 + speed / 0.6)
        set_knob(27, 0.5 + turn / 4)

    def step(self, seconds):
        levels = [motor.drive() for motor in self.motors]
        self.is_held = self.is_lifted or (self.is_held and not any(levels))
        acceleration = 0.0
        if self.is_lifted:
            self.x += sum(levels) / 2 * seconds
            self.heading += (levels[1] - levels[0]) / 0.16 * seconds
        if not self.is_held:
            acceleration = self.move(levels, seconds)
        waving = math.sin(bench.now / 100000) + 0.1 if bench.now < self.waving_us else 0.0
        sine, cosine = math.sin(self.tilt), math.cos(self.tilt)
        self.imu.feel(
            (acceleration * cosine - GRAVITY * sine, 0, acceleration * sine + GRAVITY * cosine),
            (0, self.tilt_rate + 0.07, self.turn * cosine - 0.05 + waving),
        )
        for side, disc in ((-1, self.discs[0]), (1, self.discs[1])):
            angle = (self.x + side * 0.08 * self.heading) / 0.034 - (self.tilt - 0.05)
            disc.show(angle * 660 / (2 * math.pi))

    def move(self, levels, seconds):
        rolling = self.speed - 0.034 * self.tilt_rate
        left = 5.5 * (levels[0] - (rolling - 0.08 * self.turn))
        right = 5.5 * (levels[1] - (rolling + 0.08 * self.turn))
        mass, inertia, lever = 1.05, 0.0075, 0.9 * 0.07
        coupling = lever * math.cos(self.tilt)
        force = left + right + lever * math.sin(self.tilt) * self.tilt_rate**2
        torque = lever * GRAVITY * math.sin(self.tilt) - 0.034 * (left + right)
        acceleration = (force - coupling * torque / inertia) / (mass - coupling**2 / inertia)
        self.tilt_rate += (torque - coupling * acceleration) / inertia * seconds
        self.speed += acceleration * seconds
        self.turn += (right - left) * 0.08 / 0.003 * seconds
        self.tilt += self.tilt_rate * seconds
        self.x += self.speed * seconds
        self.heading += self.turn * seconds
        self.most_tilt = max(self.most_tilt, abs(self.tilt))
        return acceleration

    def report(self):
        return {"speed": self.speed, "turn": self.turn, "most_tilt": self.most_tilt}


class LineFollower:
    """On a ring of tape 0.6 m across, anticlockwise. Its left motor is the weaker."""

    def __init__(self):
        self.motors = (HBridgeMotor(12, 13), HBridgeMotor(14, 15))
        self.x, self.y, self.heading = 0.3, -0.07, math.pi / 2
        self.left = self.right = self.distance = 0.0
        self.has_tape = True
        self.is_lifted = False
        bench.levels[10] = 0
        set_knob(28, 0.5)
        self.step(0)

    def step(self, seconds):
        seconds *= not self.is_lifted
        self.left += (0.7 * self.motors[0].drive() - self.left) * seconds / 0.08
        self.right += (0.75 * self.motors[1].drive() - self.right) * seconds / 0.08
        moved = (self.left + self.right) / 2 * seconds
        self.heading += (self.right - self.left) / 0.12 * seconds
        sine, cosine = math.sin(self.heading), math.cos(self.heading)
        self.x += moved * cosine
        self.y += moved * sine
        self.distance += moved
        for pin, aside in ((26, 0.01), (27, -0.01)):
            x, y = self.x + 0.07 * cosine - aside * sine, self.y + 0.07 * sine + aside * cosine
            gap = math.sqrt(x * x + y * y) - 0.3
            set_knob(pin, 0.1 + 0.72 * self.has_tape * math.exp(-((gap / 0.014) ** 2)))

    def report(self):
        return {"distance": self.distance, "heading": self.heading}


class Arm:
    def __init__(self):
        self.motor = HBridgeMotor(14, 15)
        self.disc = QuadratureDisc(2, 3)
        self.angle = self.speed = 0.0
        bench.levels[10] = 0
        set_knob(26, 0.85)

    def step(self, seconds):
        self.speed += (66 * self.motor.drive() - 7 * self.speed - 27 * math.sin(self.angle)) * seconds
        self.angle += self.speed * seconds
        self.disc.show(self.angle * 1200 / (2 * math.pi))

    def report(self):
        return {"angle": self.angle}


WIRING = {"balancer": Balancer, "line-follower": LineFollower, "arm": Arm}
