"""Reads a chip's registers through the RP2040's I2C queues, so that other work goes on meanwhile.

`machine.I2C` has set up the bus and last spoke to that chip. Its own reads wait for every byte.
"""

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _mpy_shed._mpy_builtins import ptr8, ptr32

BASES = (0x40044000, 0x40048000)
# Registers, in words.
DATA_CMD = 4
RAW_INTR_STAT = 13
CLR_TX_ABRT = 21
RXFLR = 30
TX_ABRT = 0x40
READ = 0x100
STOP = 0x200
RESTART = 0x400
MOST_POLLS = 4000  # About a millisecond.


@micropython.viper
def request(bus: ptr32, register: int, count: int) -> bool:
    """Queue a read of 2 to 15 bytes."""
    bus[DATA_CMD] = register
    bus[DATA_CMD] = READ | RESTART
    while count > 2:
        bus[DATA_CMD] = READ
        count -= 1
    bus[DATA_CMD] = READ | STOP
    return True  # Viper has no annotation for None.


@micropython.viper
def collect(bus: ptr32, data: ptr8, count: int) -> bool:
    """Wait for what was requested. False if the chip did not answer."""
    polls = 0
    while bus[RXFLR] < count:
        polls += 1
        if bus[RAW_INTR_STAT] & TX_ABRT or polls > MOST_POLLS:
            polls = bus[CLR_TX_ABRT]  # Reading it clears it.
            return False
    for at in range(count):
        data[at] = bus[DATA_CMD]
    return True
