"""Compiles programs to images by filling in each primitive's template."""

from typing import NamedTuple

import numpy as np

from evoboard.trees import assembler as asm
from evoboard.trees import language as lang
from evoboard.trees.language import Tables, primitive_of
from evoboard.trees.primitives import (
    MAX_FUNCTIONS,
    MAX_PARAMETERS,
    RECURSION_DEPTH,
    REPEATS_PER_PASS,
    ROUTINES,
)
from evoboard.trees.programs import Programs
from evoboard_sim.engine.jit import inlined_part, kernel, part, pointer
from evoboard_sim.evaluator import Bytes, Images, Integers, Words
from evoboard_vm import opcodes as op

LIBRARY_ROUTINES = len(ROUTINES)
ALL_ROUTINES = LIBRARY_ROUTINES + MAX_FUNCTIONS
ROOM_PER_IMAGE = op.MAX_IMAGE_BYTES + 64

# Columns of `fields`, a row per node.
END, EFFECT, HOISTED_TO = range(3)
# Columns of `frames`, a row per unfinished node.
NODE, NEXT_ROW, BASE_DEPTH, OWN_SLOT, SECOND_OWN_SLOT, FIRST_LABEL = range(6)
# Columns of `routines`. A label is its address once that is known, and minus its latest use until then.
LABEL, CALLS, DEFINED_AT = range(3)
# Entries of `tally`.
NEXT_SLOT, DEEPEST, CALLER_RUNS, FIRST_SHARED = range(4)


class Scratch(NamedTuple):
    fields: Integers
    frames: Integers
    routines: Integers
    tally: Integers


@inlined_part
def _write_word(out: Bytes, at: int, value: int) -> None:
    out[at], out[at + 1] = value & 0xFF, value >> 8 & 0xFF


@inlined_part
def _write_bytes(out: Bytes, at: int, packed: int, count: int) -> int:
    """Writing all eight is one store and no branch; the surplus is overwritten later."""
    room = pointer(out[at:])
    for byte in range(8):
        room[byte] = packed >> 8 * byte & 0xFF
    return at + count


@inlined_part
def _use_label(out: Bytes, at: int, label: int) -> int:
    """Write the label's address, or chain this use to the one before. Returns the label's new state."""
    _write_word(out, at, abs(label))
    return label if label > 0 else -at


@inlined_part
def _place_label(out: Bytes, at: int, label: int) -> int:
    use = -label
    while use:
        earlier = out[use] + 256 * out[use + 1]
        _write_word(out, use, at)
        use = earlier
    return at


@inlined_part
def _take_slots(tally: Integers, count: int) -> int:
    tally[NEXT_SLOT] += count
    return int(tally[NEXT_SLOT] - count)


@inlined_part
def _open(frames: Integers, level: int, node: int, row: int, depth: int) -> None:
    frames[level, NODE], frames[level, NEXT_ROW], frames[level, BASE_DEPTH] = node, row, depth
    for column in range(OWN_SLOT, FIRST_LABEL + asm.MAX_LABELS):
        frames[level, column] = 0


