"""A bench that runs on MicroPython: the clock, the pins and the machine wired to them.

`machine.py` beside it is the board's view of the bench. Time passes only when the rig
sleeps, reads the clock or uses a bus, so results do not depend on the PC's load. The clock starts just
before its wrap. Only `advance` allocates, and it lifts a heap lock while it does.
"""

import json
import sys

import micropython
import utime

WRAP_MASK = 0x3FFFFFFF
CLOCK_READ_US = 5
REPORT_FILE = "reset.json"

port = "any"
"""The chip whose pins and habits `machine` has: rp2, esp32 or esp32s3; or any, which refuses no pin."""
plant = None
"""Has `step(seconds)`, which reads the outputs and sets the inputs."""
longest_step_us = 5000
speed = 0
"""How fast to run beside real time; 0 is as fast as possible."""
locks_heap = False
"""Whether the end of the first tick locks the heap."""
is_locked = False
started = WRAP_MASK - 2000000
now = 0
stepped = 0
alarms = []
levels = {}
outputs = {}
"""The levels of the pins that the board drives."""
duties = {}
frequencies = {}
millivolts = {}
handlers = {}
listeners = {}
chips = {}
one_wire = {}
counters = []
watchdog_us = 0
fed = 0
journal = None
"""If a list: (time, {pin: duty}) at each change, as the plant saw it. A reset then leaves a report."""


def on_duty(pin: int) -> None:
    """A test replaces this to make a pin fail."""


def at(microseconds: int, action: object) -> None:
    alarms.append((now + microseconds, action))
    alarms.sort(key=lambda alarm: alarm[0])


def lock_heap(locked: bool) -> bool:
    """Returns whether it was locked."""
    global is_locked
    was_locked = is_locked
    if locked != is_locked:
        (micropython.heap_lock if locked else micropython.heap_unlock)()
    is_locked = locked
    return was_locked


def advance(microseconds: int) -> None:
    global now, stepped
    was_locked = lock_heap(False)
    note_duties()
    end = now + microseconds
    while now < end:
        now = max(now, min(end, now + longest_step_us, alarms[0][0] if alarms else end))
        if plant:
            plant.step((now - stepped) / 1e6)
        stepped = now
        if watchdog_us and now - fed > watchdog_us:
            reset("watchdog")
        while alarms and alarms[0][0] <= now:
            alarms.pop(0)[1]()
    lock_heap(was_locked)


def note_duties() -> None:
    if journal is not None and (not journal or journal[-1][1] != duties):
        journal.append((now, dict(duties)))


def drive_pin(number: int, level: int) -> None:
    """An edge from outside. As in a hard interrupt, its handler may not allocate."""
    if levels.get(number) != level:
        levels[number] = level
        for counter in counters:
            counter.on_edge(number)
        if number in handlers:
            pin, handler = handlers[number]
            micropython.heap_lock()
            try:
                handler(pin)
            finally:
                micropython.heap_unlock()


def report(ending: str) -> dict:
    note_duties()
    changes = [(when, {str(pin): duty for pin, duty in each.items()}) for when, each in journal]
    pins = [list(each.items()) for each in (duties, frequencies, outputs)]
    return {"ending": ending, "now": now, "journal": changes, "pins": pins, "plant": plant.report()}


def last_report() -> "dict | None":
    """Deleting it cuts the power."""
    try:
        with open(REPORT_FILE) as file:
            return json.load(file)
    except OSError:
        return None


def reset(cause: str) -> None:
    """Leave a report, which the next start also reads, and end the process on the spot."""
    lock_heap(False)
    if journal is not None:
        with open(REPORT_FILE, "w") as file:
            json.dump(report(cause), file)
    if sys.platform == "qemu":
        __import__("umachine").reset()
    __import__("ffi").open(None).func("v", "_exit", "i")(3)


class Clock:
    """Stands in for the `time` module."""

    @staticmethod
    def ticks_us() -> int:
        global now
        now += CLOCK_READ_US
        return Clock.ticks_add(started, now)

    @staticmethod
    def ticks_ms() -> int:
        return Clock.ticks_add(WRAP_MASK - 2000, now // 1000)

    @staticmethod
    def ticks_add(ticks: int, delta: int) -> int:
        if delta < 0:
            return (ticks + delta) & WRAP_MASK
        return (ticks - WRAP_MASK - 1 + delta) & WRAP_MASK

    @staticmethod
    def ticks_diff(later: int, earlier: int) -> int:
        difference = (later - earlier) & WRAP_MASK
        return difference - WRAP_MASK - 1 if difference > WRAP_MASK >> 1 else difference

    @staticmethod
    def sleep_us(microseconds: int) -> None:
        if speed:
            utime.sleep_us(microseconds // speed)
        advance(microseconds)

    @staticmethod
    def sleep_ms(milliseconds: int) -> None:
        Clock.sleep_us(milliseconds * 1000)

    @staticmethod
    def sleep(seconds: float) -> None:
        Clock.sleep_us(round(seconds * 1000000))

    @staticmethod
    def time() -> int:
        return now // 1000000


def install(chip: str) -> None:
    """Become the clock of the modules that are imported from now on."""
    global port
    port = chip
    sys.modules["time"] = Clock
    before = last_report() if journal is not None else None
    if before and chip.startswith("esp32"):  # Its resets leave the PWM and the pins as they were.
        for pins, kept in zip((duties, frequencies, outputs), before["pins"]):
            pins.update(kept)
        levels.update(outputs)
