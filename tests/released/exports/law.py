# Exported by Evoboard.
#
# Problem: cart
# Program: (DEFUN ADF0 (ARG0) (SIN (* -2 ARG0))) (- (ADF0 X) (+ (DELAY V) (RLOG (EXP V))))
# Period: 0.02 s
#
# Sensor 0: X, -40 to 40 m
# Sensor 1: V, -8 to 8 m/s
# Output 0: FORCE, -1 to 1 N, safe at 0
#
# Call step(sensor_0, sensor_1) once a period. It returns the output, or a tuple if there are several.

from array import array
from struct import unpack_from

PERIOD_US = 20000
ACTIONS = ()

_IMAGE = b'\xeb\x01\xdf\x00]Nol\x02\x01\x02\x1b\x04\x00\x83\x1f%\x00\x86\x84\x19\x06\x84\x1fi\x00\x1f2\x00\x00\x01\x12\x10\x13\x19\x05\x15 \x01\x02\x17\xfe\x18\x01\x02\x1f\x9d\x00\x1b\x01 \x01\x05\x18\x00\x0b\x18\x01\x0f\x0e\x03\x12\x01\x18\x01\x0b\x18\x01\x1c{\xf8\x02\x1c\xe3\x1c\x00\x18\x02\x02\x1c\xad\xc3\x00\x18\x02\x02\x1c\xac\x7f\x00\x18\x02\x02\x18\x03\x0f\x1c\xb9X\x02\x00\x11\x13\x1b\x02 \x01\x04\x18\x00!\xaa\xb8\x00\x00\x02\x18\x00\x18\x01\r\x01\x18\x00\x1c\xbd\x01\x02\x1c\xa6\x06\x00\x18\x01\x02\x1c\xe8\x1e\x00\x18\x01\x02\x1c\xb5X\x00\x18\x01\x02\x12\x00\x18\x02\x0e\x02\x1b\x03 \x01\x05\x18\x00\x18\x01\x1c_\x14\x02\x1c\x00@\x00\r!?$\x03\x00\x02\x01\x18\x00\x1c\xbe(\x02\x18\x00\x02\x18\x00\x1c]\xfd\x02\x1c%\x15\x00\x18\x01\x02\x1cz\xad\x00\x18\x01\x02\x12\x00\x12\x18\x02\x01\x02\x18\x02\x02\x1b\x03\xa1\xa1'
_VECTORS = b'y\x88\xff\xffAd\x03\x00\x00\x80\xff\xffo\x17\x01\x00K0\xfc\xff\x00\x80\x00\x00\xd1\x14\x10\x00\xef>\xfc\xff\x00\x80\x00\x00?\xb6\xf6\xff\x88\xf7\x03\x00\x00\x80\xff\xff\x97\x15\x04\x00\xb8,\x00\x00\x00\x80\xff\xff\xed\x95\x0c\x00\xbf\r\x01\x00\x00\x80\xff\xff\x9c\xdc\xfb\xff\xdfb\x00\x00\x00\x80\xff\xffe^\t\x00pN\x00\x00\x00\x80\xff\xffE\xd3\x0f\x00\xd8\xa3\xfc\xff\x00\x80\x00\x00u\xc6\x05\x00@\x7f\xfe\xff\x00\x80\x00\x00\x95j\x0c\x00\xe5w\xfc\xff\x00\x80\x00\x00\xfa\xd7\xfe\xff\xfdJ\x00\x00\x00\x80\x00\x00\x9e@\xfe\xff\x93\xbe\x01\x00\x00\x80\xff\xff\xff\xff\xff\x1f\x00\x00\x00\x00\x00\x80\xff\xff\xff\xff\xff\xff\x01\x00\x00\xe0\x00\x80\x00\x00\xff\xff\xff\x1f\xff\xff\xff\xff\x00\x80\x00\x00'

def _saturate(value):
    if value > 536870911:
        return 536870911
    if value < -536870911:
        return -536870911
    return value

def _multiply(a, b):
    x = abs(a)
    y = abs(b)
    wholes = (x >> 15) * (y >> 15)
    product = 536870911
    if wholes < 16384:
        product = (wholes << 15) + (x >> 15) * (y & 32767)
        if product < 536870911:
            product += (x & 32767) * (y >> 15) + ((x & 32767) * (y & 32767) >> 15)
        if product > 536870911:
            product = 536870911
    return -product if (a < 0) != (b < 0) else product

def _divide(a, b):
    if b == 0:
        return 32768
    y = abs(b)
    quotient = abs(a) // y
    if quotient >= 16384:
        quotient = 536870911
    else:
        remainder = abs(a) % y
        for _ in range(15):
            remainder <<= 1
            quotient <<= 1
            if remainder >= y:
                remainder -= y
                quotient += 1
    return -quotient if (a < 0) != (b < 0) else quotient

