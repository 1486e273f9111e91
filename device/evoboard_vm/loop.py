"""The fixed-rate control loop: read, check, compute, write. With the shipped drivers it never allocates."""

import gc
import time

from evoboard_vm import fixed, loader, timing
from evoboard_vm import opcodes as op
from evoboard_vm.drivers import RigError, require
from evoboard_vm.rig import Trip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from _mpy_shed.time_mp import _TicksUs

    from evoboard_vm.engine import Program
    from evoboard_vm.log import Log
    from evoboard_vm.rig import Rig

# The rest of a period is for the log, the link and interrupts.
USABLE_PERCENT = 80
# An overrun adds to the strain and a tick on time takes 1 away. So five overruns close together trip,
# and so does more than one tick in eleven for long.
STRAIN_PER_OVERRUN = 10
MOST_STRAIN = 40
SETTLING = "the readings are settling"


class Readiness:
    """Watches a disarmed rig until all has been well for its `ready_for` seconds."""

    def __init__(self, rig: "Rig") -> None:
        self.rig = rig
        self.obstacle = SETTLING
        self.steady_us = -1

    def watch(self, heed_ready: bool = True) -> bool:
        """Call it once a beat; `obstacle` says what stands in the way, if anything."""
        rig = self.rig
        try:
            rig.read()
            rig.check_trips()
            for each in rig.inputs:
                if heed_ready and not each.ready_low <= each.value <= each.ready_high:
                    raise Trip("%s, outside its ready range" % each)
        except Trip as trip:
            self.obstacle = str(trip)
            self.steady_us = -1
            return False
        self.steady_us = min(self.steady_us + rig.beat_us, fixed.LIMIT)
        is_ready = bool(rig.plant) or self.steady_us >= rig.ready_for * 1000000
        self.obstacle = "" if is_ready else SETTLING
        return is_ready


class Loop:
    def __init__(self, rig: "Rig", program: "Program") -> None:
        image = program.image
        fingerprint = loader.word(image, op.AT_FINGERPRINT) | loader.word(image, op.AT_FINGERPRINT + 2) << 16
        require(
            (fingerprint, program.sensors) == (rig.fingerprint, len(rig.sensors))
            and program.outputs == (len(rig.actuators) or 1),
            "the controller was compiled for another interface than the rig's",
        )
        self.rig = rig
        self.program = program
        self.memory = program.new_memory()
        self.budget_us = min(rig.period_us * USABLE_PERCENT // 100, rig.watchdog_ms * 500)
        self.controller_us = timing.controller_time(program)
        try:
            self.rig_us = timing.least_time(self.rehearse) + timing.collection_time(self.rehearse)
        except Trip as trip:
            raise RigError("%s; check the wiring" % trip)
        if rig.plant:
            rig.plant.start(0)  # The rehearsals have moved it on.
        self.forget()

    def forget(self) -> None:
        self.ticks = 0
        self.worst_tick_us = 0
        self.jitter_us = 0
        self.overruns = 0
        self.strain = 0

    def rehearse(self) -> None:
        """The rig's share of a tick. Disarmed, it moves nothing."""
        self.rig.read()
        self.pass_readings()
        self.rig.command(self.memory, self.program.first_output)
        self.rig.write()

    def require_in_time(self) -> None:
        worst_us = self.controller_us + self.rig_us
        require(
            worst_us <= self.budget_us or not self.rig.real_time,
            "a tick may take %d us on this board, and only %d us are free for it;"
            % (worst_us, self.budget_us)
            + " use a smaller controller or a longer period",
        )

    def pass_readings(self) -> None:
        sensors = self.rig.sensors
        for index in range(len(sensors)):
            self.memory[op.FIRST_SENSOR + index] = sensors[index].value

    def step(self) -> None:
        rig = self.rig
        program = self.program
        rig.read()
        rig.check_trips()
        self.pass_readings()
        program.tick(program.image, self.memory)
        rig.command(self.memory, program.first_output)
        rig.write()

    def run(
        self, ticks: int = -1, log: "Log | None" = None, guard: "Callable[[], None] | None" = None
    ) -> None:
        """Arm the rig, run `ticks` ticks or for ever, and make it safe. `rig.fault` says what cut it short.

        `guard` is called every beat and may raise Trip. The caller must end with `rig.leave()`.
        """
        rig = self.rig
        self.require_in_time()
        self.forget()
        self.program.reset(self.memory)
        gc.collect()
        try:
            try:
                rig.arm()
                self.run_armed(ticks, log, guard)
                rig.read()
                rig.check_trips()
            finally:
                rig.make_safe()
        except Trip as trip:
            rig.fault = str(trip)
        except KeyboardInterrupt:
            rig.make_safe()  # The interrupt, or a second one, may have cut the first call short.
            rig.fault = "stopped by Ctrl-C"
            raise
        except Exception as error:
            rig.fault = rig.fault or "%s: %s" % (type(error).__name__, error)
        if log:
            log.add_row()

    def run_armed(self, ticks: int, log: "Log | None", guard: "Callable[[], None] | None") -> None:
        rig = self.rig
        due = time.ticks_us()
        while self.ticks != ticks:
            began = time.ticks_us()
            self.step()
            if log and self.ticks % log.stride == 0:
                log.add_row()
            self.ticks = min(self.ticks + 1, fixed.LIMIT)
            self.attend(guard)
            self.worst_tick_us = max(self.worst_tick_us, time.ticks_diff(time.ticks_us(), began))
            if not rig.real_time:
                continue
            self.jitter_us = max(self.jitter_us, time.ticks_diff(began, due))
            for beat in range(1, rig.beats):
                if wait_until(time.ticks_add(due, beat * rig.beat_us)):
                    if not rig.plant:  # A simulated plant moves only once a tick.
                        rig.read()
                        rig.check_trips()
                        rig.write()
                    self.attend(guard)
            due = time.ticks_add(due, rig.period_us)
            if wait_until(due):
                self.strain = max(0, self.strain - 1)
            else:
                due = time.ticks_us()  # Missed ticks are dropped, not hurried through.
                self.count_overrun()

    def attend(self, guard: "Callable[[], None] | None") -> None:
        self.rig.feed()
        if guard:
            guard()

    def count_overrun(self) -> None:
        self.overruns += 1
        self.strain += STRAIN_PER_OVERRUN
        if self.strain > MOST_STRAIN:
            raise Trip("repeated overruns of the period")


def wait_until(due: "_TicksUs") -> bool:
    """False if that moment has passed already."""
    remaining = time.ticks_diff(due, time.ticks_us())
    if remaining > 0:
        time.sleep_us(remaining)
    return remaining >= 0
