"""Bounds a controller's slowest tick on this board.

Trying inputs would miss rare branches. So each kind of instruction is timed on its slowest operands,
and the times are added along the longest path through the code.
"""

import gc
import time

from evoboard_vm import fixed, interpreter, loader
from evoboard_vm import opcodes as op

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from evoboard_vm.engine import Program

COPIES = 16
SHORTEST_TRIAL_US = 1000
TRIALS = 3
# Copies of one instruction run with warm caches, which a real tick may not have.
COLD_CACHE_PERCENT = 125
# A probe has two sensors, an output and two cells.
LARGE = 3
SMALL = 4
CELL = 6


def least_time(work: "Callable[[], object]") -> float:
    """Microseconds per call. The least of some trials leaves out interruptions."""
    times = []
    for _ in range(TRIALS):
        calls = elapsed = 0
        start = time.ticks_us()
        while elapsed < SHORTEST_TRIAL_US:
            work()
            calls += 1
            elapsed = time.ticks_diff(time.ticks_us(), start)
        times.append(elapsed / calls)
    return min(times)


def kind_of(code: int) -> int:
    return op.LOAD if code >= op.LOAD else op.END if code >= op.ACT or code == op.AGAIN else code


def operands_of(kind: int) -> "tuple[int, ...]":
    if kind < op.NEG or kind == op.ACCUMULATE:
        return (LARGE, SMALL)
    if kind == op.SELECT:
        return (LARGE, LARGE, SMALL)
    return (LARGE,) if kind < op.MINUS_ONE or kind in (op.POP, op.STORE, op.JUMP_UNLESS, op.PICK) else ()


def probe_image(kind: int) -> bytes:
    """Copies of one instruction, each after its operands. It leaves values behind, so it has room."""
    image = bytearray(op.AT_CODE)
    image[op.AT_SENSORS : op.AT_CODE] = bytes([2, 1, 2, 4 * COPIES, COPIES, 0])
    for _ in range(0 if kind == op.END else COPIES):
        image.extend(bytes([op.LOAD + slot for slot in operands_of(kind)]))
        operand = bytearray(loader.instruction_bytes(kind) - 1)
        if kind == op.STORE or kind == op.ACCUMULATE:
            operand[0] = CELL
        elif kind == op.CALL:
            operand[0] = op.AT_CODE + 3 * COPIES + 1
        elif kind == op.JUMP or kind == op.JUMP_UNLESS:
            operand[0] = len(image) + 3
        image.append(kind + LARGE if kind == op.LOAD else kind)
        image.extend(operand)
    return bytes(image) + bytes([op.END, op.ROUTINE, 0, 1, op.ZERO, op.RETURN, 0])


def probe_time(program: "Program", kind: int) -> float:
    image = probe_image(kind)
    memory = interpreter.new_memory(image)
    stack = interpreter.first_cell(image) + image[op.AT_CELLS]
    # Neither saturates, which would be a short cut; dividing them subtracts at every bit.
    memory[LARGE] = -1 if kind == op.JUMP_UNLESS else -(fixed.LIMIT >> 2)
    memory[SMALL] = fixed.ONE
    tick = program.tick

    def run() -> None:
        memory[op.STACK_POINTER] = stack
        tick(image, memory)

    return least_time(run)


def instruction_times(program: "Program") -> "dict[int, float]":
    """Microseconds for each kind of instruction in the program; END stands for entering and leaving."""
    empty = probe_time(program, op.END)
    load = max(0.0, probe_time(program, op.LOAD) - empty) / COPIES
    # A call is timed together with its return.
    times = {
        op.END: max(load, empty - least_time(lambda: None)),
        op.LOAD: load,
        op.ROUTINE: 0.0,
        op.RETURN: 0.0,
    }
    for pc in addresses(program.image):
        kind = kind_of(program.image[pc])
        if kind not in times:
            each = (probe_time(program, kind) - empty) / COPIES
            times[kind] = max(load, each - load * len(operands_of(kind)))
    return times


def addresses(image: bytes) -> "Iterator[int]":
    pc = op.AT_CODE
    while pc < len(image) - op.CHECKSUM_BYTES:
        yield pc
        pc += loader.instruction_bytes(image[pc])


def longest_paths(image: bytes, times: "dict[int, float]", calls: "dict[int, float]") -> "dict[int, float]":
    """The longest forward path through each routine, by its address. `calls` gives what a callee adds."""
    longest: dict[int, float] = {}
    arrivals: dict[int, float] = {}
    routine = op.AT_CODE
    spent = 0.0
    for pc in addresses(image):
        code = image[pc]
        if code == op.ROUTINE:
            routine = pc
            spent = 0.0
        spent = max(spent, arrivals.pop(pc, 0.0))
        if kind_of(code) != op.END:
            spent += times[kind_of(code)]
        if code == op.CALL:
            spent += calls.get(loader.word(image, pc + 1), 0.0)
        longest[routine] = max(spent, longest.get(routine, 0.0))
        if code == op.JUMP or code == op.JUMP_UNLESS:
            target = loader.word(image, pc + 1)
            arrivals[target] = max(spent, arrivals.get(target, 0.0))
            if code == op.JUMP:
                spent = 0.0
    return longest


def longest_tick(image: bytes, times: "dict[int, float]") -> float:
    passes = 1
    loops = False
    for pc in addresses(image):
        if image[pc] == op.AGAIN:
            passes = 2  # The rest of one pass, then the whole of the next.
        elif image[pc] == op.JUMP or image[pc] == op.JUMP_UNLESS:
            loops = loops or loader.word(image, pc + 1) <= pc
    own = longest_paths(image, times, {})
    # Fuel limits calls and backward jumps. An acting program may also finish calls of earlier ticks.
    open_calls = image[op.AT_STACK] if passes == 2 and len(own) > 1 else 0
    repeats = loader.word(image, op.AT_FUEL) + open_calls
    bound = passes * own[op.AT_CODE] + repeats * max(own.values())
    known = own
    for _ in range(0 if loops else len(own)):
        deeper = longest_paths(image, times, known)
        if deeper == known:  # Which recursion never reaches.
            bound = min(bound, passes * known[op.AT_CODE])
            break
        known = deeper
    return times[op.END] + bound


def controller_time(program: "Program") -> float:
    return longest_tick(program.image, instruction_times(program)) * COLD_CACHE_PERCENT / 100


def collection_time(work: "Callable[[], object]") -> float:
    """What the garbage collector may add to a call: nothing unless the call keeps allocating."""
    gc.collect()
    for _ in range(2):
        before = gc.mem_alloc()
        work()
        if gc.mem_alloc() == before:
            return 0.0
    return least_time(gc.collect)
