"""Every number in the bytecode format. docs/bytecode.md says what each instruction does."""

# Image header: byte offsets. Wider fields are little-endian.
MAGIC = 0xEB
FORMAT_VERSION = 1
AT_LENGTH = 2
AT_FINGERPRINT = 4
AT_SENSORS = 8
AT_OUTPUTS = 9
AT_CELLS = 10
AT_STACK = 11
AT_FUEL = 12
AT_CODE = 14
CHECKSUM_BYTES = 2
MAX_IMAGE_BYTES = 0xFFFF
MAX_STACK = 250
MAX_FUEL = 4096

# Machine memory: three registers, then sensors, outputs, cells and the stack.
PROGRAM_COUNTER = 0
STACK_POINTER = 1
RETURN_POINTER = 2
FIRST_SENSOR = 3
MAX_SLOTS = 128

# Two values in, one out.
ADD = 0
SUB = 1
MUL = 2
DIV = 3
GT = 4
MIN = 5
MAX = 6
AND = 7
OR = 8
XOR = 9

# One value in, one out.
NEG = 10
ABS = 11
SQRT = 12
FLOOR = 13
POW2 = 14
LOG2 = 15

# No operand.
MINUS_ONE = 16
ZERO = 17
PLUS_ONE = 18
SELECT = 19
POP = 20
END = 21
AGAIN = 22

# One operand byte.
WHOLE = 23
PICK = 24
STORE = 25
ACCUMULATE = 26
RETURN = 27

# Two operand bytes.
FRACTION = 28
JUMP = 29
JUMP_UNLESS = 30
CALL = 31
ROUTINE = 32

# Four operand bytes.
NUMBER = 33

# The operand is added to the opcode.
ACT = 64
LOAD = 128
