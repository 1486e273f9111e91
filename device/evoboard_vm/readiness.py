"""Watches a disarmed rig until all has been well for its `ready_for` seconds."""

from evoboard_vm import fixed
from evoboard_vm.rig import Rig, Trip

SETTLING = "the readings are settling"


class Readiness:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.obstacle = SETTLING
        self.steady_us = -1
        self.beat = 0

    def watch(self, heed_ready: bool = True) -> bool:
        """Call it once a beat; `obstacle` says what stands in the way, if anything."""
        rig = self.rig
        is_tick = not self.beat
        self.beat = (self.beat + 1) % rig.beats
        try:
            rig.read(is_tick)
            rig.check_trips()
            for each in rig.inputs:
                if heed_ready and not each.is_ready():
                    raise Trip("%s, outside its ready range" % each)
        except Trip as trip:
            self.obstacle = str(trip)
            self.steady_us = -1
            return False
        self.steady_us = min(self.steady_us + rig.beat_us, fixed.LIMIT)
        is_ready = bool(rig.plant) or self.steady_us >= rig.ready_for * 1000000
        self.obstacle = "" if is_ready else SETTLING
        return is_ready
