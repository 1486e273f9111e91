"""What the board's inputs read, as the data sheets describe it. `show` takes the driver's own units."""

import math
import struct

import _onewire

import bench

SUPPLY_MILLIVOLTS = 3300
GRAVITY = 9.80665


class Voltage:
    def __init__(self, pin: int) -> None:
        self.pin = pin

    def show(self, share: float) -> None:
        bench.millivolts[self.pin] = SUPPLY_MILLIVOLTS * max(0.0, min(share, 1.0))


class Ntc(Voltage):
    """A thermistor to ground, under a fixed resistor."""

    def __init__(self, pin: int, ohms: float, beta: float, series: float) -> None:
        super().__init__(pin)
        self.at_infinity = ohms * math.exp(-beta / 298.15)
        self.beta = beta
        self.series = series

    def show(self, celsius: float) -> None:
        ohms = self.at_infinity * math.exp(self.beta / max(celsius + 273.15, 100))
        super().show(1 / (1 + self.series / ohms))


class Contact:
    def __init__(self, pin: int) -> None:
        self.pin = pin

    def show(self, is_closed: float) -> None:
        bench.levels[self.pin] = 0 if is_closed > 0.5 else 1


class QuadratureDisc:
    """Moving forward, A leads B."""

    LEVELS = ((0, 0), (1, 0), (1, 1), (0, 1))
    MOST_EDGES = 100000  # At once, so that a model that runs away cannot hang the bench.

    def __init__(self, a: int, b: int) -> None:
        self.a, self.b = a, b
        self.count = 0
        self.is_connected = True
        bench.levels[a] = bench.levels[b] = 0

    def show(self, edges: float) -> None:
        count = round(max(self.count - self.MOST_EDGES, min(edges, self.count + self.MOST_EDGES)))
        while self.is_connected and self.count != count:
            self.count += 1 if count > self.count else -1
            a, b = self.LEVELS[self.count % 4]
            bench.drive_pin(self.a, a)
            bench.drive_pin(self.b, b)


class HcSr04:
    """A pulse of 10 us starts a ping. The echo lasts 58 us a centimetre, or 38 ms if nothing is in reach."""

    def __init__(self, trigger: int, echo: int) -> None:
        self.echo = echo
        self.metres = 10.0
        self.rose = 0
        self.pinged = -60000
        self.is_connected = True
        bench.listeners[trigger] = self.on_trigger

    def show(self, metres: float) -> None:
        self.metres = max(metres, 0.0)

    def on_trigger(self, level: int) -> None:
        if level:
            self.rose = bench.now
        elif self.is_connected and bench.now - self.rose >= 10:
            assert bench.now - self.pinged >= 60000, "pinged too soon"
            self.pinged = bench.now
            width = round(self.metres * 5800) if self.metres <= 4 else 38000
            bench.at(450, lambda: bench.drive_pin(self.echo, 1))
            bench.at(450 + width, lambda: bench.drive_pin(self.echo, 0))


class Ds18b20:
    """It holds 85 degrees from power-up, and its old reading until a conversion has had 750 ms."""

    def __init__(self, pin: int) -> None:
        self.celsius = 20.0
        self.flipped_bits = 0
        self.power_up()
        bench.one_wire[pin] = self

    def power_up(self) -> None:
        self.scratchpad = bytearray(b"\x50\x05\x4b\x46\x7f\xff\x0c\x10")
        self.heard = []
        self.unread = []
        self.done_at = None

    def show(self, celsius: float) -> None:
        self.celsius = celsius

    def reset(self, _: int) -> bool:
        self.heard = []
        self.unread = []
        return True

    def write(self, byte: int) -> None:
        self.heard.append(byte)
        if self.done_at is not None and bench.now >= self.done_at:
            struct.pack_into("<h", self.scratchpad, 0, self.converted)
            self.scratchpad[6] = 16 - (self.converted & 15)
            self.done_at = None
        if self.heard == [0xCC, 0x44]:
            self.converted = round(max(-55, min(self.celsius, 125)) * 16)
            self.done_at = bench.now + 750000
        elif self.heard == [0xCC, 0xBE]:
            self.unread = list(self.scratchpad) + [_onewire.crc8(self.scratchpad)]
            self.unread[0] ^= self.flipped_bits

    def read(self, _: int) -> int:
        return self.unread.pop(0) if self.unread else 0xFF


