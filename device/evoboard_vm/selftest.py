"""Test vectors that an interpreter must pass on a board before it is trusted there."""

from evoboard_vm import interpreter
from evoboard_vm import opcodes as op
from evoboard_vm.fixed import LIMIT, ONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Callable  # noqa: UP035

    Tick = Callable[[bytes, array[int]], bool]

# What `digest` gives for the reference interpreter on a PC.
EXPECTED = 5291322

# Memory slots of the test program.
A = 3
B = 4
RESULT = 6
CELL = 7


def vector_image() -> bytes:
    """An acting program that hands out the result of one instruction per tick. It has no checksum."""
    both = bytes((op.LOAD + A, op.LOAD + B))
    report = bytes((op.STORE, RESULT, op.ACT + 1))
    image = bytes(op.AT_SENSORS) + bytes((2, 2, 2, 8, 3, 0))
    for code in range(op.MINUS_ONE):
        image += (both if code < op.NEG else both[:1]) + bytes((code,)) + report
    for piece in (
        (op.MINUS_ONE, op.ZERO, op.POP, op.SELECT),
        (op.ACCUMULATE, CELL, op.PLUS_ONE, op.ADD),
        (op.WHOLE, 200, op.FRACTION, 1, 200, op.NUMBER, 1, 2, 3, 250, op.SUB, op.SUB, op.SUB, op.SUB),
    ):
        image += both + bytes(piece) + report
    # Call a routine; then, by the signs of A and B, end, start again, or loop until the fuel runs out.
    routine = len(image) + 21
    again = routine - 4
    loop = routine - 3
    image += both + bytes((op.CALL, routine, 0)) + report
    image += bytes((op.LOAD + A, op.JUMP_UNLESS, loop, 0, op.LOAD + B, op.JUMP_UNLESS, again, 0))
    image += bytes((op.END, op.AGAIN, op.JUMP, loop, 0))
    return image + bytes((op.ROUTINE, 2, 2, op.PICK, 1, op.PICK, 1, op.SUB, op.RETURN, 2))


def digest(tick: "Tick") -> int:
    image = vector_image()
    memory = interpreter.new_memory(image)
    total = 0
    for a, b in (
        (3 * ONE + 1, -7001),
        (-LIMIT, LIMIT),
        (LIMIT, LIMIT - 1),
        (-123456789, -7654321),
        (1, 0),
        (-ONE - 5, 2),
        (987654, 456789),
    ):
        memory[A] = a
        memory[B] = b
        for _ in range(21):
            decided = tick(image, memory)
            total = (total * 31 + decided + memory[RESULT - 1] + memory[RESULT]) % 8388593
    return total


def passes(tick: "Tick") -> bool:
    return digest(tick) == EXPECTED
