"""`interpreter.tick` as machine code: the same images, memory and results.

It is one function because a call costs more than any operator. Viper does not optimise, so the order
of the tests and each spelling were chosen by benchmarks/board_tick.py. It compiles only once the host
has inlined its constants, since viper treats `op.ADD` as an object.
"""

import micropython

from evoboard_vm import opcodes as op
from evoboard_vm.fixed import LIMIT, ONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _mpy_shed._mpy_builtins import ptr8, ptr32, uint


@micropython.viper
def tick(image: ptr8, memory: ptr32) -> bool:
    # On 64-bit processors ptr32 reads without the sign; `<< pad >> pad` puts it back.
    a = 65536
    pad = a << 16 >> 27
    whole_pass = memory[op.PROGRAM_COUNTER] == op.AT_CODE
    # `pc` and `sp` are addresses, and `top` stands in for the word at `sp`, the top of the stack.
    pc = int(image) + memory[op.PROGRAM_COUNTER]
    sp = int(memory) + (memory[op.STACK_POINTER] << 2) - 4
    top = ptr32(sp)[0] << pad >> pad
    burnt = stage = divisor = paid = 0
    while True:
        code = ptr8(pc)[0]
        pc += 1
        if code & op.LOAD:
            ptr32(sp)[0] = top
            sp += 4
            top = memory[code - op.LOAD]
            if pad:
                top = top << pad >> pad
            continue
        if code < op.NEG:
            sp -= 4
            a = ptr32(sp)[0]
            if pad:
                a = a << pad >> pad
        elif code <= op.ABS:
            if code == op.NEG or top >> 31:
                top = 0 - top
            continue
        elif code == op.FRACTION:
            ptr32(sp)[0] = top
            sp += 4
            top = ((ptr8(pc)[1] ^ 128) - 128) << 8 | ptr8(pc)[0]
            pc += 2
            continue
        elif code == op.NUMBER:
            ptr32(sp)[0] = top
            sp += 4
            operand = ptr8(pc)
            top = ((operand[3] << 8 | operand[2]) << 8 | operand[1]) << 8 | operand[0]
            if pad:
                top = top << pad >> pad
            pc += 4
            continue
        elif code == op.STORE:
            memory[ptr8(pc)[0]] = top
            pc += 1
            sp -= 4
            top = ptr32(sp)[0] << pad >> pad
            continue
        elif code == op.END:
            memory[op.PROGRAM_COUNTER] = op.AT_CODE
            memory[op.STACK_POINTER] = ((sp - int(memory)) >> 2) + 1
            return True
        elif code <= op.WHOLE:
            if code >= op.SELECT:
                if code == op.WHOLE:
                    ptr32(sp)[0] = top
                    sp += 4
                    top = ((ptr8(pc)[0] ^ 128) - 128) << 15
                    pc += 1
                elif code == op.SELECT:
                    sp -= 8
                    if ptr32(sp)[0] << pad > 0:
                        top = ptr32(sp)[1] << pad >> pad
                elif code == op.POP:
                    sp -= 4
                    top = ptr32(sp)[0] << pad >> pad
                elif whole_pass:
                    break
                else:
                    whole_pass = True
                    pc = int(image) + op.AT_CODE
            elif code >= op.MINUS_ONE:
                ptr32(sp)[0] = top
                sp += 4
                top = (code - op.ZERO) << 15
            elif code == op.FLOOR:
                top = top >> 15 << 15
                if top < -LIMIT:
                    top = -LIMIT
            elif code == op.POW2:
                a = (top >> 15) + 15
                top = LIMIT if a > 28 else 0 if a < 0 else 1 << a
            elif top:
                # SQRT and LOG2 start by moving the magnitude, two bits at a time, up to bit 28 or 29.
                a = (top if top > 0 else 0 - top) << 1
                shift = 0
                step = 16
                while step & 30:
                    if not a >> (30 - step):
                        a <<= step
                        shift += step
                    step >>= 1
                if code == op.LOG2:
                    top = ((a >> 29) + 12 - shift) << 15
                    continue
                # Newton's method from a straight line. The last step adds 7 bits and may be 1 too high.
                top = a // 49152 + 11600
                top = (a // top + top) >> 1
                top = (a // top + top) >> 1
                top = ((a - top * top) << 6) // top + (top << 7)
                if (a << 14) - top * top < 0:
                    top -= 1
                top >>= shift >> 1
            elif code == op.LOG2:
                top = -15 * ONE
            continue
        elif code == op.ACCUMULATE:
            # It runs once for each operator of `interpreter.accumulate`, to share the arithmetic below.
            cell = ptr32(int(memory) + (ptr8(pc)[0] << 2))
            stage += 1
            if stage == 1:
                divisor = top
                sp -= 4
                a = ptr32(sp)[0] << pad >> pad
                top = cell[1] << pad >> pad
                code = op.ADD
            elif stage == 2:
                cell[1] = a = top
                top = divisor
                code = op.DIV
            elif stage == 3:
                paid = top
                a = divisor
                code = op.MUL
            elif stage == 4:
                a = cell[1] << pad >> pad
                code = op.SUB
            elif stage == 5:
                cell[1] = top
                a = cell[0] << pad >> pad
                top = paid
                code = op.ADD
            else:
                cell[0] = top
                stage = 0
                pc += 1
                continue
            pc -= 1
        elif code < op.FRACTION:
            a = ptr8(pc)[0]
            pc += 1
            if code == op.PICK:
                ptr32(sp)[0] = top
                top = ptr32(sp - (a << 2))[0] << pad >> pad
                sp += 4
            else:
                sp -= a << 2
                a = memory[op.RETURN_POINTER]
                pc = int(image) + memory[a]
                memory[op.RETURN_POINTER] = a + 1
            continue
        elif code >= op.ACT:
            ptr32(sp)[0] = top
            memory[op.FIRST_SENSOR + image[op.AT_SENSORS]] = code - op.ACT
            memory[op.PROGRAM_COUNTER] = pc - int(image)
            memory[op.STACK_POINTER] = ((sp - int(memory)) >> 2) + 1
            return True
        else:
            target = ptr8(pc)[1] << 8 | ptr8(pc)[0]
            pc += 2
            if code == op.JUMP_UNLESS:
                a = top
                sp -= 4
                top = ptr32(sp)[0] << pad >> pad
                if a > 0:
                    continue
            if code == op.CALL or target < pc - int(image):
                burnt += 1
                if burnt > image[op.AT_FUEL] | image[op.AT_FUEL + 1] << 8:
                    break
            if code == op.CALL:
                a = memory[op.RETURN_POINTER] - 1
                if ((sp - int(memory)) >> 2) + image[target + 2] >= a:
                    break
                memory[a] = pc - int(image)
                memory[op.RETURN_POINTER] = a
                target += 3
            pc = int(image) + target
            continue

        # The binary operators: top = a (code) top. `x >> 31` is a quicker `x < 0`.
        if code <= op.SUB:
            if code:
                top = a - top
            else:
                top += a
            if uint(top + LIMIT) > uint(2 * LIMIT):
                top = LIMIT if top > 0 else -LIMIT
        elif code == op.MUL:
            high = top >> 15
            whole = a >> 15
            # Past this the product is sure to saturate; up to it, the product fits in a word.
            if uint(whole * high + 32768) > uint(65536):
                top = LIMIT if a ^ top >= 0 else -LIMIT
                continue
            a &= 32767
            low = (top & 32767) * a
            top = whole * top + (low >> 15) + a * high
            if top >> 31 and low & 32767:
                top += 1
            if uint(top + LIMIT) > uint(2 * LIMIT):
                top = LIMIT if top > 0 else -LIMIT
        elif code == op.DIV:
            if not top:
                top = ONE
                continue
            sign = a ^ top
            if a >> 31:
                a = 0 - a
            if top >> 31:
                top = 0 - top
            if a < 65536:
                top = (a << 15) // top
                if top >> 29:
                    top = LIMIT
            else:
                whole = a // top
                if whole >> 14:
                    top = LIMIT
                else:
                    # Estimate the fraction from operands cut to 16 bits, then correct it by the
                    # remainder. That is small, so it comes out right although both its terms wrap.
                    a -= whole * top
                    cut = (top >> 16) + 1
                    fraction = (a // cut << 15) // (top // cut)
                    a = (a << 15) - fraction * top
                    if a < 0:
                        fraction -= 1
                    elif a >= top:
                        fraction += 1
                    top = (whole << 15) + fraction
            if sign >> 31:
                top = 0 - top
        elif code == op.GT:
            top = ONE if a > top else -ONE
        elif code == op.MIN:
            if a < top:
                top = a
        elif code == op.MAX:
            if a > top:
                top = a
        else:
            top = (a & top if code == op.AND else a | top if code == op.OR else a ^ top) & LIMIT

    # No decision: as `interpreter.restart`.
    a = op.FIRST_SENSOR + image[op.AT_SENSORS]
    sp = a + image[op.AT_OUTPUTS]
    while a < sp:
        memory[a] = 0
        a += 1
    sp += image[op.AT_CELLS]
    memory[op.PROGRAM_COUNTER] = op.AT_CODE
    memory[op.STACK_POINTER] = sp
    memory[op.RETURN_POINTER] = sp + image[op.AT_STACK]
    return False