@part
def _emit(
    tables: Tables, scratch: Scratch, program: Words, root: int, primitive: int, out: Bytes, at: int
) -> int:
    """Write the code of `primitive`, whose arguments follow node `root`. Returns where it ends."""
    table, templates = tables.primitives, tables.templates
    fields, frames, routines, tally = scratch
    level, node, base, row = 0, root, 0, table[primitive, lang.CODE]
    _open(frames, 0, node, row, base)
    while at <= op.MAX_IMAGE_BYTES:
        kind, first, second = templates[row, 0], templates[row, 1], templates[row, 2]
        at = _write_bytes(out, at, templates[row, 3], templates[row, 4])
        row += 1
        if kind == asm.DONE:
            tally[DEEPEST] = max(tally[DEEPEST], base + first)
            level -= 1
            if level < 0:
                break
            node, row, base = frames[level, NODE], frames[level, NEXT_ROW], frames[level, BASE_DEPTH]
        elif kind == asm.CHILD or kind == asm.CHILD_STATEMENT:
            # Most functions have few arguments, and finding those without a loop spares a misprediction.
            after_first = fields[node + 1, END]
            after_second = fields[after_first, END]
            child = node + 1 if first == 0 else after_first if first == 1 else after_second
            for _ in range(2, first):
                child = fields[child, END]
            if kind == asm.CHILD_STATEMENT and not fields[child, EFFECT]:
                continue
            if fields[child, HOISTED_TO]:
                out[at] = op.LOAD + fields[child, HOISTED_TO]
                at += 1
                continue
            lazy = tables.is_acting or fields[child, EFFECT]
            style = (
                lang.STATEMENT_CODE if kind == asm.CHILD_STATEMENT else lang.LAZY_CODE if lazy else lang.CODE
            )
            first_row = table[primitive_of(program[child]), style]
            if templates[first_row, 0] == asm.DONE:
                at = _write_bytes(out, at, templates[first_row, 3], templates[first_row, 4])
                tally[DEEPEST] = max(tally[DEEPEST], base + second + templates[first_row, 1])
                continue
            frames[level, NEXT_ROW] = row
            level, node, base, row = level + 1, child, base + second, first_row
            _open(frames, level, node, row, base)
        elif kind == asm.LABEL:
            frames[level, FIRST_LABEL + first] = _place_label(out, at, frames[level, FIRST_LABEL + first])
        elif kind == asm.LABEL_ADDRESS:
            frames[level, FIRST_LABEL + first] = _use_label(out, at, frames[level, FIRST_LABEL + first])
            at += 2
        elif kind == asm.CONSTANT:
            at = asm.write_literal(out, at, program[node] - lang.CONSTANT_OFFSET)
        elif kind == asm.ROUTINE_ADDRESS:
            routines[first, CALLS] = min(routines[first, CALLS] + tally[CALLER_RUNS], op.MAX_FUEL)
            routines[first, LABEL] = _use_label(out, at, routines[first, LABEL])
            at += 2
        elif kind == asm.PARAMETER:
            out[at], out[at + 1] = op.PICK, base + second - 1 - first
            at += 2
        elif kind == asm.OWN_CELL:
            pair = OWN_SLOT + first // 2
            if not frames[level, pair]:
                frames[level, pair] = _take_slots(tally, 2)
            out[at] = second + frames[level, pair] + first % 2
            at += 1
        elif kind == asm.SHARED_CELL:
            if not tally[FIRST_SHARED + first]:
                tally[FIRST_SHARED + first] = _take_slots(tally, 1)
            out[at] = second + tally[FIRST_SHARED + first]
            at += 1
    return at


@inlined_part
def _survey(tables: Tables, scratch: Scratch, program: Words) -> int:
    """Find where each subtree ends and whether it has an effect. Returns the traits of all nodes together."""
    table, fields = tables.primitives, scratch.fields
    traits = 0
    for node in program:
        traits |= table[primitive_of(node), lang.TRAITS]
    # Going backward, a stack holds the ends of the subtrees that wait for their parent. It needs no branches.
    ends, top, next_effect = pointer(scratch.frames), 0, len(program)
    for node in range(len(program) - 1, -1, -1):
        primitive = primitive_of(program[node])
        is_call = (primitive >= lang.FIRST_CALL) & (primitive < lang.FIRST_SELF_CALL)
        next_effect = (
            node if (table[primitive, lang.TRAITS] | traits * is_call) & lang.HAS_EFFECT else next_effect
        )
        ends[top] = node + 1
        top += 1 - table[primitive, lang.ARITY]
        fields[node, END], fields[node, EFFECT], fields[node, HOISTED_TO] = (
            ends[top - 1],
            next_effect < ends[top - 1],
            0,
        )
    return traits


@inlined_part
def _emit_main(tables: Tables, scratch: Scratch, program: Words, traits: int, out: Bytes) -> int:
    fields, at = scratch.fields, op.AT_CODE
    if traits & lang.REPEATS:
        at = _emit(tables, scratch, program, 0, lang.PROLOGUE, out, at)
    if traits & lang.IS_FILTER and traits & lang.HAS_EFFECT:
        # Filters update once a tick. Effects bring jumps that could skip or repeat one, so filters go first.
        for node in range(len(program) - 1, -1, -1):
            primitive = primitive_of(program[node])
            if tables.primitives[primitive, lang.TRAITS] & lang.IS_FILTER and at <= op.MAX_IMAGE_BYTES:
                at = _emit(tables, scratch, program, node, primitive, out, at)
                fields[node, HOISTED_TO], fields[node, EFFECT] = _take_slots(scratch.tally, 1), 0
                out[at], out[at + 1] = op.STORE, fields[node, HOISTED_TO]
                at += 2
    branch = 0
    while branch < len(program):
        header = primitive_of(program[branch])
        if header >= lang.FIRST_OUTPUT:
            at = _emit(tables, scratch, program, branch, header, out, at)
        else:
            function = (header - lang.FIRST_DEFINITION) // (MAX_PARAMETERS + 1)
            scratch.routines[LIBRARY_ROUTINES + function, DEFINED_AT] = branch
        branch = fields[branch, END]
    return at


