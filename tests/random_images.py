"""Random valid images that use every opcode, for holding each interpreter to the reference."""

import random

from evoboard_vm import fixed, interpreter, loader
from evoboard_vm import opcodes as op
from evoboard_vm.checksum import crc16

SENSORS, OUTPUTS, CELLS = 3, 2, 4
FIRST_OUTPUT = op.FIRST_SENSOR + SENSORS
FIRST_CELL = FIRST_OUTPUT + OUTPUTS
SLOTS = FIRST_CELL + CELLS
EXTREMES = [0, 1, 2, 32767, 32768, 32769, 65535, 128 * 32768, 4194303, 2**28, fixed.LIMIT - 1, fixed.LIMIT]


def seal(code, sensors=SENSORS, outputs=OUTPUTS, cells=CELLS, stack=60, fuel=40, fingerprint=0):
    length = op.AT_CODE + len(code) + op.CHECKSUM_BYTES
    body = bytes([op.MAGIC, op.FORMAT_VERSION]) + length.to_bytes(2, "little")
    body += fingerprint.to_bytes(4, "little") + bytes([sensors, outputs, cells, stack])
    body += fuel.to_bytes(2, "little") + bytes(code)
    return body + crc16(body, len(body)).to_bytes(2, "little")


def random_value(rng):
    magnitude = rng.choice(EXTREMES) if rng.random() < 0.3 else rng.getrandbits(rng.randint(1, 29))
    return rng.choice([-1, 1]) * magnitude


class Writer:
    def __init__(self, rng, jumps, acts):
        self.rng, self.jumps, self.acts = rng, jumps, acts
        self.code = bytearray()
        self.calls = []
        self.arities = [rng.randint(0, 3) for _ in range(rng.randint(0, 3))]
        self.callable = range(len(self.arities))

    def here(self):
        return (op.AT_CODE + len(self.code)).to_bytes(2, "little")

    def jump(self, opcode):
        self.code += bytes([opcode, 0, 0])
        return slice(len(self.code) - 2, len(self.code))

    def leaf(self, depth):
        rng = self.rng
        choices = [[op.LOAD + rng.randrange(op.FIRST_SENSOR, FIRST_OUTPUT)]] * 5 + [
            [op.LOAD + rng.randrange(FIRST_OUTPUT, SLOTS)],
            [rng.choice([op.MINUS_ONE, op.ZERO, op.PLUS_ONE])],
            [op.WHOLE, *rng.randbytes(1)],
            [op.FRACTION, *rng.randbytes(2)],
            [op.NUMBER, *random_value(rng).to_bytes(4, "little", signed=True)],
        ]
        if depth:
            choices.append([op.PICK, rng.randrange(depth)])
        self.code += bytes(rng.choice(choices))

    def values(self, count, levels, depth):
        for index in range(count):
            self.value(levels - 1, depth + index)

    def value(self, levels, depth):
        rng = self.rng
        roll = rng.random()
        if levels <= 0 or roll < 0.1:
            self.leaf(depth)
        elif roll < 0.5:
            self.values(2, levels, depth)
            self.code.append(rng.choice([op.ADD, op.SUB, op.MUL, op.DIV, rng.randrange(op.NEG)]))
        elif roll < 0.62:
            self.values(1, levels, depth)
            self.code.append(rng.randrange(op.NEG, op.MINUS_ONE))
        elif roll < 0.68:
            self.values(3, levels, depth)
            self.code.append(op.SELECT)
        elif roll < 0.72:
            self.values(2, levels, depth)
            self.code += bytes([op.ACCUMULATE, rng.randrange(FIRST_CELL, SLOTS - 1)])
        elif roll < 0.8 and self.callable:
            routine = rng.choice(self.callable)
            self.values(self.arities[routine], levels, depth)
            self.calls.append((self.jump(op.CALL), routine))
        elif roll < 0.88 and self.jumps:
            self.values(1, levels, depth)
            to_else = self.jump(op.JUMP_UNLESS)
            self.values(1, levels, depth)
            to_end = self.jump(op.JUMP)
            self.code[to_else] = self.here()
            self.values(1, levels, depth)
            self.code[to_end] = self.here()
        else:
            self.statement(levels, depth)
            self.values(1, levels, depth)

    def statement(self, levels, depth):
        rng = self.rng
        if self.acts and rng.random() < 0.6:
            self.code.append(op.ACT + rng.randrange(64))
            return
        top = self.here()
        self.values(1, levels, depth)
        if self.jumps and rng.random() < 0.15:
            self.code[self.jump(op.JUMP_UNLESS)] = top
        else:
            self.code += bytes(rng.choice([[op.POP], [op.STORE, rng.randrange(FIRST_OUTPUT, SLOTS)]]))


def random_image(rng, jumps=True, acts=False, fingerprint=0):
    """With `jumps` it may branch, loop and recurse; with `acts` it is an acting program."""
    writer = Writer(rng, jumps, acts)
    for output in range(OUTPUTS):
        writer.value(rng.randint(1, 5), 0)
        writer.code += bytes([op.STORE, FIRST_OUTPUT + output])
    writer.code.append(op.AGAIN if acts else op.END)
    addresses = []
    for routine, arity in enumerate(writer.arities):
        addresses.append(writer.here())
        writer.callable = range(0 if jumps else routine + 1, len(writer.arities))
        writer.code += bytes([op.ROUTINE, arity, 8])
        writer.value(3, arity)
        writer.code += bytes([op.RETURN, arity])
    for operand, routine in writer.calls:
        writer.code[operand] = addresses[routine]
    image = seal(
        writer.code, stack=rng.choice([14, 60, 60]), fuel=rng.choice([2, 40, 40]), fingerprint=fingerprint
    )
    loader.verify(image)
    return image


def random_readings(rng, ticks):
    return [[random_value(rng) for _ in range(SENSORS)] for _ in range(ticks)]


def reference_outputs(image, readings):
    """The outputs of the reference interpreter, one row per tick, from a fresh memory."""
    memory = interpreter.new_memory(image)
    first_output = op.FIRST_SENSOR + image[op.AT_SENSORS]
    rows = []
    for reading in readings:
        for index, value in enumerate(reading):
            memory[op.FIRST_SENSOR + index] = value
        interpreter.tick(image, memory)
        rows.append(list(memory[first_output : interpreter.first_cell(image)]))
    return rows


def random_images(seed, count):
    """Straight-line, branching and acting images in turn."""
    rng = random.Random(seed)
    return [random_image(rng, jumps=index % 3 > 0, acts=index % 3 == 2) for index in range(count)]
