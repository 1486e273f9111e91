"""Integers of up to 30 bits and a sign, in one to five bytes. Small and whole Q14.15 values take one."""

LAST = 0x80
NEGATIVE = 0x40
WHOLE = 0x20


def pack(values: "list[int]") -> bytearray:
    data = bytearray()
    for value in values:
        byte = 0
        if value < 0:
            byte = NEGATIVE
            value = -value
        if not value & 0x7FFF:
            byte |= WHOLE
            value >>= 15
        shift = 0
        while value >> shift >= WHOLE:
            shift += 7
        byte |= value >> shift
        while shift:
            data.append(byte)
            shift -= 7
            byte = value >> shift & 0x7F
        data.append(byte | LAST)
    return data


def unpack(data: "bytes | bytearray") -> "list[int]":
    values = []
    first = -1
    value = 0
    for byte in data:
        if first < 0:
            first = byte
            value = byte & WHOLE - 1
        elif value >> (8 if first & WHOLE else 23):
            raise ValueError("number too large")
        else:
            value = value << 7 | byte & 0x7F
        if byte & LAST:
            if first & WHOLE:
                value <<= 15
            values.append(-value if first & NEGATIVE else value)
            first = -1
    if first >= 0:
        raise ValueError("number cut off")
    return values
