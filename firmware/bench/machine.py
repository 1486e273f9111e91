"""MicroPython's `machine` module as the rp2 and esp32 ports have it, on the bench.

It refuses what those ports refuse, and keeps their surprises: shared PWM counters, default duty and
attenuation, no hard interrupts on the ESP32, and a watchdog that cannot be stopped. It has no PIO.
"""

import bench

IS_PICO = bench.port == "rp2"
IS_ESP32 = bench.port.startswith("esp32")
# Without those of the flash, the PSRAM and the REPL.
PINS = {
    "rp2": range(29),
    "esp32": [0, 2, 4, 5] + list(range(12, 20)) + [21, 22, 23, 25, 26, 27, 32, 33, 34, 35, 36, 39],
    "esp32s3": list(range(19)) + [21] + list(range(38, 43)) + list(range(45, 49)),
}.get(bench.port)
ADC_PINS = {"rp2": range(26, 30), "esp32": range(32, 40), "esp32s3": range(1, 11)}.get(bench.port)
INPUT_ONLY_PINS = range(34, 40) if bench.port == "esp32" else ()
INPUT_MODES = (None, 0)
PWRON_RESET = 1
HARD_RESET = 2
WDT_RESET = 3


def check(condition, message):
    if not condition:
        raise ValueError(message)


class Pin:
    IN = 0
    OUT = 1
    OPEN_DRAIN = 2
    PULL_UP = 1
    PULL_DOWN = 2
    IRQ_FALLING = 4
    IRQ_RISING = 8

    def __init__(self, number, mode=None, pull=None, *, value=None):
        check(PINS is None or number in PINS, "invalid pin")
        check(number not in INPUT_ONLY_PINS or mode in (None, Pin.IN), "pin can only be input")
        self.number = number
        self.mode = mode
        # An input-only pin has no pull-up, and takes the request without a word.
        bench.levels.setdefault(number, int(pull == Pin.PULL_UP and number not in INPUT_ONLY_PINS))
        if mode == Pin.OUT and value is not None:
            self.value(value)

    def value(self, level=None):
        if level is None:
            return bench.levels[self.number]
        check(self.mode not in INPUT_MODES, "not an output")
        was_locked = bench.lock_heap(False)
        is_edge = bench.levels[self.number] != bool(level)
        bench.levels[self.number] = bench.outputs[self.number] = int(bool(level))
        if is_edge and self.number in bench.listeners:
            bench.listeners[self.number](level)
        bench.lock_heap(was_locked)

    def on(self):
        self.value(1)

    def off(self):
        self.value(0)

    def irq(self, handler, trigger, **options):
        if IS_ESP32 and options:
            raise TypeError("extra keyword arguments given")
        check(trigger == Pin.IRQ_FALLING | Pin.IRQ_RISING, "the bench models handlers of both edges")
        bench.handlers[self.number] = (self, handler)


class PWM:
    def __init__(self, pin, *, freq=1000, duty_u16=None):
        check(pin.number not in INPUT_ONLY_PINS, "pin can only be input")
        self.number = pin.number
        bench.frequencies[self.number] = freq
        self.freq(freq)
        self.duty_u16((32768 if IS_ESP32 else 0) if duty_u16 is None else duty_u16)

    def freq(self, hertz=None):
        if hertz is None:
            return bench.frequencies[self.number]
        check(hertz >= 8, "freq too small")
        for other in bench.frequencies:
            if other == self.number or (IS_PICO and other >> 1 & 7 == self.number >> 1 & 7):
                bench.frequencies[other] = hertz

    def duty_u16(self, duty):
        check(isinstance(duty, int) and 0 <= duty <= 65535, "duty_u16 must be from 0 to 65535")
        bench.on_duty(self.number)
        bench.duties[self.number] = duty

    def duty_ns(self, width):
        check(isinstance(width, int), "can't convert float to int")
        self.duty_u16(width // 100 * 1024 // (156250 // self.freq()))


class ADC:
    def __init__(self, pin):
        pin = pin if isinstance(pin, Pin) else Pin(pin)
        check(ADC_PINS is None or pin.number in ADC_PINS, "Pin doesn't have ADC capabilities")
        self.number = pin.number
        self.full_millivolts = 950 if IS_ESP32 else 3300

    if IS_ESP32:
        ATTN_11DB = 3

        def atten(self, attenuation):
            check(attenuation == ADC.ATTN_11DB, "the bench models 11 dB")
            self.full_millivolts = 3550  # Of this chip; the next has another.

        def read_uv(self):
            return 1000 * int(min(bench.millivolts.get(self.number, 0), self.full_millivolts))

    def read_u16(self):
        raw = min(4095, int(bench.millivolts.get(self.number, 0) * 4095 // self.full_millivolts))
        return raw << 4 | raw >> 8


class I2C:
    def __init__(self, bus, *, scl, sda, freq=400000):
        check(bus in (0, 1) and freq <= 400000, "bad bus")
        check(not IS_PICO or (sda.number % 4 == 2 * bus and scl.number % 4 == 2 * bus + 1), "bad SCL pin")
        self.chips = bench.chips.get((sda.number, scl.number), {})
        self.byte_us = 9000000 // freq

    def reach(self, address, count):
        bench.advance((count + 3) * self.byte_us)
        if address not in self.chips:
            raise OSError(19 if IS_ESP32 else 5)
        return self.chips[address]

    def readfrom_mem_into(self, address, register, buffer):
        chip = self.reach(address, len(buffer))
        was_locked = bench.lock_heap(False)
        buffer[:] = chip.read(register, len(buffer))
        bench.lock_heap(was_locked)

    def readfrom_mem(self, address, register, count):
        buffer = bytearray(count)
        self.readfrom_mem_into(address, register, buffer)
        return bytes(buffer)

    def writeto_mem(self, address, register, data):
        chip = self.reach(address, len(data))
        was_locked = bench.lock_heap(False)
        chip.write(register, data)
        bench.lock_heap(was_locked)


class WDT:
    def __init__(self, id=0, timeout=5000):
        check(isinstance(timeout, int) and timeout > 0 and (not IS_PICO or timeout <= 8388), "bad timeout")
        bench.watchdog_us = timeout * 1000
        bench.fed = bench.now
        self.is_fresh = True

    def feed(self):
        bench.fed = bench.now
        if self.is_fresh:
            self.is_fresh = False
            bench.lock_heap(bench.locks_heap)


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
    before = bench.last_report()
    if not before:
        return PWRON_RESET
    # A Pico resets itself through its watchdog.
    return HARD_RESET if IS_ESP32 and before["ending"] == "reset" else WDT_RESET
