"""Sensors and motors on the test bench, as their data sheets describe them."""

import math
import struct

import bench


class HBridgeMotor:
    def __init__(self, forward, backward):
        self.pins = (forward, backward)

    def drive(self):
        forward, backward = (bench.duties.get(pin, 0) for pin in self.pins)
        assert not (forward and backward), "both inputs are high"
        return (forward - backward) / 65535


class ServoMotor:
    """Turns continuously: 1.5 ms stands still, and so does no pulse."""

    def __init__(self, pin, mounting):
        self.pin = pin
        self.mounting = mounting

    def drive(self):
        duty = bench.duties.get(self.pin, 0)
        if not duty:
            return 0.0
        assert bench.frequencies[self.pin] == 50
        pulse_us = duty * 20000 / 65535
        assert 995 < pulse_us < 2005
        return 0.0 if abs(pulse_us - 1500) < 2 else self.mounting * (pulse_us - 1500) / 500


class QuadratureDisc:
    """Moving forward, A leads B."""

    LEVELS = ((0, 0), (1, 0), (1, 1), (0, 1))

    def __init__(self, a, b):
        self.a, self.b = a, b
        self.count = 0
        self.is_connected = True
        bench.levels[a] = bench.levels[b] = 0

    def turn_to(self, count):
        while self.is_connected and self.count != count:
            self.count += 1 if count > self.count else -1
            a, b = self.LEVELS[self.count % 4]
            bench.drive_pin(self.a, a)
            bench.drive_pin(self.b, b)


class HcSr04:
    """A pulse of 10 us starts a ping. The echo lasts 58 us a centimetre, or 38 ms if nothing is in reach."""

    def __init__(self, trigger, echo, distance):
        self.echo = echo
        self.distance = distance
        self.rose = 0
        self.pinged = -60000
        self.is_connected = True
        bench.listeners[trigger] = self.on_trigger

    def on_trigger(self, level):
        if level:
            self.rose = bench.now
        elif self.is_connected and bench.now - self.rose >= 10:
            assert bench.now - self.pinged >= 60000, "pinged too soon"
            self.pinged = bench.now
            metres = self.distance()
            bench.at(450, lambda: bench.drive_pin(self.echo, 1))
            bench.at(
                450 + (round(metres * 5800) if metres <= 4 else 38000), lambda: bench.drive_pin(self.echo, 0)
            )


class Mpu6050:
    def __init__(self, sda, scl):
        self.registers = bytearray(128)
        self.noise = 1
        self.registers[0x75] = 0x68  # WHO_AM_I
        self.fall_asleep()
        self.bus = bench.chips[sda, scl] = {0x68: self}

    def fall_asleep(self):
        self.registers[0x6B] = 0x40  # PWR_MGMT_1, as after power-up

    def feel(self, accelerations, rates):
        """In m/s^2 and rad/s."""
        if self.registers[0x6B] & 0x40:
            return
        per_g = (16384, 8192, 4096, 2048)[self.registers[0x1C] >> 3 & 3]
        per_degree = (131, 65.5, 32.8, 16.4)[self.registers[0x1B] >> 3 & 3]
        counts = [each / 9.80665 * per_g for each in accelerations] + [(25 - 36.53) * 340]
        counts += [math.degrees(each) * per_degree for each in rates]
        for index, count in enumerate(counts):
            self.noise = self.noise * 75 % 65537
            noisy = max(-32768, min(32767, round(count) + self.noise % 5 - 2))
            struct.pack_into(">h", self.registers, 0x3B + 2 * index, noisy)
