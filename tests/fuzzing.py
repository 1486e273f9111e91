"""What must hold for any input to a parser: a refusal, or bounded execution.

Hypothesis calls these checks, and so does atheris: `python tests/fuzzing.py CHECK [libFuzzer options]`.
"""

import functools
import hashlib
import sys
import tempfile
from array import array
from pathlib import Path

import evoboard
from evoboard.compiling import compile_formula
from evoboard.controller import DIGEST_BYTES, Controller
from evoboard.export import c_header, micropython_module
from evoboard.trees.language import Language
from evoboard_sim.errors import EvoboardError
from evoboard_vm import fixed, frames, interpreter, loader, packing
from evoboard_vm import opcodes as op
from evoboard_vm.checksum import crc16
from random_images import random_images

PROGRAMS = [
    ("cart", "(GT (* -1 X) (* V (ABS V)))"),
    (
        "cart",
        "(defun f (a b) (iflte a b (f b a) (sin a))) ; note\r\n(f (integral x) (sigma (* index 1.5e-2)))",
    ),
    ("ant", "(IF-FOOD-AHEAD (MOVE) (PROGN3 (LEFT) (DU (RIGHT) (LT M0 (SET-M1 2))) (MOVE)))"),
]


class GuardedMemory(list):
    """Python would let a negative index through; viper and C would write outside the memory."""

    def __getitem__(self, index):
        assert index >= 0
        return super().__getitem__(index)

    def __setitem__(self, index, value):
        assert index >= 0 and abs(value) <= fixed.LIMIT
        super().__setitem__(index, value)


class MeteredImage(bytes):
    reads_left = 0

    def __getitem__(self, index):
        self.reads_left -= 1
        assert self.reads_left >= 0, "the tick ran past its bound"
        assert 0 <= index < len(self) - op.CHECKSUM_BYTES
        return super().__getitem__(index)


def run_bounded(image):
    memory = GuardedMemory(interpreter.new_memory(image))
    sensors = range(op.FIRST_SENSOR, op.FIRST_SENSOR + image[op.AT_SENSORS])
    metered = MeteredImage(image)
    for reading in (fixed.LIMIT, -fixed.LIMIT, 0, 12345):
        for slot in sensors:
            memory[slot] = reading
        # Code runs forward, except after a backward jump or call, a return, or one new pass.
        metered.reads_left = 2 * len(image) * (2 * loader.word(image, op.AT_FUEL) + image[op.AT_STACK] + 2)
        interpreter.tick(metered, memory)
        assert all(memory[slot] == reading for slot in sensors)


def resealed(data):
    """With the magic, version, length and checksum put right, so that the verifier has to look inside."""
    body = bytes([op.MAGIC, op.FORMAT_VERSION]) + len(data).to_bytes(2, "little") + data[4:-2]
    return body + crc16(body, len(body)).to_bytes(2, "little")


def check_image(data):
    for image in (data, resealed(data)):
        try:
            loader.verify(image)
        except loader.ImageError:
            continue
        run_bounded(image)


def check_file(data):
    body = data[:-DIGEST_BYTES]
    for file in (data, body + hashlib.sha256(body).digest()[:DIGEST_BYTES]):
        try:
            controller = Controller.from_bytes(file)
        except EvoboardError as error:
            assert "\n" not in str(error)
            continue
        run_bounded(controller.image)
        assert Controller.from_bytes(controller.to_bytes()) == controller
        c_header(controller).encode()
        compile(micropython_module(controller).encode(), "exported", "exec")


def check_frames(data):
    decoder = frames.Decoder(64)
    message = data[:64]
    for byte in data + frames.encode(frames.STEP, 7, message):
        outcome = decoder.feed(byte)
        assert outcome != frames.GOOD or len(decoder.payload()) <= 64
    assert (outcome, decoder.number, decoder.payload()) == (frames.GOOD, 7, message)
    try:
        values = packing.unpack(message)
    except ValueError:
        return
    assert packing.unpack(packing.pack(values)) == list(array("i", values))


@functools.cache
def language(name):
    return Language.of(evoboard.load_problem(name))


def compiled(name, text):
    """`evoboard.compile`, without building the language anew for each input."""
    return compile_formula(language(name), text, name)


def check_text(data):
    for name in ("cart", "ant"):
        try:
            controller = compiled(name, data.decode(errors="surrogateescape"))
        except EvoboardError as error:
            assert "\n" not in str(error)
            continue
        run_bounded(controller.image)
        assert compiled(name, controller.program) == controller


CHECKS = {"image": check_image, "file": check_file, "frames": check_frames, "text": check_text}


@functools.cache
def good_inputs(check):
    if check == "image":
        return random_images(9, 30)
    if check == "frames":
        return [bytes(frames.encode(frames.STEP, 1, packing.pack([3, -fixed.ONE, 123456])))]
    if check == "file":
        return [compiled(name, text).to_bytes() for name, text in PROGRAMS]
    return [text.encode() for _, text in PROGRAMS]


def main(check, *options):
    import atheris

    # Before instrumenting, since Numba cannot compile instrumented bytecode.
    for data in good_inputs(check):
        CHECKS[check](data)
    parsers = ("evoboard_vm", "evoboard.controller", "evoboard_sim.interface", "evoboard.trees.syntax")
    for name, module in list(sys.modules.items()):
        if name.startswith((*parsers, "evoboard.trees.notation")):
            members = [each for each in vars(module).values() if getattr(each, "__module__", None) == name]
            members += [
                method for each in members if isinstance(each, type) for method in vars(each).values()
            ]
            for member in members:
                if hasattr(function := getattr(member, "__func__", member), "__code__"):
                    atheris.instrument_func(function)
    with tempfile.TemporaryDirectory() as corpus:
        for number, data in enumerate(good_inputs(check)):
            Path(corpus, str(number)).write_bytes(data)
        atheris.Setup([sys.argv[0], corpus, "-max_len=1024", "-timeout=60", *options], CHECKS[check])
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
