"""Numbered, checksummed frames, for both ends of the link. docs/protocol.md describes them."""

from evoboard_vm.checksum import crc16

# Requests. Kinds 32 to 63 belong to episodes.
HELLO = 16
HEARTBEAT = 17
FIRST_PART = 18
NEXT_PART = 19
CLEAR = 20
LOAD = 21
LOAD_FILE = 22
STEP = 23
# Added to a request's kind when parts came before it.
JOINED = 64

# Replies.
ANSWER = 128
REFUSED = 129
OUT_OF_MEMORY = 130
BUSY = 131
DAMAGED = 132

DELIMITER = 0x7E
ESCAPE = 0x7D
# After the payload: kind, number, the low byte of the payload's length, and the CRC.
TRAILER_BYTES = 5

# What `Decoder.feed` returns.
NOTHING = 0
GOOD = 1
BAD = 2


def is_reserved(byte: int) -> bool:
    """Ctrl-A to Ctrl-E and Return never travel, so a frame that reaches the REPL runs nothing."""
    return 0 < byte < 6 or byte == 0x0D or ESCAPE <= byte <= DELIMITER


def encode(kind: int, number: int, payload: "bytes | bytearray") -> bytearray:
    body = bytearray(payload)
    body.extend(bytes((kind, number, len(payload) & 255)))
    crc = crc16(body, len(body))
    body.extend(bytes((crc >> 8, crc & 255)))
    wire = bytearray((DELIMITER,))
    for byte in body:
        if is_reserved(byte):
            wire.append(ESCAPE)
            byte ^= 0x20
        wire.append(byte)
    wire.append(DELIMITER)
    return wire


class Decoder:
    """Finds frames in a stream, one byte at a time, without allocating."""

    def __init__(self, largest_payload: int) -> None:
        self.body = bytearray(largest_payload + TRAILER_BYTES)
        self.kind = self.number = self.length = 0
        self.count = self.flip = 0

    def feed(self, byte: int) -> int:
        """After GOOD, `kind`, `number` and `payload()` describe the frame until the next byte."""
        if byte == DELIMITER:
            return self.close()
        if byte == ESCAPE and not self.flip:
            self.flip = 0x20
        elif self.count < len(self.body):
            self.body[self.count] = byte ^ self.flip
            self.count += 1
            self.flip = 0
        else:
            self.count = len(self.body) + 1
        return NOTHING

    def close(self) -> int:
        # One by one, since a tuple assignment may allocate.
        body = self.body
        count = self.count
        flip = self.flip
        self.count = self.flip = 0
        if not count:
            return NOTHING
        length = count - TRAILER_BYTES
        if flip or length < 0 or count > len(body) or body[length + 2] != length & 255 or crc16(body, count):
            return BAD
        self.kind = body[length]
        self.number = body[length + 1]
        self.length = length
        return GOOD

    def payload(self) -> bytes:
        return bytes(self.body[: self.length])