class Max6675:
    """CS low aborts a conversion and shows the last one, high bit first; each fall of SCK shifts it."""

    def __init__(self, sck: int, cs: int, so: int) -> None:
        self.so = so
        self.celsius = 20.0
        self.is_open = False
        self.is_selected = False
        self.word = self.shifted = self.began = 0
        others = bench.listeners.get(sck, lambda level: None)
        bench.listeners[sck] = lambda level: (others(level), self.on_clock(level))
        bench.listeners[cs] = self.on_select

    def show(self, celsius: float) -> None:
        self.celsius = celsius

    def on_select(self, level: int) -> None:
        self.is_selected = not level
        if level:
            self.began = bench.now
            return
        if bench.now - self.began >= 220000:
            self.word = int(max(0, min(self.celsius * 4, 4095))) << 3 | self.is_open << 2
        self.shifted = self.word
        bench.levels[self.so] = self.shifted >> 15 & 1

    def on_clock(self, level: int) -> None:
        if self.is_selected and not level:
            self.shifted <<= 1
            bench.levels[self.so] = self.shifted >> 15 & 1


class I2cChip:
    def __init__(self, sda: int, scl: int, address: int) -> None:
        self.registers = bytearray(256)
        self.bus = bench.chips.setdefault((sda, scl), {})
        self.bus[address] = self

    def read(self, register: int, count: int) -> bytes:
        return self.registers[register : register + count]

    def write(self, register: int, data: bytes) -> None:
        self.registers[register : register + len(data)] = data


class Mpu6050(I2cChip):
    def __init__(self, sda: int, scl: int, address: int = 0x68) -> None:
        super().__init__(sda, scl, address)
        self.noise = 1
        self.registers[0x75] = 0x68  # WHO_AM_I
        self.fall_asleep()
        self.feel((0.0, 0.0, GRAVITY), (0.0, 0.0, 0.0))

    def fall_asleep(self) -> None:
        self.registers[0x6B] = 0x40  # PWR_MGMT_1, as after power-up

    def feel(self, accelerations: "tuple[float, ...]", rates: "tuple[float, ...]") -> None:
        """In m/s^2 and rad/s."""
        self.accelerations = accelerations
        self.rates = rates

    def read(self, register: int, count: int) -> bytes:
        if not self.registers[0x6B] & 0x40:
            self.convert()
        return super().read(register, count)

    def convert(self) -> None:
        per_g = (16384, 8192, 4096, 2048)[self.registers[0x1C] >> 3 & 3]
        per_degree = (131, 65.5, 32.8, 16.4)[self.registers[0x1B] >> 3 & 3]
        counts = [each / GRAVITY * per_g for each in self.accelerations] + [(25 - 36.53) * 340]
        counts += [math.degrees(each) * per_degree for each in self.rates]
        for index, count in enumerate(counts):
            self.noise = self.noise * 75 % 65537
            noisy = max(-32768, min(32767, round(count) + self.noise % 5 - 2))
            struct.pack_into(">h", self.registers, 0x3B + 2 * index, noisy)


class As5600(I2cChip):
    def __init__(self, sda: int, scl: int, mounting: float = 0.0) -> None:
        super().__init__(sda, scl, 0x36)
        self.mounting = mounting
        self.registers[0x0B] = 0x20  # STATUS: a magnet is detected.

    def show(self, radians: float) -> None:
        struct.pack_into(">H", self.registers, 0x0C, round((radians + self.mounting) * 2048 / math.pi) % 4096)


class Vl53l0x(I2cChip):
    """A measurement takes 33 ms and sets the interrupt status, which stays until it is cleared."""

    def __init__(self, sda: int, scl: int) -> None:
        super().__init__(sda, scl, 0x29)
        self.registers[0xC0] = 0xEE
        self.metres = 1.0
        self.is_on_hidden_page = False
        self.is_continuous = False
        self.done_at = None

    def show(self, metres: float) -> None:
        self.metres = metres

    def write(self, register: int, data: bytes) -> None:
        if register == 0xFF:
            self.is_on_hidden_page = bool(data[0])
        elif self.is_on_hidden_page:
            return
        elif register == 0x00:
            self.is_continuous = bool(data[0] & 2)
            self.done_at = bench.now + 33000 if data[0] & 3 else None
        elif register == 0x0B:
            self.registers[0x13] = 0
        else:
            super().write(register, data)

    def read(self, register: int, count: int) -> bytes:
        if self.done_at is not None and bench.now >= self.done_at:
            self.done_at = bench.now + 33000 if self.is_continuous else None
            is_in_reach = self.metres < 2
            self.registers[0x13] = self.registers[0x0A]
            self.registers[0x14] = (11 if is_in_reach else 4) << 3
            struct.pack_into(
                ">H", self.registers, 0x1E, round(max(self.metres, 0) * 1000) if is_in_reach else 8190
            )
        return super().read(register, count)
