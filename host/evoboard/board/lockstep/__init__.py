"""Fitness from boards: they run the programs, and the host steps the simulator's own plant."""

import math
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from evoboard.board.lockstep.slots import Slots, Work
from evoboard.board.transport.connection import Board
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats, Images, Integers, Scores, worst_outcomes
from evoboard_sim.simulation import Steppable
from evoboard_vm import opcodes as op


class Lockstep:
    """An `Evaluator` whose scores equal the simulator's exactly. The boards share each population.

    Programs go into RAM; an image that is a key of `paths` is read from that file on the board instead.
    """

    def __init__(
        self, plant: Steppable, boards: Sequence[Board], paths: Mapping[bytes, str] | None = None
    ) -> None:
        if not boards:
            raise EvoboardError("lockstep needs at least one board; give a --port")
        self._fingerprint = plant.problem.interface.fingerprint.to_bytes(4, "little")
        self._paths = paths or {}
        self.shares = [Slots(plant, board) for board in boards]

    def evaluate(self, images: Images, cases: Integers) -> Scores:
        return Scores.from_outcomes(self._run(images, cases, math.inf))

    def steps_per_second(self, images: Images, cases: Integers, seconds: float = 1.5) -> float:
        """Control steps a second on this work, all boards together, from running it for `seconds` at most."""
        for share in self.shares:
            if not share.link.is_open:
                share.link.open()
        before = sum(share.steps for share in self.shares)
        began = time.monotonic()

        self._run(images, cases, began + seconds)
        return max(1, sum(share.steps for share in self.shares) - before) / (time.monotonic() - began)

    def _run(self, images: Images, cases: Integers, deadline: float) -> Floats:
        programs = [images.image(index) for index in range(images.total)]
        if any(image and image[op.AT_FINGERPRINT : op.AT_SENSORS] != self._fingerprint for image in programs):
            raise EvoboardError("a program was compiled for another problem; compile it for this one")
        jobs = deque((row, case) for row, image in enumerate(programs) if image for case in range(len(cases)))
        stopped = threading.Event()
        before = [share.steps for share in self.shares]

        def should_stop() -> bool:
            is_late = time.monotonic() > deadline and [share.steps for share in self.shares] != before
            return is_late or stopped.is_set()

        outcomes = worst_outcomes(len(programs), len(cases))
        slots_each = math.ceil(len(jobs) / len(self.shares))
        work = Work(programs, cases, outcomes, jobs, slots_each, should_stop, self._paths)
        if len(self.shares) == 1:
            self.shares[0].run(work)
            return outcomes
        with ThreadPoolExecutor(len(self.shares)) as pool:
            try:
                # A board with no room hands a job back, perhaps just after the others have finished.
                while jobs and not should_stop():
                    for future in as_completed([pool.submit(share.run, work) for share in self.shares]):
                        future.result()
            finally:
                stopped.set()
        return outcomes
