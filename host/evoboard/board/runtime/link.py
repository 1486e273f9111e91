"""The host's end of the link: requests that take effect exactly once over a line that may damage them."""

import itertools
import re
import time

from evoboard.board.runtime.install import use_runtime
from evoboard.board.transport.connection import Board, BoardError
from evoboard.board.transport.line import LinkLost
from evoboard_sim.errors import EvoboardError
from evoboard_vm import frames, packing

SMALLEST_BUFFER = 64
LARGEST_REPLY = 1 << 16
FRAME_OVERHEAD = frames.wire_room(0)
WIRE_BYTES = [1 + frames.is_reserved(byte) for byte in range(256)]
SILENCE_SECONDS = 6.0
SHORTEST_WAIT, LONGEST_WAIT = 0.03, 0.5
FIRST_ROUND_TRIP = 0.1
OPEN_ATTEMPTS = 3

# Byte 0x04 is never part of a frame: it is the raw REPL reporting the end of our program.
ENDED = re.compile(rb"\x04(Traceback[^\x04]*|MemoryError[^\x04]*|)\x04>")
REBOOTED = re.compile(rb">>> |raw REPL|soft reboot")


class Refused(EvoboardError):
    """The board understood a request and could not carry it out."""

    def __init__(self, port: str, cause: str) -> None:
        self.cause = cause
        super().__init__(f"the board on {port} refused: {cause}")


class WasReset(LinkLost):
    """The program is gone, and all that it held."""


class OutOfMemory(Refused):
    def __init__(self, port: str) -> None:
        super().__init__(port, "it is out of memory")


class Link:
    """Talks to the `Endpoint` that `code` serves on the board. After LinkLost, `open` it again."""

    def __init__(self, board: Board, code: str) -> None:
        self.board = board
        self.code = code
        self.receive_buffer = SMALLEST_BUFFER
        self.free_heap = 0
        self.resent = 0
        self._decoder = frames.Decoder(LARGEST_REPLY)
        self._number = 0
        # Per kind, since a part is only stored while a step takes the board real work.
        self._round_trips: dict[int, float] = {}
        self._program: int | None = None

    @property
    def is_open(self) -> bool:
        return self._program == self.board.programs_started

    def open(self) -> None:
        """Install the runtime if it is missing, start the code afresh and learn the board's limits."""
        for attempts_left in reversed(range(OPEN_ATTEMPTS)):
            self.board.connect()
            try:
                use_runtime(self.board)
                self.board.start(self.code)
                self._program = self.board.programs_started
                self.receive_buffer, self.free_heap = packing.unpack(self.request(frames.HELLO))
                return
            except (LinkLost, BoardError):
                # The REPL has no checksums, so noise can look like an error in the code.
                self.board.runtime = None
                if not attempts_left:
                    raise

    def reattach(self) -> None:
        """After LinkLost, try the same program again. It is still there if the board kept its power."""
        if not self.board.line.is_open:
            self.board.line.open()
        self._program = self.board.programs_started

    def request(self, kind: int, payload: bytes | bytearray = b"") -> bytes:
        """The handler's answer. A long payload travels in parts that each fit the receive buffer."""
        *parts, last = self._split(payload)
        for index, part in enumerate(parts):
            self._exchange(frames.NEXT_PART if index else frames.FIRST_PART, part)
        return self._exchange(kind + frames.JOINED if parts else kind, last)

    def heartbeat(self) -> None:
        """Tell the board that the host is alive. There is no answer."""
        self.board.line.write(frames.HEARTBEAT)

    def _split(self, payload: bytes | bytearray) -> list[bytes | bytearray]:
        room = self.receive_buffer - FRAME_OVERHEAD
        cuts, used = [0], 0
        for at, byte in enumerate(payload):
            used += WIRE_BYTES[byte]
            if used > room:
                cuts.append(at)
                used = WIRE_BYTES[byte]
        return [payload[start:end] for start, end in itertools.pairwise([*cuts, len(payload)])]

    def _exchange(self, kind: int, payload: bytes | bytearray) -> bytes:
        if not self.is_open:
            raise LinkLost(f"the link to {self.board.port} is closed; connect again")
        self._number = (self._number + 1) % 256
        try:
            reply, answer = self._send_until_answered(kind, payload)
        except (LinkLost, BoardError):
            self._program = None
            raise
        if reply == frames.OUT_OF_MEMORY:
            raise OutOfMemory(self.board.port)
        if reply == frames.REFUSED:
            raise Refused(self.board.port, answer.decode(errors="replace"))
        return answer

    def _send_until_answered(self, kind: int, payload: bytes | bytearray) -> tuple[int, bytes]:
        wire = bytes(frames.encode(kind, self._number, payload))
        usual = self._round_trips.get(kind, FIRST_ROUND_TRIP)
        line, decoder = self.board.line, self._decoder
        wait = min(max(4 * usual, SHORTEST_WAIT), LONGEST_WAIT)
        began = alive_at = sent_at = time.monotonic()
        heard = b""
        may_hurry = True
        line.write(wire)
        while True:
            data = line.read()
            now = time.monotonic()
            is_damaged = False
            for byte in data:
                verdict = decoder.feed(byte)
                if verdict == frames.GOOD and self._is_reply():
                    self._round_trips[kind] = usual + (min(now - began, wait) - usual) / 4
                    return decoder.kind, decoder.payload()
                if verdict == frames.GOOD and decoder.kind == frames.BUSY:
                    alive_at = sent_at = now
                    wait = LONGEST_WAIT
                elif verdict == frames.BAD or (verdict and decoder.kind == frames.DAMAGED):
                    is_damaged = True
            heard = (heard + data)[-4096:]
            is_late = now - sent_at > wait and not data
            self._check_for_exit(heard, is_late)
            if now - alive_at > SILENCE_SECONDS:
                raise LinkLost(f"the board on {line.device} stopped answering; reset it and try again")
            # One early repeat per wait: a frame cut in two draws two complaints.
            if is_late or (is_damaged and may_hurry):
                may_hurry = is_late
                wait = min(2 * wait, LONGEST_WAIT) if is_late else wait
                sent_at = now
                self.resent += 1
                line.write(wire)

    def _is_reply(self) -> bool:
        is_ours = self._decoder.number == self._number
        return is_ours and self._decoder.kind in (frames.ANSWER, frames.REFUSED, frames.OUT_OF_MEMORY)

    def _check_for_exit(self, heard: bytes, is_late: bool) -> None:
        ended = ENDED.search(heard)
        if ended and ended[1] and b"KeyboardInterrupt" not in ended[1]:
            raise BoardError(self.board.port, ended[1].decode(errors="replace").replace("\r\n", "\n"))
        if ended or (is_late and REBOOTED.search(heard)):
            raise WasReset(f"the board on {self.board.port} was reset; check its power and try again")