def _power_of_two(a):
    shift = (a >> 15) + 15
    if shift > 28:
        return 536870911
    return 0 if shift < 0 else 1 << shift

def _floor_log2(a):
    x = abs(a)
    exponent = -15 * 32768
    while x > 1:
        x >>= 1
        exponent += 32768
    return exponent

def _from_float(value):
    if value != value:
        return 0
    return _saturate(round(max(-16384.0, min(16384.0, value)) * 32768))

def _first_cell(image):
    return 3 + image[8] + image[9]

def _restart(image, memory):
    for slot in range(3 + image[8], _first_cell(image)):
        memory[slot] = 0
    memory[0] = 14
    memory[1] = _first_cell(image) + image[10]
    memory[2] = memory[1] + image[11]
    return False

def _binary(code, a, b):
    if code <= 1:
        return _saturate(a + b if code == 0 else a - b)
    if code == 2:
        return _multiply(a, b)
    return _divide(a, b)

def _unary(code, a):
    if code <= 11:
        return -a if a < 0 or code == 10 else a
    if code == 13:
        return _saturate(a >> 15 << 15)
    return _power_of_two(a) if code == 14 else _floor_log2(a)

def _signed(image, at, count):
    value = (image[at + count - 1] ^ 128) - 128
    for offset in range(count - 2, -1, -1):
        value = value << 8 | image[at + offset]
    return value

def _tick(image, memory):
    pc = memory[0]
    sp = memory[1]
    fuel = image[12] | image[12 + 1] << 8
    whole_pass = pc == 14
    while True:
        code = image[pc]
        pc += 1
        if code >= 128:
            memory[sp] = memory[code - 128]
            sp += 1
        elif code < 10:
            sp -= 1
            memory[sp - 1] = _binary(code, memory[sp - 1], memory[sp])
        elif code < 16:
            memory[sp - 1] = _unary(code, memory[sp - 1])
        elif code < 19:
            memory[sp] = (code - 17) * 32768
            sp += 1
        elif code < 23:
            if code == 19:
                sp -= 2
                memory[sp - 1] = memory[sp] if memory[sp - 1] > 0 else memory[sp + 1]
            else:
                pc = 14
                break
        elif code < 28:
            operand = image[pc]
            pc += 1
            if code == 25:
                sp -= 1
                memory[operand] = memory[sp]
            elif code <= 24:
                memory[sp] = memory[sp - 1 - operand] if code == 24 else _signed(image, pc - 1, 1) << 15
                sp += 1
            else:
                sp -= operand
                memory[sp - 1] = memory[sp - 1 + operand]
                pc = memory[memory[2]]
                memory[2] += 1
        elif code == 28 or code == 33:
            operand = 2 if code == 28 else 4
            memory[sp] = _signed(image, pc, operand)
            sp += 1
            pc += operand
        else:
            operand = image[pc] | image[pc + 1] << 8
            pc += 2
            if code == 31 or operand < pc:
                fuel -= 1
                if fuel < 0:
                    return _restart(image, memory)
            frame = memory[2] - 1
            if sp + image[operand + 2] > frame:
                return _restart(image, memory)
            memory[frame] = pc
            memory[2] = frame
            operand += 3
            pc = operand
    memory[0] = pc
    memory[1] = sp
    return True

def reset():
    global _memory
    _memory = array('i', [14, 8, 35] + [0] * 32)

# One tick in Q14.15 integers, with no allocation. False means no decision: all outputs are zero.
def tick(sensors, outputs):
    for at in range(2):
        _memory[3 + at] = _saturate(sensors[at])
    decided = _tick(_IMAGE, _memory)
    for at in range(1):
        outputs[at] = _memory[5 + at]
    return decided

# One tick in physical units. The outputs are safe on no decision or a reading that is NaN.
def step(sensor_0, sensor_1):
    outputs = [0] * 1
    if sensor_0 == sensor_0 and sensor_1 == sensor_1:
        tick([_from_float(sensor_0), _from_float(sensor_1)], outputs)
    return min(max(0.0 + outputs[0] * 3.0517578125e-05, -1.0), 1.0)

# True if this board computes the same numbers as the simulator. It resets the controller.
def self_test():
    reset()
    outputs = [0] * 1
    passed = True
    for at in range(0, len(_VECTORS), 12):
        row = list(unpack_from('<3i', _VECTORS, at))
        tick(row, outputs)
        passed = passed and outputs == row[2:]
    reset()
    return passed

reset()
