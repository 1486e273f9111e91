"""The lane interpreter: register code on up to 32 cases at once, built for this CPU.

Lanes are doubles that hold the Q14.15 integers. Products, quotients and roots are exact there whenever
the result does not saturate, and vector units have no 64-bit integer multiply-high or divide.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir

from evoboard_sim.engine.lanes.graph import CHOOSE, FIRST, OPERATION, SLOT, UNSATURATED
from evoboard_sim.engine.lanes.schedule import (
    CLIP,
    FORMS,
    INSTRUCTION_WORDS,
    MULTIPLY_ADD,
    STOP,
    TARGET,
    operand_count,
)
from evoboard_sim.engine.sources import source_digest
from evoboard_sim.evaluator import Integers
from evoboard_sim.translator.entries import LANES
from evoboard_sim.translator.llvm.codegen import MachineCode, entry_point
from evoboard_sim.translator.llvm.emitter import INT32, INT64, Emitter
from evoboard_sim.translator.numbers import Value
from evoboard_vm import opcodes as op
from evoboard_vm.fixed import LIMIT, ONE

BYTE = ir.IntType(8)
BITWISE = {op.AND: "and_", op.OR: "or_", op.XOR: "xor"}


def _binary(emit: Emitter, code: int, a: Value, b: Value) -> Any:
    apply = emit.apply
    if code <= op.MUL:
        return emit.clamp(_binary(emit, UNSATURATED + code, a, b), LIMIT)
    if code == UNSATURATED + op.MUL:
        # The first operand may be the last to arrive, so the other is the one that is scaled.
        return emit.intrinsic("trunc", apply("*", a, apply("*", b, 1 / ONE)))
    if code == UNSATURATED + op.DIV:
        return emit.intrinsic("trunc", apply("/", apply("*", a, ONE), b))
    if code >= UNSATURATED:
        return apply("+" if code == UNSATURATED + op.ADD else "-", a, b)
    if code == op.DIV:
        quotient = emit.clamp(_binary(emit, UNSATURATED + code, a, b), LIMIT)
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
    """SQRT and LOG2 are given a magnitude."""
    apply = emit.apply
    whole = emit.intrinsic("floor", apply("*", a, 1 / ONE))
    if code == op.NEG:
        return apply("-", -0.0, a)
    if code == op.ABS:
        return emit.intrinsic("fabs", a)
    if code == op.SQRT:
        return emit.intrinsic("trunc", emit.intrinsic("sqrt", apply("*", a, ONE)))
    if code == op.FLOOR:
        return emit.clamp(apply("*", whole, ONE), LIMIT)
    if code == op.POW2:
        exponent = apply("+", emit.convert(emit.clamp(whole, 16), int), 1023 + 15)
        return emit.clamp(emit.intrinsic("trunc", emit.reinterpret(apply("<<", exponent, 52), float)), LIMIT)
    if code == op.LOG2:
        bits = emit.reinterpret(emit.select(apply(">", a, 1), a, 1), int)
        return apply("*", apply("-", apply(">>", bits, 52), 1023 + 15), float(ONE))
    return a


def _compute(emit: Emitter, operation: int, operands: list[Value], form: int) -> Any:
    if operation == CHOOSE:
        return emit.select(emit.apply(">", *operands[:2]), *operands[2:])
    if operation >= MULTIPLY_ADD:
        first, second = (
            (op.MAX, op.MIN) if operation == CLIP else (UNSATURATED + op.MUL, UNSATURATED + op.ADD)
        )
        return _binary(emit, second, _compute(emit, first, operands[:2], form), operands[2])
    if operation % UNSATURATED == op.MUL and form == 2:
        operands.reverse()
    return (_binary if len(operands) == 2 else _unary)(emit, operation, *operands)


def _jump_table(function: ir.Function, targets: list[ir.Block]) -> ir.GlobalVariable:
    kind = ir.ArrayType(ir.PointerType(), len(targets))
    # llvmlite's own BlockAddress has a typed pointer, which cannot fill this array.
    entries = (f"ptr blockaddress({function.get_reference()}, {each.get_reference()})" for each in targets)
    table = ir.GlobalVariable(function.module, kind, f"{function.name}_handlers")
    table.initializer = ir.FormattedConstant(kind, f"[{', '.join(entries)}]")
    table.global_constant, table.linkage = True, "private"
    return table


def _define(function: ir.Function, width: int, blocks: int) -> None:
    code, registers, *_ = function.args
    emit = Emitter(function, width)
    builder, vector = emit.builder, emit.llvm_type(float)
    counter = builder.alloca(ir.PointerType())
    previous = [builder.alloca(vector) for _ in range(blocks)]
    builder.store(code, counter)
    handlers = {
        operation + form * FORMS: builder.append_basic_block()
        for operation in range(FORMS)
        if operation not in (STOP, SLOT)
        for form in range(operand_count(operation) + 1)
    }
    stop, dispatch = builder.append_basic_block(), builder.append_basic_block()

    def word_at(column: int) -> Any:
        return builder.gep(builder.load(counter), [INT64(column)], source_etype=INT32)

    def word(column: int) -> Any:
        return builder.zext(builder.load(word_at(column), typ=INT32), INT64)

    def lanes_at(offset: Any, block: int) -> Any:
        return builder.gep(registers, [builder.add(offset, INT64(block * width * 8))], source_etype=BYTE)

    builder.branch(dispatch)
    for number, handler in handlers.items():
        form, operation = divmod(number, FORMS)
        builder.position_at_end(handler)
        offsets = [word(FIRST + at) for at in range(operand_count(operation))]
        for block in range(blocks):
            places = [
                previous[block] if at == form else lanes_at(offset, block)
                for at, offset in enumerate(offsets, 1)
            ]
            operands = [Value(float, builder.load(place, typ=vector)) for place in places]
            builder.store(_compute(emit, operation, operands, form).llvm, previous[block])
        target = word(TARGET)
        builder.store(word_at(INSTRUCTION_WORDS), counter)
        with builder.if_then(builder.icmp_unsigned("!=", target, INT64(0))):
            for block in range(blocks):
                builder.store(builder.load(previous[block]), lanes_at(target, block))
        builder.branch(dispatch)
    builder.position_at_end(dispatch)
    table = _jump_table(function, [handlers.get(number, stop) for number in range(max(handlers) + 1)])
    entry = builder.gep(table, [word(OPERATION)], source_etype=ir.PointerType())
    jump = builder.branch_indirect(builder.load(entry, typ=ir.PointerType()))
    for handler in (*handlers.values(), stop):
        jump.add_destination(handler)
    builder.position_at_end(stop)
    builder.ret(INT64(0))


def _assembly(width: int) -> str:
    module = ir.Module()
    for blocks in range(1, LANES // width + 1):
        _define(entry_point(module, f"run_{blocks}"), width, blocks)
    return str(module)


@functools.cache
def _machine_code(width: int) -> MachineCode:
    return MachineCode(f"{source_digest(__name__)} {width}", lambda: _assembly(width))


def lane_interpreters(width: int) -> Integers:
    """Addresses of run(code, registers) for one block of lanes, two, and so on."""
    return np.array([_machine_code(width).address(f"run_{at + 1}") for at in range(LANES // width)], np.int64)
