"""The fixed-rate control loop: read, check, compute, write. With the shipped drivers it never allocates."""

import gc
import time

from evoboard_vm import fixed, loader, timing
from evoboard_vm import opcodes as op
from evoboard_vm.blame import cause_of
from evoboard_vm.chip import viper
from evoboard_vm.drivers import RigError, require
from evoboard_vm.rig import Trip
from evoboard_vm.rig_requests import CLOCK_MASK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from evoboard_vm.engine import Program
    from evoboard_vm.log import Log
    from evoboard_vm.log_stream import LogStream
    from evoboard_vm.rig import Rig

    Guard = Callable[[], None]

# The rest of a period is for working out how long to sleep.
USABLE_PERCENT = 95
# An overrun adds to the strain and a tick on time takes 1 away. So five overruns close together trip,
# and so does more than one tick in eleven for long.
STRAIN_PER_OVERRUN = 10
MOST_STRAIN = 40
REHEARSALS = 6
# For the branches that a rehearsal does not take, and for cold caches.
RIG_MARGIN_PERCENT = 125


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
        self.link_us = 0.0
        """What a session adds to a tick."""
        try:
            self.rig_us = self.bound_rig()
        except OSError as error:
            raise RigError("%s; check the wiring" % rig.failure(error))
        finally:
            rig.rest()
        if rig.plant:
            rig.plant.start(0)  # The rehearsals have moved it on.
        self.forget()

    def forget(self) -> None:
        self.ticks = 0
        self.worst_tick_us = 0
        self.jitter_us = 0
        self.overruns = 0

    def bound_rig(self) -> float:
        """All of a tick but the controller. Disarmed, the very same code runs and moves nothing."""
        rig = self.rig
        rig.path.connect(False)
        image = timing.probe_image(op.END)

        def rehearse() -> None:
            rig.rest()
            self.forget()
            self.run_ticks(image, 1, None, None, None)

        times = []
        for _ in range(REHEARSALS):
            rehearse()
            times.append(self.worst_tick_us)
        usual_us = min(times) * RIG_MARGIN_PERCENT / 100 + sum(part.occasional_us for part in rig.parts)
        usual_us += timing.collection_time(rehearse)
        share = min(sum(part.interrupt_share for part in rig.parts), 0.99)
        return (usual_us + share * self.controller_us) / (1 - share)

    def require_in_time(self) -> None:
        worst_us = self.controller_us + self.rig_us + self.link_us
        require(
            worst_us <= self.budget_us or not self.rig.real_time,
            "a tick may take %d us on this board, and only %d us are free for it;"
            % (worst_us, self.budget_us)
            + " use a smaller controller or a longer period",
        )

    def run(
        self,
        ticks: int = -1,
        log: "Log | None" = None,
        guard: "Guard | None" = None,
        stream: "LogStream | None" = None,
    ) -> None:
        """Arm the rig, run `ticks` ticks or for ever, and make it safe. `rig.fault` says what cut it short.

        `guard` is called every beat and may raise Trip. `stream` gets what time is left over.
        The caller must end with `rig.leave()`.
        """
        rig = self.rig
        self.require_in_time()
        self.forget()
        self.program.reset(self.memory)
        gc.collect()
        try:
            try:
                rig.read()  # The collection has emptied the chip's cache, which would slow the first tick.
                rig.arm()
                self.run_ticks(self.program.image, ticks, log, guard, stream)
                rig.read()
                rig.check_trips()
            except OSError as error:
                rig.make_safe()
                raise rig.failure(error)
            finally:
                rig.make_safe()
        except Trip as trip:
            rig.fault = str(trip)
        except KeyboardInterrupt:
            rig.make_safe()  # The interrupt, or a second one, may have cut the first call short.
            rig.fault = "stopped by Ctrl-C"
            raise
        except Exception as error:
            rig.fault = rig.fault or cause_of(error)
        if log:
            log.add_row(clock())

    @viper
    def run_ticks(self, image: "Any", ticks: int, log: "Any", guard: "Any", stream: "Any") -> None:
        """Disarmed, this is a rehearsal, which neither trips nor waits.

        Names are looked up once and times subtracted in place, since calls are most of a fast loop's cost.
        """
        rig = self.rig
        armed = bool(rig.armed)
        read = rig.path.read
        write = rig.path.write
        signals = rig.signals
        memory = self.memory
        tick = self.program.tick
        is_acting = bool(not rig.actuators)
        ticks_us: Any = time.ticks_us
        feed: Any = rig.armed and rig.watchdog and rig.watchdog.feed
        add_row: Any = log and log.add_row
        stride = int(log.stride) if log else 1
        send_us = int(stream.send_us) if stream else fixed.LIMIT
        period_us = int(rig.period_us)
        has_log = bool(log)
        has_guard = bool(guard)
        has_watchdog = bool(feed)
        is_slow = int(rig.beats) > 1
        real_time = bool(rig.armed and rig.real_time)
        done = strain = worst_us = jitter_us = unlogged = 0
        due = int(ticks_us()) & CLOCK_MASK
        while done != ticks:
            began = int(ticks_us()) & CLOCK_MASK
            if read(signals, memory, 1) and armed:
                rig.check_trips()
            tick(image, memory)
            if is_acting:
                rig.act(memory[self.program.first_output])
            write(signals, memory)
            if has_log:
                if not unlogged:
                    add_row(began)
                    unlogged = stride
                unlogged -= 1
            if done < fixed.LIMIT:
                done += 1
                self.ticks = done
            if has_watchdog:
                feed()
            if has_guard:
                guard()
            took_us = (int(ticks_us()) - began) & CLOCK_MASK
            if took_us > worst_us:
                worst_us = took_us
                self.worst_tick_us = took_us
            if not real_time:
                pause(0)
                continue
            late_us = (began - due) & CLOCK_MASK
            if late_us > fixed.LIMIT:  # A sleep has ended early.
                late_us -= CLOCK_MASK
            if late_us > jitter_us:
                jitter_us = late_us
                self.jitter_us = late_us
            spare_us = period_us - late_us - took_us
            if spare_us > send_us:
                stream.send()
                spare_us = period_us - int(since(due))
            if is_slow:
                spare_us = int(self.run_beats(due, guard))
            pause(spare_us)
            if spare_us >= 0:
                due = (due - CLOCK_MASK - 1 + period_us) & CLOCK_MASK
                if strain:
                    strain -= 1
            else:
                due = int(ticks_us()) & CLOCK_MASK  # Missed ticks are dropped, not hurried through.
                self.overruns = int(self.overruns) + 1
                strain += STRAIN_PER_OVERRUN
                if strain > MOST_STRAIN:
                    raise Trip("repeated overruns of the period")

    def run_beats(self, began: int, guard: "Guard | None") -> int:
        """Attend to trips and slew rates during a long period. Returns what is left of it."""
        rig = self.rig
        for beat in range(1, rig.beats):
            spare_us = beat * rig.beat_us - since(began)
            if spare_us < 0:
                continue
            pause(spare_us)
            if not rig.plant:  # A simulated plant moves only once a tick.
                if rig.path.read(rig.signals, self.memory, 0):
                    rig.check_trips()
                rig.path.write(rig.signals, self.memory)
            rig.feed()
            if guard:
                guard()
        return rig.period_us - since(began)


def clock() -> int:
    microseconds: Any = time.ticks_us()
    return int(microseconds & CLOCK_MASK)


def since(moment: int) -> int:
    """Microseconds, or 0 if that moment is still to come."""
    elapsed = (clock() - moment) & CLOCK_MASK
    return 0 if elapsed > fixed.LIMIT else elapsed


def pause(microseconds: int) -> None:
    """This must stay bytecode: machine code never looks for a Ctrl-C, and a branch in bytecode does."""
    if microseconds > 0:
        time.sleep_us(microseconds)
