"""Writes a rig's sampling, scaling, trips, limits and logging as straight-line code, and compiles it.

A method call costs a Pico about 15 us, and a sum in viper a fiftieth of that. The same text runs as plain
Python where viper does not; no number in it leaves the small integers, so both give the same results.
"""

import sys

from evoboard_vm import engine, fixed
from evoboard_vm import opcodes as op
from evoboard_vm.drivers import Direct, Drive, Source
from evoboard_vm.drivers.pairs import MotorPair, Share
from evoboard_vm.parts import is_late

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from evoboard_vm.channels import Gain, Input, Output
    from evoboard_vm.drivers import Part
    from evoboard_vm.rig import Rig

# The first word of `signals` says which of `suspects` is being called, or is 0.
SUSPECT = 0
FIRST_SIGNAL = 1
PREFIX = "path_"
# The self-test covers the interpreter and not this code, so it is viper only where tested: x64 and Thumb.
ARCHITECTURE = getattr(sys.implementation, "_mpy", 0) >> 10 & 0x3F
TESTED_ARCHITECTURES = (2, 4, 5, 6, 7, 8)


def clipped(low: "int | str", high: "int | str") -> "list[str]":
    return ["if x < %s: x = %s" % (low, low), "if x > %s: x = %s" % (high, high)]


def scaled(gain: "Gain") -> "list[str]":
    """Lines that multiply x by the gain, in halves of 15 bits, and saturate it."""
    reach, mantissa, shift = gain.reach, gain.mantissa, gain.shift
    high, low = "(x >> 15) * %d" % mantissa, "(x & 32767) * %d" % mantissa
    if shift <= 0:
        product = "x * %d << %d" % (mantissa, -shift)
    elif shift <= 15:
        product = "(%s << %d) + (%s >> %d)" % (high, 15 - shift, low, shift)
    else:
        product = "(%s + (%s >> 15)) >> %d" % (high, low, shift - 15)
    sign = 1 if mantissa > 0 else -1
    return [
        "if x > %d: x = %d" % (reach, sign * fixed.LIMIT),
        "elif x < %d: x = %d" % (-reach, -sign * fixed.LIMIT),
        "else: x = " + product,
    ] + clipped(-fixed.LIMIT, fixed.LIMIT)


