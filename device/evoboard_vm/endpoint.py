"""The board's end of the link: it carries out each request once, however often it arrives."""

import gc
import select
import sys
import time

from evoboard_vm import frames, packing
from evoboard_vm.chip import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Bytes that may wait unread. The ESP32's UART silently drops what does not fit.
RECEIVE_BUFFER = {"rp2": 511, "esp32": 259, "esp8266": 255}.get(sys.platform, 127)
KEEP_ALIVE_MS = 250


class Endpoint:
    """`handlers[kind](payload)` returns the answer. What it raises reaches the host as a refusal."""

    def __init__(self, handlers: "dict[int, Callable[[bytes], bytes | bytearray]]") -> None:
        self.handlers = handlers
        handlers[frames.HELLO] = describe
        self.decoder = frames.Decoder(RECEIVE_BUFFER)
        self.input = sys.stdin.buffer
        self.output = sys.stdout.buffer
        self.poller = select.poll()
        self.poller.register(sys.stdin, select.POLLIN)
        self.byte = bytearray(1)
        self.parts: list[bytes] = []
        self.number = -1
        self.reply = self.damaged = frames.encode(frames.DAMAGED, 0, b"")
        self.spoke_at = self.heard_at = time.ticks_ms()
        self.ipoll = self.poller.ipoll
        # The first poll allocates its result; later ones reuse it.
        self.ipoll(0)

    @native
    def poll(self) -> bool:
        """Read what has arrived, up to one frame or heartbeat; True if that was a valid one.

        It allocates nothing while idle, for a heartbeat or for noise.
        """
        for _ in range(RECEIVE_BUFFER):
            has_input = False
            for _stream in self.ipoll(0):
                has_input = True
            if not has_input or not self.input.readinto(self.byte):
                break
            decoder = self.decoder
            byte = self.byte[0]
            is_heartbeat = byte == frames.DELIMITER and not decoder.count and not decoder.flip
            if not is_heartbeat:
                verdict = decoder.feed(byte)
                if not verdict:
                    continue
                if not self.react(verdict):
                    break
            self.heard_at = time.ticks_ms()
            return True
        return False

    @native
    def silent_ms(self) -> int:
        return time.ticks_diff(time.ticks_ms(), self.heard_at)

    def serve(self) -> None:
        """Answer requests until Ctrl-C. It reads single bytes, since longer reads can stall on USB."""
        read, feed, byte = self.input.readinto, self.decoder.feed, self.byte
        while read(byte):
            verdict = feed(byte[0])
            if verdict:
                self.react(verdict)

    def keep_alive(self) -> None:
        """Call this from a slow handler, so that the host keeps waiting."""
        if time.ticks_diff(time.ticks_ms(), self.spoke_at) > KEEP_ALIVE_MS:
            self.output.write(frames.encode(frames.BUSY, self.number, b""))
            self.spoke_at = time.ticks_ms()

    def react(self, verdict: int) -> bool:
        if verdict == frames.BAD:
            self.output.write(self.damaged)
            return False
        if self.decoder.number != self.number:
            self.number = self.decoder.number
            self.spoke_at = time.ticks_ms()
            self.reply = self.answer(self.decoder.kind)
        self.output.write(self.reply)
        return True

    def answer(self, kind: int) -> bytearray:
        try:
            return frames.encode(frames.ANSWER, self.number, self.carry_out(kind))
        except MemoryError:
            self.parts.clear()
            return frames.encode(frames.OUT_OF_MEMORY, self.number, b"")
        except Exception as error:
            cause = "%s: %s" % (type(error).__name__, error)
            return frames.encode(frames.REFUSED, self.number, cause[:200].encode())

    def carry_out(self, kind: int) -> "bytes | bytearray":
        if kind != frames.NEXT_PART and kind < frames.JOINED:
            self.parts.clear()
        self.parts.append(self.decoder.payload())
        if frames.FIRST_PART <= kind <= frames.NEXT_PART:
            return b""
        payload = b"".join(self.parts)
        self.parts.clear()
        return self.handlers[kind % frames.JOINED](payload)


def describe(_: bytes) -> bytearray:
    gc.collect()
    return packing.pack([RECEIVE_BUFFER, gc.mem_free()])
