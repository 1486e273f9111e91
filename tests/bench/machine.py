"""MicroPython's `machine` module as the rp2 and esp32 ports have it, on the test bench.

It refuses what those ports refuse, and keeps their surprises: shared PWM counters, default duty and
attenuation, no hard interrupts on the ESP32, and a watchdog that cannot be stopped.
"""

import json

import bench

IS_ESP32 = bench.port == "esp32"
# On an ESP32, 6 to 11 belong to the flash and 1 and 3 to the REPL.
ESP32_PINS = [0, 2, 4, 5, 12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 23, 25, 26, 27]
PINS = ESP32_PINS + [32, 33, 34, 35, 36, 39] if IS_ESP32 else range(29)
PWRON_RESET = 1
HARD_RESET = 2
WDT_RESET = 3


def check(condition, message):
    if not condition:
        raise ValueError(message)


class Pin:
    IN = 0
    OUT = 1
    PULL_UP = 1
    IRQ_FALLING = 4
    IRQ_RISING = 8

    def __init__(self, number, mode=None, pull=None, *, value=None):
        check(number in PINS, "invalid pin")
        check(number < 34 or (mode != Pin.OUT and pull is None), "pin can only be a plain input")
        self.number = number
        self.mode = mode
        bench.levels.setdefault(number, 1 if pull == Pin.PULL_UP else value or 0)

    def value(self, level=None):
        if level is None:
            return bench.levels[self.number]
        check(self.mode == Pin.OUT, "not an output")
        bench.levels[self.number] = level
        if self.number in bench.listeners:
            was_locked = bench.is_locked
            bench.lock_heap(False)
            bench.listeners[self.number](level)
            bench.lock_heap(was_locked)

    def irq(self, handler, trigger, **options):
        if IS_ESP32 and options:
            raise TypeError("extra keyword arguments given")
        check(trigger == Pin.IRQ_FALLING | Pin.IRQ_RISING, "the bench models handlers of both edges")
        bench.handlers[self.number] = (self, handler)


class PWM:
    def __init__(self, pin, *, freq, duty_u16=None):
        check(pin.number < 34, "pin can only be input")
        check(freq >= 8, "freq too small")
        self.number = pin.number
        for other in list(bench.frequencies) + [pin.number]:
            if other == pin.number or (not IS_ESP32 and other >> 1 & 7 == pin.number >> 1 & 7):
                bench.frequencies[other] = freq
        self.duty_u16((32768 if IS_ESP32 else 0) if duty_u16 is None else duty_u16)

    def freq(self):
        return bench.frequencies[self.number]

    def duty_u16(self, duty):
        check(isinstance(duty, int) and 0 <= duty <= 65535, "duty_u16 must be from 0 to 65535")
        bench.duties[self.number] = duty

    def duty_ns(self, width):
        check(isinstance(width, int), "can't convert float to int")
        self.duty_u16(width // 100 * 1024 // (156250 // self.freq()))


class ADC:
    def __init__(self, pin):
        check(
            32 <= pin.number <= 39 if IS_ESP32 else 26 <= pin.number <= 29,
            "Pin doesn't have ADC capabilities",
        )
        self.number = pin.number
        self.full_millivolts = 950 if IS_ESP32 else 3300

    if IS_ESP32:
        ATTN_11DB = 3

        def atten(self, attenuation):
            check(attenuation == ADC.ATTN_11DB, "the bench models 11 dB")
            self.full_millivolts = 3550  # Of this chip; the next has another.

        def read_uv(self):
            return 1000 * min(bench.millivolts[self.number], self.full_millivolts)

    def read_u16(self):
        raw = min(4095, bench.millivolts[self.number] * 4095 // self.full_millivolts)
        return raw << 4 | raw >> 8


class I2C:
    def __init__(self, bus, *, scl, sda, freq=400000):
        check(bus in (0, 1) and freq <= 400000, "bad bus")
        check(IS_ESP32 or (sda.number % 4 == 2 * bus and scl.number % 4 == 2 * bus + 1), "bad SCL pin")
        self.chips = bench.chips.get((sda.number, scl.number), {})
        self.byte_us = 9000000 // freq

    def reach(self, address, count):
        bench.advance((count + 3) * self.byte_us)
        if address not in self.chips:
            raise OSError(19 if IS_ESP32 else 5)
        return self.chips[address]

    def readfrom_mem_into(self, address, register, buffer):
        registers = self.reach(address, len(buffer)).registers
        for offset in range(len(buffer)):
            buffer[offset] = registers[register + offset]

    def readfrom_mem(self, address, register, count):
        buffer = bytearray(count)
        self.readfrom_mem_into(address, register, buffer)
        return bytes(buffer)

    def writeto_mem(self, address, register, data):
        self.reach(address, len(data)).registers[register : register + len(data)] = data


class WDT:
    def __init__(self, id=0, timeout=5000):
        check(isinstance(timeout, int) and timeout > 0 and (IS_ESP32 or timeout <= 8388), "bad timeout")
        bench.watchdog_us = timeout * 1000
        self.feed()
        bench.lock_heap(bench.locks_heap)

    def feed(self):
        bench.fed = bench.now


if IS_ESP32:

    class Encoder:
        def __init__(self, unit, phase_a, phase_b, *, phases=1):
            check(0 <= unit < 8 and phases in (1, 2, 4), "bad unit or phases")
            self.a, self.b = phase_a.number, phase_b.number
            self.phases = phases
            self.edges = 0
            bench.counters.append(self)

        def on_edge(self, number):
            if number in (self.a, self.b):
                differ = bench.levels[self.a] != bench.levels[self.b]
                self.edges += 1 if differ == (number == self.a) else -1

        def value(self):
            return self.edges * self.phases // 4


def reset():
    bench.reset("reset")


def reset_cause():
    """A test cuts the power by deleting the last report."""
    try:
        with open("reset.json") as file:
            cause = json.load(file)["ending"]
    except OSError:
        return PWRON_RESET
    # A Pico resets itself through its watchdog.
    return HARD_RESET if IS_ESP32 and cause == "reset" else WDT_RESET