class SignalPath:
    """`read(signals, memory, is_tick)` is true if a reading trips; `write(signals, memory)` drives.

    `record(signals, words, at)` copies a row of the log.
    """

    def __init__(self, rig: "Rig") -> None:
        self.rig = rig
        self.is_viper = engine.INTERPRETER == "viper" and ARCHITECTURE in TESTED_ARCHITECTURES
        try:
            self.build()
        except (SyntaxError, MemoryError):  # Firmware may run machine code and yet not compile it.
            self.is_viper = False
            self.build()

    def build(self) -> None:
        self.names: dict[str, Any] = {}
        self.suspects: list[Any] = [None]
        self.driven: dict[str, Output | Drive] = {}
        self.read: Callable[..., int] = self.define("read", "signals memory is_tick", self.reading())
        self.write: Callable[..., int] = self.define("write", "signals memory", self.writing())
        self.record: Callable[..., int] = self.define("record", "signals words at", self.recording())
        self.connect(False)

    def connect(self, armed: bool) -> None:
        """Point the code at the drives, or at stand-ins that move nothing."""
        for name, driven in self.driven.items():
            self.names[name] = driven.writer(armed)

    def define(self, name: str, parameters: str, lines: "list[str]") -> "Any":
        names = parameters.split()
        heading = "def %s(%s):"
        if self.is_viper:
            names = [each + (": int" if each in ("is_tick", "at") else ": ptr32") for each in names]
            heading = "@micropython.viper\ndef %s(%s) -> int:"
        exec("\n ".join([heading % (PREFIX + name, ", ".join(names))] + lines), self.names)
        return self.names.pop(PREFIX + name)

    def name_of(self, thing: object) -> str:
        name = "n%d" % len(self.names)
        exec(name + " = 0", self.names)  # That interns it; a name made at run time is slow to look up.
        self.names[name] = thing
        return name

    def whole(self, expression: str) -> str:
        return "int(%s)" % expression if self.is_viper else expression

    def word(self, array: str, index: int) -> str:
        """On 64-bit processors ptr32 reads without the sign."""
        return "%s[%d]%s" % (array, index, " << 32 >> 32" if self.is_viper and sys.maxsize >> 32 else "")

    def suspecting(self, suspect: object) -> str:
        self.suspects.append(suspect)
        return "signals[%d] = %d" % (SUSPECT, len(self.suspects) - 1)

    def reading(self) -> "list[str]":
        rig = self.rig
        lines = ["tripped = 0"] + [self.name_of(part.request) + "()" for part in rig.parts if part.request]
        for late in (False, True):
            for part in rig.parts:
                if is_late(part) == late and part.defines("sample"):
                    lines += [self.suspecting(part), self.sampling(part)]
            for each in rig.inputs:
                # A function may read any part.
                if (is_late(each.source) or not isinstance(each.source, Source)) == late:
                    lines += self.reading_of(each)
        return lines + ["signals[%d] = 0" % SUSPECT, "return tripped"]

    def sampling(self, part: "Part") -> str:
        if isinstance(part, Direct) and part.is_shipped():
            return "%s.value = %s()" % (self.name_of(part), self.name_of(part.count))
        return ("if is_tick: %s()" if part.once_a_tick else "%s()") % self.name_of(part.sample)

    def reading_of(self, each: "Input") -> "list[str]":
        if isinstance(each.source, Source):
            lines = ["x = " + self.whole(self.name_of(each.source) + ".value")] + scaled(each.per_count)
            if each.fixed_offset:
                lines += ["x += %d" % each.fixed_offset] + clipped(-fixed.LIMIT, fixed.LIMIT)
        else:
            lines = [self.suspecting(each), "x = " + self.whole(self.name_of(each.call) + "()")]
        if each.is_flag:
            lines.append("if x: x = %d" % fixed.ONE)
        if each.trip != (None, None):
            lines.append("if x < %d or x > %d: tripped = 1" % (each.trip_low, each.trip_high))
        if each in self.rig.sensors:
            lines.append("memory[%d] = x" % (op.FIRST_SENSOR + self.rig.sensors.index(each)))
        lines.append("signals[%d] = x" % each.slot)
        for watch in each.watches:
            lines += [self.suspecting(each), self.name_of(watch.check) + "()"]
        return lines

    def writing(self) -> "list[str]":
        rig = self.rig
        lines = []
        for output in rig.outputs:
            lines += self.writing_of(output)
        for pair in rig.parts:
            if isinstance(pair, MotorPair):
                lines += self.mixing(pair)
        if rig.plant:
            lines.append(self.name_of(rig.plant.step) + "()")
        return lines + ["return 0"]

    def writing_of(self, output: "Output") -> "list[str]":
        rig = self.rig
        if output in rig.actuators:
            wanted = self.word("memory", op.FIRST_SENSOR + len(rig.sensors) + rig.actuators.index(output))
        else:
            wanted = self.word("signals", output.wanted_slot)
        lines = ["x = " + wanted] + clipped(output.least, output.most)
        if output.slew:
            lines.append("before = " + self.word("signals", output.slot))
            lines += clipped("before - %d" % output.stride, "before + %d" % output.stride)
        lines.append("signals[%d] = x" % output.slot)
        if isinstance(output.drive, Drive):
            lines += scaled(output.to_level) + ["x += %d" % output.safe_level]
            lines += clipped(-fixed.ONE, fixed.ONE)
        return lines + [
            "level%d = x" % output.slot if isinstance(output.drive, Share) else self.driving(output)
        ]

    def mixing(self, pair: MotorPair) -> "list[str]":
        left = right = "x = 0"
        for output in self.rig.outputs:
            share = output.drive
            if isinstance(share, Share) and share.pair is pair:
                left += " %s level%d" % ("+" if share.left_sign > 0 else "-", output.slot)
                right += " + level%d" % output.slot
        if left == "x = 0":  # Only a driver of the user's own writes to it.
            return []
        full = clipped(-fixed.ONE, fixed.ONE)
        return [left] + full + [self.driving(pair.left), right] + full + [self.driving(pair.right)]

    def driving(self, driven: "Output | Drive") -> str:
        name = self.name_of(None)
        self.driven[name] = driven
        return name + "(x)"

    def recording(self) -> "list[str]":
        lines = ["words[at + %d] = signals[%d]" % pair for pair in enumerate(self.rig.logged_slots)]
        return lines + ["return 0"]
