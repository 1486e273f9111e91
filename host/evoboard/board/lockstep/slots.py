"""One board's share of a lockstep evaluation: which program runs which case in which slot."""

import contextlib
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from evoboard.board.runtime.link import Link, OutOfMemory
from evoboard.board.transport.connection import Board, BoardError
from evoboard.board.transport.line import LinkLost
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats, Integers
from evoboard_sim.simulation import Steppable, worlds_of
from evoboard_vm import frames, interpreter, packing
from evoboard_vm import opcodes as op

AGENT = "from evoboard_vm import agent\nagent.serve()"
MAX_SLOTS = 96
# The rest of the heap is left for garbage and fragmentation.
HEAP_SHARE = 0.5
# Heap bytes beyond the data: the objects around it, and each number's trip through lists and frames.
PROGRAM_OVERHEAD, SLOT_OVERHEAD, BYTES_PER_NUMBER = 256, 128, 32
RECOVERIES_IN_A_ROW = 5

Job = tuple[int, int]
"""A program's row and a case's row."""


@dataclass
class Work:
    """What the boards share."""

    images: list[bytes]
    cases: Integers
    outcomes: Floats
    jobs: deque[Job]
    slots_each: int
    should_stop: Callable[[], bool]
    paths: Mapping[bytes, str] = field(default_factory=dict)


class Slots:
    """Keeps one board busy with as many cases at once as its heap allows."""

    def __init__(self, plant: Steppable, board: Board) -> None:
        self.link = Link(board, AGENT)
        self.steps = self.recoveries = 0
        self._worlds = worlds_of(plant, MAX_SLOTS)
        self._sent = np.zeros_like(self._worlds.sensors)
        self._heap_share = HEAP_SHARE
        self._failures = 0
        self._running: dict[int, Job] = {}
        # The board's number for each program that it holds, by the program's row.
        self._loaded: dict[int, int] = {}

    def run(self, work: Work) -> None:
        """Take jobs until none is left. After a fault, unfinished cases begin again from their start."""
        self._failures = 0
        while not work.should_stop():
            self._running, self._loaded = {}, {}
            if not self.link.is_open:
                self.link.open()
            try:
                self._run_jobs(work)
                return
            except (LinkLost, BoardError):
                self.recoveries += 1
                self._failures += 1
                if self._failures > RECOVERIES_IN_A_ROW:
                    raise
            except OutOfMemory as error:
                if len(self._running) <= 1:
                    raise self._too_large(work) from error
                self._heap_share /= 2
            finally:
                self._worlds.abandon()
            work.jobs.extendleft(sorted(self._running.values(), reverse=True))

    def _run_jobs(self, work: Work) -> None:
        self.link.request(frames.CLEAR, bytes([MAX_SLOTS]))
        ended: list[int] = []
        is_first = True
        while not work.should_stop():
            changes = dict.fromkeys(ended, 0)
            if ended or is_first:
                changes |= self._fill(work)
            if not self._running:
                return
            ended = self._step(work, changes)
            is_first = False

    def _fill(self, work: Work) -> dict[int, int]:
        """Start jobs in free slots while the heap has room. Return their program numbers by slot."""
        started = {}
        held = {program for program, _ in self._running.values()}
        used = sum(_program_bytes(work.images[program]) for program in held)
        used += sum(_slot_bytes(work.images[program]) for program, _ in self._running.values())
        usable = range(min(work.slots_each, len(self._sent)))
        free = [slot for slot in reversed(usable) if slot not in self._running]
        # Another board's thread may take the last job at any moment.
        while free and (job := _take(work.jobs)):
            program, case = job
            image = work.images[program]
            need = _slot_bytes(image) + (0 if program in held else _program_bytes(image))
            # A program that is being loaded exists three times over.
            passing = 0 if program in self._loaded else 2 * len(image)
            if self._running and used + need + passing > self.link.free_heap * self._heap_share:
                work.jobs.appendleft(job)
                break
            if not self._worlds.start(free[-1], work.cases[case]):
                work.outcomes[job] = self._worlds.outcome(free[-1])
                continue
            slot = free.pop()
            self._running[slot] = job
            self._sent[slot] = 0
            started[slot] = self._load(work, program)
            held.add(program)
            used += need
        self._loaded = {program: self._loaded[program] for program in held}
        return started

    def _load(self, work: Work, program: int) -> int:
        if program not in self._loaded:
            number = min(set(range(1, len(self._loaded) + 2)) - set(self._loaded.values()))
            image = work.images[program]
            if image in work.paths:
                self.link.request(frames.LOAD_FILE, bytes([number]) + work.paths[image].encode())
            else:
                self.link.request(frames.LOAD, bytes([number]) + image)
            self._loaded[program] = number
        return self._loaded[program]

    def _step(self, work: Work, changes: dict[int, int]) -> list[int]:
        """One step of every running slot. Return the slots whose case has ended."""
        slots = np.array(sorted(self._running), np.int64)
        sensors = self._worlds.sensors[slots]
        numbers = [len(changes), *(number for change in changes.items() for number in change)]
        numbers += (sensors - self._sent[slots]).ravel().tolist()
        self._sent[slots] = sensors
        outputs = packing.unpack(self.link.request(frames.STEP, packing.pack(numbers)))
        goes_on = self._worlds.step(slots, np.array(outputs, np.int32).reshape(len(slots), -1))
        self.steps += len(slots)
        ended: list[int] = slots[~goes_on].tolist()
        for slot in ended:
            work.outcomes[self._running.pop(slot)] = self._worlds.outcome(slot)
            self._failures = 0
        return ended

    def _too_large(self, work: Work) -> EvoboardError:
        size = max((len(work.images[program]) for program, _ in self._running.values()), default=0)
        return EvoboardError(
            f"a program of {size:,} bytes is too large for the {self.link.free_heap:,} bytes of heap free on "
            f"{self.link.board.port}; use a smaller program or a board with more memory"
        )


def _take(jobs: deque[Job]) -> Job | None:
    with contextlib.suppress(IndexError):
        return jobs.popleft()
    return None


def _program_bytes(image: bytes) -> int:
    return len(image) + PROGRAM_OVERHEAD


def _slot_bytes(image: bytes) -> int:
    numbers = image[op.AT_SENSORS] + image[op.AT_OUTPUTS]
    return 4 * interpreter.memory_size(image) + BYTES_PER_NUMBER * numbers + SLOT_OVERHEAD
