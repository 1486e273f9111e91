"""Proves that an image cannot leave its code or its memory, before any of it runs."""

from evoboard_vm import fixed
from evoboard_vm import opcodes as op
from evoboard_vm.checksum import crc16
from evoboard_vm.interpreter import first_cell, signed


class ImageError(ValueError):
    pass


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise ImageError(fault)


def word(image: bytes, at: int) -> int:
    return image[at] | image[at + 1] << 8


def instruction_bytes(code: int) -> int:
    if code < op.WHOLE or code >= op.ACT:
        return 1
    return 2 if code < op.FRACTION else 3 if code < op.NUMBER else 5


def verify(image: bytes) -> None:
    """Raise ImageError, naming the fault, unless the image is safe to run."""
    end = len(image) - op.CHECKSUM_BYTES
    require(len(image) > 1 and image[0] == op.MAGIC, "not an Evoboard image")
    require(image[1] == op.FORMAT_VERSION, "unknown format version")
    require(end > op.AT_CODE and word(image, op.AT_LENGTH) == len(image), "wrong length")
    require(word(image, end) == crc16(image, end), "wrong checksum")
    require(
        image[op.AT_OUTPUTS] > 0
        and first_cell(image) + image[op.AT_CELLS] <= op.MAX_SLOTS
        and image[op.AT_STACK] <= op.MAX_STACK
        and word(image, op.AT_FUEL) <= op.MAX_FUEL,
        "bounds too large",
    )
    # Per byte: 0 inside an instruction, 255 not reached yet, else the stack depth there plus one.
    depths = bytearray(end)
    pc = op.AT_CODE
    while pc < end:
        depths[pc] = 255
        pc += instruction_bytes(image[pc])
    require(pc == end, "last instruction cut off")
    pc = op.AT_CODE
    while pc < end:
        pc = verify_routine(image, depths, pc)


def verify_routine(image: bytes, depths: bytearray, start: int) -> int:
    """Follow the stack depth through the main program or one routine; return where it ends."""
    is_main = start == op.AT_CODE
    depth = 0
    room = image[op.AT_STACK]
    if not is_main:
        depth = image[start + 1]
        room = depth + image[start + 2]
        start += 3
    end = start
    while end < len(depths) and image[end] != op.ROUTINE:
        end += instruction_bytes(image[end])
    require(start < end and room <= op.MAX_STACK, "bad routine")
    reach(depths, start, depth, start, end)
    pc = start
    while pc < end:
        code = image[pc]
        require(depths[pc] < 255, "unreachable code")
        depth = depth_after(image, depths, pc, is_main)
        require(depth <= room, "stack overflow")
        if code == op.JUMP or code == op.JUMP_UNLESS:
            reach(depths, word(image, pc + 1), depth, start, end)
        pc += instruction_bytes(code)
        if code not in (op.JUMP, op.END, op.AGAIN, op.RETURN):
            reach(depths, pc, depth, start, end)
    return end


def reach(depths: bytearray, target: int, depth: int, start: int, end: int) -> None:
    require(start <= target < end and depths[target] > 0, "bad jump")
    require(depths[target] == 255 or depths[target] == depth + 1, "uneven stack")
    depths[target] = depth + 1


def depth_after(image: bytes, depths: bytearray, pc: int, is_main: bool) -> int:
    """Check one instruction's operand and stack use."""
    code = image[pc]
    operand = image[pc + 1]
    depth = depths[pc] - 1
    slots = first_cell(image) + image[op.AT_CELLS]
    pops = 0
    pushes = 1
    valid = True
    if code >= op.LOAD:
        valid = op.FIRST_SENSOR <= code - op.LOAD < slots
    elif code >= op.ACT or code == op.JUMP:
        pushes = 0
    elif code < op.MINUS_ONE:
        pops = 2 if code < op.NEG else 1
    elif code == op.SELECT:
        pops = 3
    elif code == op.END or code == op.AGAIN:
        pushes = 0
        valid = is_main and depth == 0
    elif code in (op.POP, op.JUMP_UNLESS, op.STORE):
        pops = 1
        pushes = 0
        valid = code != op.STORE or op.FIRST_SENSOR + image[op.AT_SENSORS] <= operand < slots
    elif code == op.ACCUMULATE:
        pops = 2
        valid = first_cell(image) <= operand < slots - 1
    elif code == op.PICK:
        valid = operand < depth
    elif code == op.RETURN:
        valid = not is_main and depth == operand + 1
        pushes = 0
    elif code == op.CALL:
        target = word(image, pc + 1)
        valid = target < len(depths) and depths[target] > 0 and image[target] == op.ROUTINE
        pops = image[target + 1] if valid else 0
    elif code >= op.NUMBER:
        valid = code == op.NUMBER and abs(signed(image, pc + 1, 4)) <= fixed.LIMIT
    require(valid, "bad instruction")
    require(depth >= pops, "stack underflow")
    return depth - pops + pushes
