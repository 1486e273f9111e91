"""The checksum of images and frames. Small MicroPython builds have no `binascii`."""


def crc16(data: "bytes | bytearray", length: int) -> int:
    """CRC-16/CCITT-FALSE of the first `length` bytes; `binascii.crc_hqx(data, 0xFFFF)` on a PC."""
    crc = 0xFFFF
    for at in range(length):
        x = crc >> 8 ^ data[at]
        x ^= x >> 4
        crc = (crc << 8 ^ x << 12 ^ x << 5 ^ x) & 0xFFFF
    return crc
