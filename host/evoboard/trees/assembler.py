"""Turns the code of a primitive into a template that the compiler fills in.

Words:  ADD, POP, ...   an instruction            1.5       a literal
        $0  _0          an argument's value; the argument run for its effects only
        name:           a label                   JUMP>name, JUMP_UNLESS>name
        @name  !name    load and store a cell. `own` and `spare` belong to the node, the rest to the program
        @3  !3          load and store a slot     ACCUMULATE   into `own` and `spare`
        ACCUMULATE:share   into a second pair of the node's, of which `share` is the first
        =name  name     name the top of the stack; push it again. PICK:1 counts from the top
        ARG:0           a defined function's argument
        CALL:name  ACT:2  RETURN  CONSTANT (the node's value)
"""

import functools
import re
from collections.abc import Sequence
from typing import Any

from evoboard.trees.primitives import MAX_FUNCTIONS, MAX_PARAMETERS, ROUTINES, VARIABLES
from evoboard_sim.engine.jit import inlined_part
from evoboard_vm import fixed
from evoboard_vm import opcodes as op

# A template is rows of (kind, first, second, fixed bytes that come before, how many of them).
# Depths are counted from where the node begins.
MORE_BYTES = 0
CHILD = 1  # argument number, depth
CHILD_STATEMENT = 2  # argument number, depth
LABEL = 3  # label number
LABEL_ADDRESS = 4  # label number
ROUTINE_ADDRESS = 5  # routine number
OWN_CELL = 6  # its place in OWN_CELLS, opcode to add the slot to
SHARED_CELL = 7  # cell number, opcode to add the slot to
PARAMETER = 8  # argument number, depth
CONSTANT = 9
DONE = 10  # the greatest depth
MAX_LABELS = 4
OWN_CELLS = ["own", "spare", "share"]
SHARED_CELLS = ["repeats", "depth", "index", "sum", *(f"m{number}" for number in range(VARIABLES))]
LONGEST_LITERAL = 5
BYTES_PER_ROW = 7
# What follows CALL: the routine's number and its arity. The library's come before the defined functions.
ROUTINE_NUMBERS = {
    name: (at, len(parameters.split())) for at, (name, (parameters, _)) in enumerate(ROUTINES.items())
}
ROUTINE_NUMBERS |= {
    f"ADF{k}/{n}": (len(ROUTINES) + k, n) for k in range(MAX_FUNCTIONS) for n in range(MAX_PARAMETERS + 1)
}

Row = tuple[int, int, int, int, int]


@inlined_part
def write_literal(out: Any, at: int, value: int) -> int:
    """Write the shortest instruction that pushes `value`; return where it ends."""
    count = 4
    out[at] = op.NUMBER
    if value & (fixed.ONE - 1) == 0 and -128 <= value >> 15 <= 127:
        value >>= 15
        out[at], count = (op.ZERO + value, 0) if abs(value) <= 1 else (op.WHOLE, 1)
    elif abs(value) < fixed.ONE:
        out[at], count = op.FRACTION, 2
    for byte in range(count):
        out[at + 1 + byte] = value >> 8 * byte & 0xFF
    return at + 1 + count


def _growth(code: int) -> int:
    if code < op.NEG or code in (op.POP, op.JUMP_UNLESS):
        return -1
    return -2 if code == op.SELECT else 0


@functools.cache
def _parts(word: str) -> Sequence[Any]:
    return [part for part in re.split(r"(^[$_@!=]|[:>])", word) if part]


class _Template:
    def __init__(self, parameters: Sequence[str]) -> None:
        self.rows: list[Row] = []
        self.waiting = bytearray()
        self.positions = {name: position for position, name in enumerate(parameters)}
        self.depth = len(parameters)
        self.labels: dict[str, tuple[int, int]] = {}

    def emit(self, *data: int, growth: int = 0) -> None:
        for byte in data:
            if len(self.waiting) == BYTES_PER_ROW:
                self.row(MORE_BYTES, 0, 0)
            self.waiting.append(byte)
        self.depth += growth

    def row(self, kind: int, first: int, second: int) -> None:
        self.rows.append((kind, first, second, int.from_bytes(self.waiting, "little"), len(self.waiting)))
        self.waiting.clear()

    def label(self, name: str) -> tuple[int, int]:
        """Its number, and the depth at which it is reached."""
        return self.labels.setdefault(name, (len(self.labels), self.depth))

    def cell(self, name: str, opcode: int) -> None:
        if name.isdigit():
            self.emit(opcode + int(name))
        elif name in SHARED_CELLS:
            self.row(SHARED_CELL, SHARED_CELLS.index(name), opcode)
        else:
            self.row(OWN_CELL, OWN_CELLS.index(name), opcode)

    def add(self, word: str) -> None:
        match _parts(word):
            case ["$" | "_" as use, number]:
                self.row(CHILD if use == "$" else CHILD_STATEMENT, int(number), self.depth)
                self.depth += use == "$"
            case ["@", name]:
                self.cell(name, op.LOAD)
                self.depth += 1
            case ["!", name]:
                self.emit(op.STORE, growth=-1)
                self.cell(name, 0)
            case ["ACCUMULATE", *named]:
                self.emit(op.ACCUMULATE, growth=-1)
                self.cell(named[-1] if named else "own", 0)
            case ["=", name]:
                self.positions[name] = self.depth - 1
            case [name] if name in self.positions:
                self.emit(op.PICK, self.depth - 1 - self.positions[name], growth=1)
            case [name, ":"]:
                number, self.depth = self.label(name)
                self.row(LABEL, number, 0)
            case [jump, ">", name]:
                self.emit(getattr(op, jump), growth=_growth(getattr(op, jump)))
                self.row(LABEL_ADDRESS, self.label(name)[0], 0)
            case ["CALL", ":", name]:
                number, arity = ROUTINE_NUMBERS[name]
                self.emit(op.CALL, growth=1 - arity)
                self.row(ROUTINE_ADDRESS, number, 0)
            case ["PICK", ":", number]:
                self.emit(op.PICK, int(number), growth=1)
            case ["ACT", ":", number]:
                self.emit(op.ACT + int(number))
            case ["ARG", ":", number]:
                self.row(PARAMETER, int(number), self.depth)
                self.depth += 1
            case ["CONSTANT"]:
                self.row(CONSTANT, 0, 0)
                self.depth += 1
            case ["RETURN"]:
                self.emit(op.RETURN, self.depth - 1)
            case [name] if name.isupper():
                self.emit(getattr(op, name), growth=_growth(getattr(op, name)))
            case _:
                literal = bytearray(LONGEST_LITERAL)
                self.emit(*literal[: write_literal(literal, 0, fixed.from_float(float(word)))], growth=1)


@functools.cache
def assemble(code: str, parameters: tuple[str, ...] = ()) -> Sequence[Row]:
    """`parameters` name what is on the stack already."""
    template = _Template(parameters)
    deepest = template.depth
    for word in code.split():
        template.add(word)
        deepest = max(deepest, template.depth)
    assert len(template.labels) <= MAX_LABELS
    template.row(DONE, deepest, 0)
    return template.rows
