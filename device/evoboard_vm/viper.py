"""`machine.tick` as machine code: the same images, memory and results.

It is one function because a call costs more than any operator. It compiles only once the host has
inlined its constants, since viper treats `op.ADD` as an object.
"""

import micropython

from evoboard_vm import opcodes as op
from evoboard_vm.fixed import LIMIT, ONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _mpy_shed._mpy_builtins import ptr8, ptr32


@micropython.viper
def tick(image: ptr8, memory: ptr32) -> bool:
    # The third local is the last to get a register.
    top = 65536
    # On 64-bit processors ptr32 reads without the sign; `<< pad >> pad` puts it back.
    pad = 32 if top << 16 else 0
    pc = memory[op.PROGRAM_COUNTER]
    # `top` stands in for memory[sp], the top of the stack.
    sp = memory[op.STACK_POINTER] - 1
    top = memory[sp] << pad >> pad
    fuel = image[op.AT_FUEL] | image[op.AT_FUEL + 1] << 8
    whole_pass = pc == op.AT_CODE
    stage = 0
    divisor = 0
    paid = 0
    a = 0
    while True:
        code = image[pc]
        pc += 1
        if code >= op.LOAD:
            memory[sp] = top
            sp += 1
            top = memory[code - op.LOAD] << pad >> pad
            continue
        if code < op.NEG:
            sp -= 1
            a = memory[sp] << pad >> pad
        elif code < op.MINUS_ONE:
            if code == op.FLOOR:
                top = top >> 15 << 15
                if top < -LIMIT:
                    top = -LIMIT
            elif code == op.POW2:
                a = (top >> 15) + 15
                top = LIMIT if a > 28 else 0 if a < 0 else 1 << a
            else:
                if code == op.NEG or top < 0:
                    top = 0 - top
                if code == op.SQRT:
                    a = top << 1
                    top = 0
                    remainder = 0
                    shift = 22
                    while shift:
                        shift -= 1
                        remainder = remainder << 2 | a >> 28 & 3
                        a <<= 2
                        top <<= 1
                        if remainder > top << 1:
                            remainder -= (top << 1) + 1
                            top += 1
                elif code == op.LOG2:
                    a = top
                    top = 0
                    shift = 16
                    while shift:
                        if a >> (top + shift):
                            top += shift
                        shift >>= 1
                    top = (top - 15) << 15
            continue
        elif code == op.FRACTION or code == op.NUMBER or code == op.WHOLE:
            memory[sp] = top
            sp += 1
            if code == op.WHOLE:
                top = ((image[pc] ^ 128) - 128) << 15
                pc += 1
                continue
            top = image[pc] | image[pc + 1] << 8
            pc += 2
            if code == op.FRACTION:
                top = (top ^ 32768) - 32768
            else:
                top = (top | image[pc] << 16 | image[pc + 1] << 24) << pad >> pad
                pc += 2
            continue
        elif code < op.WHOLE:
            if code < op.SELECT:
                memory[sp] = top
                sp += 1
                top = (code - op.ZERO) << 15
            elif code == op.SELECT:
                sp -= 2
                if memory[sp] << pad > 0:
                    top = memory[sp + 1] << pad >> pad
            elif code == op.POP:
                sp -= 1
                top = memory[sp] << pad >> pad
            elif code == op.END:
                memory[op.PROGRAM_COUNTER] = op.AT_CODE
                memory[op.STACK_POINTER] = sp + 1
                return True
            elif whole_pass:
                break
            else:
                whole_pass = True
                pc = op.AT_CODE
            continue
        elif code == op.ACCUMULATE:
            # It runs once for each operator of `machine.accumulate`, to share the arithmetic below.
            cell = image[pc]
            stage += 1
            if stage == 1:
                divisor = top
                sp -= 1
                a = memory[sp] << pad >> pad
                top = memory[cell + 1] << pad >> pad
                code = op.ADD
            elif stage == 2:
                memory[cell + 1] = top
                a = top
                top = divisor
                code = op.DIV
            elif stage == 3:
                paid = top
                a = divisor
                code = op.MUL
            elif stage == 4:
                a = memory[cell + 1] << pad >> pad
                code = op.SUB
            elif stage == 5:
                memory[cell + 1] = top
                a = memory[cell] << pad >> pad
                top = paid
                code = op.ADD
            else:
                memory[cell] = top
                stage = 0
                pc += 1
                continue
            pc -= 1
        elif code < op.FRACTION:
            a = image[pc]
            pc += 1
            if code == op.STORE:
                memory[a] = top
                sp -= 1
                top = memory[sp] << pad >> pad
            elif code == op.PICK:
                memory[sp] = top
                top = memory[sp - a] << pad >> pad
                sp += 1
            else:
                sp -= a
                a = memory[op.RETURN_POINTER]
                pc = memory[a]
                memory[op.RETURN_POINTER] = a + 1
            continue
        elif code >= op.ACT:
            memory[sp] = top
            memory[op.FIRST_SENSOR + image[op.AT_SENSORS]] = code - op.ACT
            memory[op.PROGRAM_COUNTER] = pc
            memory[op.STACK_POINTER] = sp + 1
            return True
        else:
            target = image[pc] | image[pc + 1] << 8
            pc += 2
            if code == op.JUMP_UNLESS:
                a = top
                sp -= 1
                top = memory[sp] << pad >> pad
                if a > 0:
                    continue
            if code == op.CALL or target < pc:
                fuel -= 1
                if fuel < 0:
                    break
            if code == op.CALL:
                a = memory[op.RETURN_POINTER] - 1
                if sp + image[target + 2] >= a:
                    break
                memory[a] = pc
                memory[op.RETURN_POINTER] = a
                target += 3
            pc = target
            continue

        # The binary operators: top = a (code) top.
        if code <= op.SUB:
            top = a - top if code else a + top
            if top > LIMIT:
                top = LIMIT
            elif top < -LIMIT:
                top = -LIMIT
        elif code <= op.DIV:
            sign = a ^ top
            if a < 0:
                a = 0 - a
            if top < 0:
                top = 0 - top
            if code == op.MUL:
                whole = a >> 15
                a &= 32767
                if whole * (top >> 15) >> 14:
                    top = LIMIT
                else:
                    top = whole * top + a * (top >> 15) + (a * (top & 32767) >> 15)
                    if top > LIMIT:
                        top = LIMIT
            elif top:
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
            else:
                top = ONE
                continue
            if sign < 0:
                top = 0 - top
        elif code == op.GT:
            top = ONE if a > top else -ONE
        elif code <= op.MAX:
            if (a < top) if code == op.MIN else (a > top):
                top = a
        else:
            top = (a & top if code == op.AND else a | top if code == op.OR else a ^ top) & LIMIT

    # No decision: as `machine.restart`.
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
