import pytest

from evoboard_vm import fixed, interpreter, loader
from evoboard_vm import opcodes as op
from random_images import FIRST_CELL, FIRST_OUTPUT, SLOTS, seal

START = op.AT_CODE
GOOD = [op.ZERO, op.STORE, FIRST_OUTPUT, op.END]
FAULTS = [
    ("not an Evoboard image", b""),
    ("unknown format version", bytes([op.MAGIC, op.FORMAT_VERSION + 1]) + seal(GOOD)[2:]),
    ("wrong length", seal(GOOD)[:-1]),
    ("wrong length", seal([])),
    ("wrong checksum", seal(GOOD).replace(bytes([op.ZERO]), bytes([op.PLUS_ONE]))),
    ("bounds too large", seal(GOOD, outputs=0)),
    ("bounds too large", seal(GOOD, cells=op.MAX_SLOTS - FIRST_CELL + 1)),
    ("bounds too large", seal(GOOD, stack=op.MAX_STACK + 1)),
    ("bounds too large", seal(GOOD, fuel=op.MAX_FUEL + 1)),
    ("last instruction cut off", seal([op.END, op.NUMBER, 0])),
    ("unreachable code", seal([op.END, op.END])),
    ("stack overflow", seal(GOOD, stack=0)),
    ("stack underflow", seal([op.ZERO, op.ADD, op.POP, op.END])),
    ("uneven stack", seal([op.ZERO, op.JUMP, START, 0])),
    ("bad jump", seal([op.ZERO, op.POP])),
    ("bad jump", seal([op.JUMP, START + 1, 0])),
    ("bad jump", seal([op.JUMP, START + 6, 0, op.ROUTINE, 0, 1, op.ZERO, op.RETURN, 0])),
    ("bad routine", seal([op.END, op.ROUTINE, 0, 1])),
    ("bad instruction", seal([op.NUMBER + 1, 0, 0, 0, 0, op.END])),
    ("bad instruction", seal([op.NUMBER, *(fixed.LIMIT + 1).to_bytes(4, "little"), op.POP, op.END])),
    ("bad instruction", seal([op.LOAD + op.RETURN_POINTER, op.POP, op.END])),
    ("bad instruction", seal([op.LOAD + SLOTS, op.POP, op.END])),
    ("bad instruction", seal([op.ZERO, op.STORE, FIRST_OUTPUT - 1, op.END])),
    ("bad instruction", seal([op.ZERO, op.ZERO, op.ACCUMULATE, SLOTS - 1, op.POP, op.END])),
    ("bad instruction", seal([op.ZERO, op.PICK, 1, op.ADD, op.POP, op.END])),
    ("bad instruction", seal([op.ZERO, op.RETURN, 0])),
    ("bad instruction", seal([op.CALL, START, 0, op.POP, op.END])),
    ("bad instruction", seal([op.ZERO, op.END])),
]


@pytest.mark.parametrize(("fault", "image"), FAULTS, ids=[fault for fault, _ in FAULTS])
def test_each_fault_is_named(fault, image):
    with pytest.raises(loader.ImageError, match=fault):
        loader.verify(image)


def test_the_limits_themselves_are_allowed():
    cells = op.MAX_SLOTS - FIRST_CELL
    image = seal([op.PLUS_ONE, *GOOD[1:]], cells=cells, stack=op.MAX_STACK, fuel=op.MAX_FUEL)
    loader.verify(image)
    memory = interpreter.new_memory(image)
    assert interpreter.tick(image, memory) and memory[FIRST_OUTPUT] == fixed.ONE


@pytest.mark.parametrize(
    "ending",
    [
        [op.JUMP, START, 0],
        [op.AGAIN],
        [op.CALL, START + 8, 0, op.POP, op.END, op.ROUTINE, 0, 1, op.CALL, START + 8, 0, op.RETURN, 0],
    ],
    ids=["endless loop", "no action", "endless recursion"],
)
def test_a_tick_without_a_decision_leaves_the_outputs_safe(ending):
    image = seal([op.PLUS_ONE, op.STORE, FIRST_OUTPUT, *ending], fuel=op.MAX_FUEL)
    loader.verify(image)
    memory = interpreter.new_memory(image)
    assert not interpreter.tick(image, memory) and memory[FIRST_OUTPUT] == 0