@inlined_part
def _compile(tables: Tables, scratch: Scratch, program: Words, out: Bytes) -> int:
    """Write one image and return its length; 0 if it needs more code, cells or stack than a machine has."""
    routines, tally = scratch.routines, scratch.tally
    first_cell = op.FIRST_SENSOR + tables.header[op.AT_SENSORS] + tables.header[op.AT_OUTPUTS]
    for entry in range(len(tally)):
        tally[entry] = 0
    for routine in range(ALL_ROUTINES):
        routines[routine, LABEL] = routines[routine, CALLS] = 0
    tally[NEXT_SLOT], tally[CALLER_RUNS] = first_cell, 1
    traits = _survey(tables, scratch, program)
    at = _emit_main(tables, scratch, program, traits, out)
    stack, calls = tally[DEEPEST], 0
    # Routines call only earlier ones, so going backward counts all of a routine's callers first.
    for routine in range(ALL_ROUTINES - 1, -1, -1):
        if routines[routine, CALLS] and at <= op.MAX_IMAGE_BYTES:
            root, primitive = 0, lang.FIRST_ROUTINE + routine
            arity = tables.primitives[primitive, lang.ARITY]
            if routine >= LIBRARY_ROUTINES:
                root = routines[routine, DEFINED_AT]
                primitive = primitive_of(program[root])
                arity = (primitive - lang.FIRST_DEFINITION) % (MAX_PARAMETERS + 1)
            start = routines[routine, LABEL] = _place_label(out, at, routines[routine, LABEL])
            runs = tally[CALLER_RUNS] = routines[routine, CALLS]
            tally[DEEPEST] = 0
            at = _emit(tables, scratch, program, root, primitive, out, at + 3)
            out[start], out[start + 1], out[start + 2] = op.ROUTINE, arity, tally[DEEPEST] - arity
            recurses = routines[routine, CALLS] != runs or (runs == op.MAX_FUEL and traits & lang.REPEATS)
            stack += (tally[DEEPEST] + 1) * (RECURSION_DEPTH + 1 if recurses else 1)
            calls += routines[routine, CALLS]
    length = at + op.CHECKSUM_BYTES
    if length > op.MAX_IMAGE_BYTES or tally[NEXT_SLOT] > op.MAX_SLOTS or stack > op.MAX_STACK:
        return 0
    for byte in range(len(tables.header)):
        out[byte] = tables.header[byte]
    out[op.AT_CELLS], out[op.AT_STACK] = tally[NEXT_SLOT] - first_cell, stack
    # A tick of an acting program may finish one pass and run most of the next.
    fuel = ((calls + 1) * (REPEATS_PER_PASS + 1) if traits & lang.REPEATS else calls) * (1 + tables.is_acting)
    _write_word(out, op.AT_FUEL, min(fuel, op.MAX_FUEL))
    _write_word(out, op.AT_LENGTH, length)
    _write_word(out, at, 0)
    return length


@kernel
def _compile_some(tables: Tables, scratch: Scratch, programs: Programs, images: Images, first: int) -> int:
    """Compile from program `first` on while there is room; return the next to do."""
    for index in range(first, len(programs.starts) - 1):
        start = images.starts[index]
        if start + ROOM_PER_IMAGE > len(images.data):
            return index
        program = programs.nodes[programs.starts[index] : programs.starts[index + 1]]
        length = _compile(tables, scratch, program, images.data[start:])
        images.starts[index + 1] = start + length
    return len(programs.starts) - 1


def compile_programs(tables: Tables, programs: Programs) -> Images:
    longest = int(programs.lengths.max(initial=0)) + 1
    scratch = Scratch(
        np.empty((longest, 3), np.int64),
        np.empty((longest, FIRST_LABEL + asm.MAX_LABELS), np.int64),
        np.empty((ALL_ROUTINES, 3), np.int64),
        np.empty(FIRST_SHARED + len(asm.SHARED_CELLS), np.int64),
    )
    room = 3 * programs.node_count + 24 * programs.total + ROOM_PER_IMAGE
    images = Images(np.empty(room, np.uint8), np.zeros(programs.total + 1, np.int64))
    done = 0
    while (done := _compile_some(tables, scratch, programs, images, done)) < programs.total:
        images = Images(np.resize(images.data, 2 * len(images.data)), images.starts)
    return images
