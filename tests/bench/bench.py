"""A test bench that runs on MicroPython: the clock, the pins and the machine wired to them.

`machine.py` beside it is the board's view of the bench. Time passes only when the code under test
sleeps, reads the clock or uses a bus, so results do not depend on the PC's load. The clock starts just
before its wrap. Only `advance` allocates, and it lifts a heap lock while it does.
"""

import json
import sys

import micropython
import utime

WRAP_MASK = 0x3FFFFFFF
CLOCK_READ_US = 5
LONGEST_STEP_US = 5000

port = "rp2"
plant = None
speed = 0
"""How fast to run beside real time; 0 is as fast as possible."""
locks_heap = False
"""Whether arming locks the heap."""
is_locked = False
started = WRAP_MASK - 2000000
now = 0
stepped = 0
alarms = []
levels = {}
duties = {}
frequencies = {}
millivolts = {}
handlers = {}
listeners = {}
chips = {}
counters = []
watchdog_us = 0
fed = 0
journal = []
"""(time, {pin: duty}) at each change, as the plant saw it."""


def at(microseconds, action):
    alarms.append((now + microseconds, action))
    alarms.sort(key=lambda alarm: alarm[0])


def lock_heap(locked):
    global is_locked
    if locked != is_locked:
        (micropython.heap_lock if locked else micropython.heap_unlock)()
    is_locked = locked


def advance(microseconds):
    global now, stepped
    was_locked = is_locked
    lock_heap(False)
    note_duties()
    end = now + microseconds
    while now < end:
        now = max(now, min(end, now + LONGEST_STEP_US, alarms[0][0] if alarms else end))
        plant.step((now - stepped) / 1e6)
        stepped = now
        if watchdog_us and now - fed > watchdog_us:
            reset("watchdog")
        while alarms and alarms[0][0] <= now:
            alarms.pop(0)[1]()
    lock_heap(was_locked)


def note_duties():
    if not journal or journal[-1][1] != duties:
        journal.append((now, dict(duties)))


def drive_pin(number, level):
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


def report(ending):
    note_duties()
    changes = [(when, {str(pin): duty for pin, duty in each.items()}) for when, each in journal]
    return {"ending": ending, "now": now, "journal": changes, "plant": plant.report()}


def reset(cause):
    """Leave a report, which the next start also reads, and end the process on the spot."""
    lock_heap(False)
    with open("reset.json", "w") as file:
        json.dump(report(cause), file)
    if sys.platform == "qemu":
        __import__("umachine").reset()
    __import__("ffi").open(None).func("v", "_exit", "i")(3)


class Clock:
    """Stands in for the `time` module."""

    @staticmethod
    def ticks_us():
        global now
        now += CLOCK_READ_US
        return Clock.ticks_add(started, now)

    @staticmethod
    def ticks_ms():
        return Clock.ticks_add(WRAP_MASK - 2000, now // 1000)

    @staticmethod
    def ticks_add(ticks, delta):
        if delta < 0:
            return (ticks + delta) & WRAP_MASK
        return (ticks - WRAP_MASK - 1 + delta) & WRAP_MASK

    @staticmethod
    def ticks_diff(later, earlier):
        difference = (later - earlier) & WRAP_MASK
        return difference - WRAP_MASK - 1 if difference > WRAP_MASK >> 1 else difference

    @staticmethod
    def sleep_us(microseconds):
        if speed:
            utime.sleep_us(microseconds // speed)
        advance(microseconds)

    @staticmethod
    def sleep_ms(milliseconds):
        Clock.sleep_us(milliseconds * 1000)


def set_up(rig_name):
    """Wire the bench as docs/rigs.md says for that rig."""
    global port, plant
    import plants

    port = "esp32" if rig_name.startswith("esp32") else "rp2"
    plant = plants.WIRING[rig_name]()
    sys.modules["time"] = Clock
