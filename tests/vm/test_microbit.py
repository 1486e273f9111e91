"""The core on the smallest board: 16 KB of RAM, a Cortex-M0 and a MicroPython from 2017."""

import ast
import random

import pytest

from emulators import BoardError, Microbit
from evoboard.board.runtime.stripping import module_source, strip
from evoboard_vm import opcodes as op
from evoboard_vm import selftest
from random_images import random_images, random_readings, reference_outputs, seal


def define(board, modules):
    """It has no folders, so no packages, and compiles only a few KB at once: send a function at a time."""
    board.run("import gc; from array import array")
    for module in modules:
        source = strip(module_source(module)).replace("fixed.", "").replace("interpreter.", "")
        for definition in ast.parse(source).body:
            if isinstance(definition, ast.FunctionDef | ast.ClassDef):
                board.run("gc.collect()")
                board.run(ast.unparse(definition))


IMAGES = [image for image in random_images(5, 60) if len(image) < 120]


def test_the_interpreter_matches_the_host():
    rng = random.Random(5)
    with Microbit() as board:
        define(board, ["interpreter", "fixed"])
        for image in IMAGES:
            readings = random_readings(rng, 4)
            board.run(f"image = {image}; memory = new_memory(image); gc.collect()")
            for reading, outputs in zip(readings, reference_outputs(image, readings), strict=True):
                board.run(f"memory[3], memory[4], memory[5] = {reading}; tick(image, memory); gc.collect()")
                assert board.evaluate("list(memory[6:8])") == outputs


def test_the_loader_tells_good_images_from_damaged_ones():
    with Microbit() as board:
        define(board, ["interpreter", "loader", "checksum"])
        for image in IMAGES:
            board.run(f"gc.collect(); verify({image})")
        with pytest.raises(BoardError, match="wrong checksum"):
            board.run(f"verify({image[:-1] + bytes([image[-1] ^ 1])})")
        with pytest.raises(BoardError, match="stack underflow"):
            board.run(f"verify({seal([op.ADD, op.END])})")


def test_every_opcode_passes_the_vectors():
    with Microbit() as board:
        define(board, ["interpreter", "selftest", "fixed"])
        assert board.evaluate("digest(tick)") == selftest.EXPECTED
