"""What chips on an I2C bus share."""


class OnI2c:
    """Not itself a Part: MicroPython looks through all of a first base before the second."""

    bus_pins: "tuple[int, ...]"

    def __init__(self, sda: int, scl: int, bus: int, address: int) -> None:
        self.bus_pins = (sda, scl)
        self.bus = bus
        self.address = address

    def open(self) -> None:
        from machine import I2C, Pin

        sda, scl = self.bus_pins
        self.i2c = I2C(self.bus, sda=Pin(sda), scl=Pin(scl), freq=400000)
        self.read_into = self.i2c.readfrom_mem_into
        self.byte = bytearray(1)

    def get(self, register: int) -> int:
        self.read_into(self.address, register, self.byte)
        return self.byte[0]

    def put(self, register: int, setting: int) -> None:
        self.byte[0] = setting
        self.i2c.writeto_mem(self.address, register, self.byte)
