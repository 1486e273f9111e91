"""An episode's record, allocated in full before the first tick."""

import gc
from array import array

from evoboard_vm.chip import native
from evoboard_vm.drivers import RigError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from evoboard_vm.rig import Rig

SPARE_BYTES = 12000  # For the link, while the log is fetched.
FEWEST_ROWS = 50


class Log:
    """A row for every `stride`-th tick, then one of the last readings.

    A row holds the clock, every input, then each actuator as it was driven, or the action's number.
    """

    def __init__(self, rig: "Rig", ticks: int) -> None:
        self.columns = 1 + len(rig.logged_slots)
        self.record = rig.path.record
        self.signals = rig.signals
        self.used = 0
        self.stride = 1
        gc.collect()
        while not self.allocate(-(-ticks // self.stride) + 1):
            self.stride += 1 + self.stride // 4
            # Readings can be thinned out, but a skipped action is lost.
            if not rig.actuators or ticks // self.stride < FEWEST_ROWS:
                raise RigError("the board has no room for a log of %d ticks; ask for fewer" % ticks)

    def allocate(self, rows: int) -> bool:
        if 4 * rows * self.columns > gc.mem_free() - SPARE_BYTES:
            return False
        try:
            self.words = array("i", range(rows * self.columns))
        except MemoryError:  # The free heap is in pieces.
            return False
        return True

    @native
    def add_row(self, microseconds: int) -> None:
        words = self.words
        at = self.used
        words[at] = microseconds
        self.record(self.signals, words, at + 1)
        self.used = at + self.columns
