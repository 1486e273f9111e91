"""Numbered, checksummed frames, for both ends of the link. docs/protocol.md describes them."""

from evoboard_vm.checksum import crc16
from evoboard_vm.chip import native

# Requests. Kinds 32 to 63 belong to episodes.
HELLO = 16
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
LOGGED = 133

DELIMITER = 0x7E
ESCAPE = 0x7D
# A delimiter that ends no frame says that the host is alive, and costs the board next to nothing.
HEARTBEAT = b"~"
# After the payload: kind, number, the low byte of the payload's length, and the CRC.
TRAILER_BYTES = 5

# What `Decoder.feed` returns.
NOTHING = 0
GOOD = 1
BAD = 2


@native
def is_reserved(byte: int) -> bool:
    """Ctrl-A to Ctrl-E and Return never travel, so a frame that reaches the REPL runs nothing."""
    return 0 < byte < 6 or byte == 0x0D or ESCAPE <= byte <= DELIMITER


def wire_room(length: int) -> int:
    """Two delimiters, and a body in which every byte needs escaping."""
    return 2 + 2 * (length + TRAILER_BYTES)


def encode(kind: int, number: int, payload: "bytes | bytearray") -> bytearray:
    wire = bytearray(wire_room(len(payload)))
    return wire[: encode_into(wire, kind, number, bytearray(payload) + bytes(TRAILER_BYTES), len(payload))]


@native
def encode_into(wire: bytearray, kind: int, number: int, body: bytearray, length: int) -> int:
    """Frame the first `length` bytes of `body`, which has room for the trailer. Returns the frame's size."""
    body[length] = kind
    body[length + 1] = number
    body[length + 2] = length & 255
    crc = crc16(body, length + 3)
    body[length + 3] = crc >> 8
    body[length + 4] = crc & 255
    wire[0] = DELIMITER
    size = 1
    for at in range(length + TRAILER_BYTES):
        byte = body[at]
        if is_reserved(byte):
            wire[size] = ESCAPE
            size += 1
            byte ^= 0x20
        wire[size] = byte
        size += 1
    wire[size] = DELIMITER
    return size + 1


class Decoder:
    """Finds frames in a stream, one byte at a time, without allocating."""

    def __init__(self, largest_payload: int) -> None:
        self.body = bytearray(largest_payload + TRAILER_BYTES)
        self.kind = self.number = self.length = 0
        self.count = self.flip = 0

    @native
    def feed(self, byte: int) -> int:
        """After GOOD, `kind`, `number` and `payload()` describe the frame until the next byte."""
        if byte == DELIMITER:
            if self.count:
                return self.close()
            self.flip = 0
            return NOTHING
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
        length = count - TRAILER_BYTES
        if flip or length < 0 or count > len(body) or body[length + 2] != length & 255 or crc16(body, count):
            return BAD
        self.kind = body[length]
        self.number = body[length + 1]
        self.length = length
        return GOOD

    def payload(self) -> bytes:
        return bytes(self.body[: self.length])
