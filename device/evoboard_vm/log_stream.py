"""Sends the log to the host in the loop's spare time, so that a reset or a power cut loses only its end."""

import time

from evoboard_vm import frames
from evoboard_vm.chip import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from evoboard_vm.log import Log

# Two frames fit USB's buffer, and one a UART's, so a write never waits for a host that has gone.
MOST_WORDS = 20
FRAMES_PER_HEARTBEAT = 2
WRITING_US = 500


class LogStream:
    """A frame holds its position in the log, then the words from there on."""

    log: "Log"

    def __init__(self, output: "Any") -> None:
        self.output = output
        self.body = bytearray(4 * (1 + MOST_WORDS) + frames.TRAILER_BYTES)
        self.wire = bytearray(frames.wire_room(len(self.body)))
        self.credit = 0
        self.sent = 0
        self.send_us = 0
        """The spare time that a frame needs."""

    def start(self, log: "Log") -> None:
        self.log = log
        self.credit = self.sent = 0
        began = time.ticks_us()
        self.encode(min(MOST_WORDS, len(log.words)))
        self.send_us = 2 * time.ticks_diff(time.ticks_us(), began) + WRITING_US

    def send(self) -> None:
        count = min(self.log.used - self.sent, MOST_WORDS)
        if self.credit and count:
            self.credit -= 1
            self.output.write(self.wire, self.encode(count))
            self.sent += count

    @native
    def encode(self, count: int) -> int:
        body = self.body
        words = self.log.words
        for index in range(count + 1):
            word = words[self.sent + index - 1] if index else self.sent
            at = index << 2
            body[at] = word & 255
            body[at + 1] = word >> 8 & 255
            body[at + 2] = word >> 16 & 255
            body[at + 3] = word >> 24 & 255
        return frames.encode_into(self.wire, frames.LOGGED, 0, body, (count + 1) << 2)
