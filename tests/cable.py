"""A cable between a host and a board that can be slow, noisy, cut or replugged."""

import contextlib
import os
import random
import re
import select
import tempfile
import threading
import time
import tty
from collections import deque
from pathlib import Path

from evoboard_vm import frames

TO_BOARD, TO_HOST = 0, 1
FRAME = re.compile(rb"~[^~]+~")


class Cable:
    """Open `port` in place of the board's own.

    `baud` and `round_trip` shape it. `alter(direction, data)` may change what passes. With `buffer`,
    whatever the host sends beyond that many bytes before the board next speaks is dropped and counted.
    """

    def __init__(self, board_port, baud=None, round_trip=0.0, alter=None, buffer=None):
        self.board_port, self.baud, self.round_trip = board_port, baud, round_trip
        self.alter, self.buffer = alter, buffer
        self.carried = [0, 0]
        self.dropped = self.unanswered = 0

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.port = str(Path(self.folder.name, "tty"))
        self.plug_in()
        return self

    def __exit__(self, *_):
        self.unplug()
        self.thread.join()
        self.folder.cleanup()

    def plug_in(self):
        host, far_end = os.openpty()
        tty.setraw(far_end)
        os.set_blocking(host, False)
        board = os.open(self.board_port, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        tty.setraw(board)
        Path(self.port).symlink_to(os.ttyname(far_end))
        self.is_plugged = True
        self.thread = threading.Thread(target=self.run, args=(host, board, far_end), daemon=True)
        self.thread.start()

    def unplug(self):
        self.is_plugged = False

    def run(self, host, board, far_end):
        sources, sinks = (host, board), (board, host)
        in_flight, free_at = (deque(), deque()), [0.0, 0.0]
        while self.is_plugged:
            wait = min((queue[0][0] - time.monotonic() for queue in in_flight if queue), default=0.01)
            for source in select.select(sources, [], [], max(0, wait))[0]:
                direction = sources.index(source)
                data = self.admit(direction, os.read(source, 4096))
                sending = 10 * len(data) / self.baud if self.baud else 0
                free_at[direction] = max(free_at[direction], time.monotonic()) + sending
                in_flight[direction].append((free_at[direction] + self.round_trip / 2, data))
            for queue, sink in zip(in_flight, sinks, strict=True):
                while queue and queue[0][0] <= time.monotonic():
                    with contextlib.suppress(BlockingIOError):
                        os.write(sink, queue.popleft()[1])
        Path(self.port).unlink()
        for end in (host, board, far_end):
            os.close(end)

    def admit(self, direction, data):
        self.carried[direction] += len(data)
        if direction == TO_HOST:
            self.unanswered = 0
        elif self.buffer:
            room = max(0, self.buffer - self.unanswered)
            self.dropped += len(data[room:])
            data = data[:room]
            self.unanswered += len(data)
        return self.alter(direction, data) if self.alter else data


def is_frame(wire):
    decoder = frames.Decoder(len(wire))
    return [decoder.feed(byte) for byte in wire][-1] == frames.GOOD


class Noise:
    """An `alter` that flips, drops or repeats a byte, or loses or repeats all, in a share of the frames."""

    def __init__(self, share, seed):
        self.share, self.rng = share, random.Random(seed)
        self.frames = self.damaged = 0

    def __call__(self, direction, data):
        return FRAME.sub(lambda match: self.damage(match[0]) if is_frame(match[0]) else match[0], data)

    def damage(self, wire):
        self.frames += 1
        if self.rng.random() >= self.share:
            return wire
        self.damaged += 1
        at = self.rng.randrange(len(wire))
        flipped = bytes([wire[at] ^ 1 << self.rng.randrange(8)])
        bytewise = [wire[:at] + middle + wire[at + 1 :] for middle in (flipped, b"", wire[at : at + 1] * 2)]
        return self.rng.choice([*bytewise, *bytewise, b"", wire * 2])


class At:
    """An `alter` that calls `action` once, after `count` bytes from the host. It may return more."""

    def __init__(self, count, action):
        self.left, self.action, self.happened = count, action, False

    def __call__(self, direction, data):
        if direction == TO_HOST or self.happened:
            return data
        if len(data) < self.left:
            self.left -= len(data)
            return data
        self.happened = True
        return data[: self.left] + (self.action() or b"")
