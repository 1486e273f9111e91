"""The reference interpreter. It trusts its image: pass it through `loader.verify` first."""

from array import array

from evoboard_vm import fixed
from evoboard_vm import opcodes as op


def first_cell(image: bytes) -> int:
    return op.FIRST_SENSOR + image[op.AT_SENSORS] + image[op.AT_OUTPUTS]


def memory_size(image: bytes) -> int:
    return first_cell(image) + image[op.AT_CELLS] + image[op.AT_STACK]


def new_memory(image: bytes) -> "array[int]":
    memory = array("i", range(memory_size(image)))
    reset(image, memory)
    return memory


def reset(image: bytes, memory: "array[int]") -> None:
    """Forget everything, as at the start of a case."""
    for slot in range(memory_size(image)):
        memory[slot] = 0
    restart(image, memory)


def restart(image: bytes, memory: "array[int]") -> bool:
    """Go back to the top of the program with every output at its safe value, zero."""
    for slot in range(op.FIRST_SENSOR + image[op.AT_SENSORS], first_cell(image)):
        memory[slot] = 0
    memory[op.PROGRAM_COUNTER] = op.AT_CODE
    memory[op.STACK_POINTER] = first_cell(image) + image[op.AT_CELLS]
    memory[op.RETURN_POINTER] = memory[op.STACK_POINTER] + image[op.AT_STACK]
    return False


def binary(code: int, a: int, b: int) -> int:
    if code <= op.SUB:
        return fixed.saturate(a + b if code == op.ADD else a - b)
    if code == op.MUL:
        return fixed.multiply(a, b)
    if code == op.DIV:
        return fixed.divide(a, b)
    if code == op.GT:
        return fixed.ONE if a > b else -fixed.ONE
    if code <= op.MAX:
        return a if (a < b) == (code == op.MIN) else b
    return (a & b if code == op.AND else a | b if code == op.OR else a ^ b) & fixed.LIMIT


def unary(code: int, a: int) -> int:
    if code <= op.ABS:
        return -a if a < 0 or code == op.NEG else a
    if code == op.SQRT:
        return fixed.square_root(a)
    if code == op.FLOOR:
        return fixed.saturate(a >> 15 << 15)
    return fixed.power_of_two(a) if code == op.POW2 else fixed.floor_log2(a)


def signed(image: bytes, at: int, count: int) -> int:
    """The little-endian signed operand of `count` bytes."""
    value = (image[at + count - 1] ^ 128) - 128
    for offset in range(count - 2, -1, -1):
        value = value << 8 | image[at + offset]
    return value


def accumulate(memory: "array[int]", cell: int, amount: int, divisor: int) -> int:
    """Add amount / divisor to a cell. The next cell carries the remainder, so small inputs add up."""
    owed = fixed.saturate(memory[cell + 1] + amount)
    paid = fixed.divide(owed, divisor)
    memory[cell + 1] = fixed.saturate(owed - fixed.multiply(paid, divisor))
    memory[cell] = fixed.saturate(memory[cell] + paid)
    return memory[cell]


def tick(image: bytes, memory: "array[int]") -> bool:
    """Map the sensors in `memory` to its outputs. False means no decision: the outputs are zero."""
    pc = memory[op.PROGRAM_COUNTER]
    sp = memory[op.STACK_POINTER]
    fuel = image[op.AT_FUEL] | image[op.AT_FUEL + 1] << 8
    whole_pass = pc == op.AT_CODE
    while True:
        code = image[pc]
        pc += 1
        if code >= op.LOAD:
            memory[sp] = memory[code - op.LOAD]
            sp += 1
        elif code >= op.ACT:
            memory[op.FIRST_SENSOR + image[op.AT_SENSORS]] = code - op.ACT
            break
        elif code < op.NEG:
            sp -= 1
            memory[sp - 1] = binary(code, memory[sp - 1], memory[sp])
        elif code < op.MINUS_ONE:
            memory[sp - 1] = unary(code, memory[sp - 1])
        elif code < op.SELECT:
            memory[sp] = (code - op.ZERO) * fixed.ONE
            sp += 1
        elif code < op.WHOLE:
            if code == op.SELECT:
                sp -= 2
                memory[sp - 1] = memory[sp] if memory[sp - 1] > 0 else memory[sp + 1]
            elif code == op.POP:
                sp -= 1
            elif code == op.END:
                pc = op.AT_CODE
                break
            elif whole_pass:
                return restart(image, memory)
            else:
                whole_pass = True
                pc = op.AT_CODE
        elif code < op.FRACTION:
            operand = image[pc]
            pc += 1
            if code == op.STORE:
                sp -= 1
                memory[operand] = memory[sp]
            elif code <= op.PICK:
                memory[sp] = memory[sp - 1 - operand] if code == op.PICK else signed(image, pc - 1, 1) << 15
                sp += 1
            elif code == op.ACCUMULATE:
                sp -= 1
                memory[sp - 1] = accumulate(memory, operand, memory[sp - 1], memory[sp])
            else:
                sp -= operand
                memory[sp - 1] = memory[sp - 1 + operand]
                pc = memory[memory[op.RETURN_POINTER]]
                memory[op.RETURN_POINTER] += 1
        elif code == op.FRACTION or code == op.NUMBER:
            operand = 2 if code == op.FRACTION else 4
            memory[sp] = signed(image, pc, operand)
            sp += 1
            pc += operand
        else:
            operand = image[pc] | image[pc + 1] << 8
            pc += 2
            if code == op.JUMP_UNLESS:
                sp -= 1
                if memory[sp] > 0:
                    continue
            # Only calls and backward jumps can repeat code, so only they burn fuel.
            if code == op.CALL or operand < pc:
                fuel -= 1
                if fuel < 0:
                    return restart(image, memory)
            if code == op.CALL:
                frame = memory[op.RETURN_POINTER] - 1
                if sp + image[operand + 2] > frame:
                    return restart(image, memory)
                memory[frame] = pc
                memory[op.RETURN_POINTER] = frame
                operand += 3
            pc = operand
    memory[op.PROGRAM_COUNTER] = pc
    memory[op.STACK_POINTER] = sp
    return True
