"""The lane interpreter: register code on up to 32 cases at once, built for this CPU.

Lanes are doubles that hold the Q14.15 integers. Products, quotients and roots are exact there whenever
the result does not saturate, and vector units have no 64-bit integer multiply-high or divide.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir

from evoboard_sim import lowering
from evoboard_sim.evaluator import Integers
from evoboard_sim.jit import source_digest
from evoboard_sim.native.codegen import MachineCode, entry_point
from evoboard_sim.native.emitter import INT32, INT64, Emitter, Value
from evoboard_sim.native.entries import LANES
from evoboard_vm import opcodes as op
from evoboard_vm.fixed import LIMIT, ONE

BYTE = ir.IntType(8)
BITWISE = {op.AND: "and_", op.OR: "or_", op.XOR: "xor"}


def _binary(emit: Emitter, code: int, a: Value, b: Value) -> Any:
    apply = emit.apply
    if code <= op.MUL:
        return emit.clamp(_binary(emit, lowering.UNSATURATED + code, a, b), LIMIT)
    if code == lowering.UNSATURATED + op.MUL:
        return emit.intrinsic("trunc", apply("*", apply("*", a, b), 1 / ONE))
    if code >= lowering.UNSATURATED:
        return apply("+" if code == lowering.UNSATURATED + op.ADD else "-", a, b)
    if code == op.DIV:
        quotient = emit.clamp(emit.intrinsic("trunc", apply("/", apply("*", a, ONE), b)), LIMIT)
        return emit.select(apply("==", b, 0), ONE, quotient)
    if code == op.GT:
        return emit.select(apply(">", a, b), float(ONE), float(-ONE))
    if code in (op.MIN, op.MAX):
        return emit.select(apply("<" if code == op.MIN else ">", a, b), a, b)
    words = emit.lanes_of(INT32)
    bits = getattr(emit.builder, BITWISE[code])(*(emit.builder.fptosi(x.llvm, words) for x in (a, b)))
    bits = emit.builder.and_(bits, ir.Constant(words, [LIMIT] * emit.width))
    return Value(float, emit.builder.sitofp(bits, emit.llvm_type(float)))


def _unary(emit: Emitter, code: int, a: Value) -> Any:
    apply = emit.apply
    magnitude, whole = emit.intrinsic("fabs", a), emit.intrinsic("floor", apply("*", a, 1 / ONE))
    if code == op.NEG:
        return apply("-", -0.0, a)
    if code == op.ABS:
        return magnitude
    if code == op.SQRT:
        return emit.intrinsic("trunc", emit.intrinsic("sqrt", apply("*", magnitude, ONE)))
    if code == op.FLOOR:
        return emit.clamp(apply("*", whole, ONE), LIMIT)
    if code == op.POW2:
        exponent = apply("+", emit.convert(emit.clamp(whole, 16), int), 1023 + 15)
        return emit.clamp(emit.intrinsic("trunc", emit.reinterpret(apply("<<", exponent, 52), float)), LIMIT)
    if code == op.LOG2:
        bits = emit.reinterpret(emit.select(apply(">", magnitude, 1), magnitude, 1), int)
        return apply("*", apply("-", apply(">>", bits, 52), 1023 + 15), float(ONE))
    return a


def _define(function: ir.Function, width: int, blocks: int) -> None:
    code, registers, _, column = function.args
    emit = Emitter(function, width)
    emit.on_fault = lambda *_: None
    builder, vector = emit.builder, emit.llvm_type(float)
    counter = builder.alloca(ir.PointerType())
    previous = [builder.alloca(vector) for _ in range(blocks)]
    builder.store(code, counter)
    operand_counts = {
        **dict.fromkeys(range(op.NEG), 2),
        **dict.fromkeys(range(op.NEG, lowering.COPY + 1), 1),
        op.SELECT: 3,
        **dict.fromkeys(range(lowering.UNSATURATED, lowering.FORMS), 2),
    }
    handlers = {
        operation + form * lowering.FORMS: builder.append_basic_block()
        for operation, count in operand_counts.items()
        for form in range(min(count, 2) + 1)
    }
    keep, stop, dispatch, never = (builder.append_basic_block() for _ in range(4))

    def word(column: Any) -> Any:
        address = builder.gep(
            builder.load(counter), [INT64(column) if isinstance(column, int) else column], source_etype=INT32
        )
        return builder.zext(builder.load(address, typ=INT32), INT64)

    def lanes_at(offset: Any, block: int) -> Any:
        return builder.gep(registers, [builder.add(offset, INT64(block * width * 8))], source_etype=BYTE)

    builder.branch(dispatch)
    builder.position_at_end(dispatch)
    switch = builder.switch(word(column), never)
    for number, handler in {**handlers, lowering.STOP: stop}.items():
        switch.add_case(number, handler)
    for number, handler in handlers.items():
        form, operation = divmod(number, lowering.FORMS)
        builder.position_at_end(handler)
        offsets = [word(lowering.FIRST + at) for at in range(operand_counts[operation])]
        for block in range(blocks):
            operands = [
                Value(
                    float,
                    builder.load(previous[block] if at == form - 1 else lanes_at(offset, block), typ=vector),
                )
                for at, offset in enumerate(offsets)
            ]
            if operation == op.SELECT:
                result = emit.select(emit.apply(">", operands[0], 0), *operands[1:])
            else:
                result = (_binary if len(operands) == 2 else _unary)(emit, operation, *operands)
            builder.store(result.llvm, previous[block])
        builder.branch(keep)
    builder.position_at_end(keep)
    target = word(lowering.TARGET)
    with builder.if_then(builder.icmp_unsigned("!=", target, INT64(0))):
        for block in range(blocks):
            builder.store(builder.load(previous[block]), lanes_at(target, block))
    step = INT64(lowering.INSTRUCTION_WORDS)
    builder.store(builder.gep(builder.load(counter), [step], source_etype=INT32), counter)
    builder.branch(dispatch)
    builder.position_at_end(never)
    builder.unreachable()
    builder.position_at_end(stop)
    builder.ret(INT64(0))


def _assembly(width: int) -> str:
    module = ir.Module()
    for blocks in range(1, LANES // width + 1):
        _define(entry_point(module, f"run_{blocks}"), width, blocks)
    # A tree of well-predicted branches measured faster than a jump table.
    return str(module).replace(" nounwind", ' nounwind "no-jump-tables"="true"')


@functools.cache
def _machine_code(width: int) -> MachineCode:
    return MachineCode(f"{source_digest(__name__)} {width}", lambda: _assembly(width))


def lane_interpreters(width: int) -> Integers:
    """Addresses of run(code, registers, _, operation column) for one block of lanes, two, and so on."""
    return np.array([_machine_code(width).address(f"run_{at + 1}") for at in range(LANES // width)], np.int64)
