"""An episode's log as the board sends it: rows of words, fetched at the end or streamed as it runs."""

import itertools
import re
import struct

from evoboard.board.rigs import RigFile
from evoboard_sim.interface import Interface
from evoboard_sim.logs import ACTION, Log, ticks_at
from evoboard_vm import fixed, frames
from evoboard_vm.rig_requests import CLOCK_MASK

WORD_BYTES = 4
LARGEST_FRAME = 256
FRAME = re.compile(rb"~[^~]+~")


class StreamedWords:
    """The start of the log, as far as it has arrived without a gap."""

    def __init__(self) -> None:
        self.data = b""
        self._unread = b""

    def has_other_news(self, received: bytes) -> bool:
        """Take what the line has brought. True if some of it is not the log."""
        self._unread += received
        while (frame := FRAME.match(self._unread)) and self._take(frame[0]):
            self._unread = self._unread[frame.end() :]
        is_unfinished = self._unread.rfind(b"~") == 0 and len(self._unread) < LARGEST_FRAME
        if not self._unread or is_unfinished:
            return False
        self._unread = b""
        return True

    def _take(self, wire: bytes) -> bool:
        decoder = frames.Decoder(LARGEST_FRAME)
        *_, verdict = map(decoder.feed, wire)
        if verdict != frames.GOOD or decoder.kind != frames.LOGGED:
            return False
        payload = decoder.payload()
        if int.from_bytes(payload[:WORD_BYTES], "little") * WORD_BYTES == len(self.data):
            self.data += payload[WORD_BYTES:]
        return True


def decode_log(
    data: bytes, rig: RigFile, interface: Interface, stride: int, fault: str, ticks: int | None
) -> Log:
    """`ticks` is how many ran, if the last row is that of the episode's end."""
    sensors = rig.sensors(interface)
    width = 1 + len(sensors) + (len(interface.actuators) or 1)
    rows = len(data) // (WORD_BYTES * width)
    words = struct.unpack_from(f"<{rows * width}i", data)
    columns = iter([words[index::width] for index in range(width)])
    counted = [row * stride for row in range(rows)]
    if ticks is not None:
        counted[-1] = ticks
    times = [round(tick * interface.period, 6) for tick in counted]
    clock = next(columns)
    if rig.rig.real_time and rows:
        times = _unwrapped(clock, times)
    readings = {each.name: [word * each.scale / fixed.ONE for word in next(columns)] for each in sensors}
    outputs = {each.name: list(map(each.decode, next(columns))) for each in interface.actuators}
    outputs = outputs or {ACTION: list(next(columns))}
    return Log(interface.period, ticks_at(times, interface.period), readings, outputs, fault, times)


def _unwrapped(clock: tuple[int, ...], expected: list[float]) -> list[float]:
    """The board's microseconds wrap every 18 minutes, and rows may be further apart than that."""
    half = (CLOCK_MASK + 1) // 2
    gaps = []
    for (before, after), (due_before, due) in zip(
        itertools.pairwise(clock), itertools.pairwise(expected), strict=True
    ):
        usual = round((due - due_before) * 1e6)
        gaps.append(usual + ((after - before - usual + half) & CLOCK_MASK) - half)
    return [microseconds / 1e6 for microseconds in itertools.accumulate(gaps, initial=0)]
