"""MicroPython's `_onewire` module on the bench, with the times that its own takes."""

import bench

RESET_US = 960
BYTE_US = 560


def talk(pin: object, microseconds: int, method: str, byte: int, unanswered: int) -> int:
    bench.advance(microseconds)
    was_locked = bench.lock_heap(False)
    device = bench.one_wire.get(pin.number)
    answer = getattr(device, method)(byte) if device else unanswered
    bench.lock_heap(was_locked)
    return answer


def reset(pin: object) -> bool:
    return bool(talk(pin, RESET_US, "reset", 0, False))


def readbyte(pin: object) -> int:
    return talk(pin, BYTE_US, "read", 0, 0xFF)


def writebyte(pin: object, byte: int) -> None:
    talk(pin, BYTE_US, "write", byte, 0)


def crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x8C if crc & 1 else 0)
    return crc
