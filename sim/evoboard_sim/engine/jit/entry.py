"""The function through which Python calls a kernel: `entry(given, arguments)`.

`given` holds the function that raises a pickled error, and then the classes that the arguments must have.
The entry returns it, and runs nothing, unless they have those and are of the kind that was compiled for.
"""

import itertools
import sys
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils

from evoboard_sim.engine.jit.kinds import (
    ALIGNED,
    CONTIGUOUS,
    TELLING_FLAGS,
    WRITEABLE,
    ArrayKind,
    Kind,
    TupleKind,
)

BYTE, INT32, INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
ADDRESS = BYTE.as_pointer()
# Offsets from the end of an object's header, in NumPy 2's PyArrayObject and PyArray_Descr.
CLASS = -8
DATA, DIMENSIONS, SHAPE, STRIDES, DTYPE, FLAGS = 0, 8, 16, 24, 40, 48
DTYPE_KIND, BYTE_ORDER, ITEM_SIZE = 8, 10, 24
FOREIGN_ORDER = ">" if sys.byteorder == "little" else "<"


def numba_type(kind: Kind) -> Any:
    if isinstance(kind, TupleKind):
        return types.BaseTuple.from_types([*map(numba_type, kind.items)], kind.cls)
    if isinstance(kind, ArrayKind):
        layout = "C" if kind.flags & CONTIGUOUS else "A"
        access = {"readonly": not kind.flags & WRITEABLE, "aligned": bool(kind.flags & ALIGNED)}
        return types.Array(numba.from_dtype(kind.dtype), kind.dimensions, layout, **access)
    return {bool: types.boolean, int: types.int64, float: types.float64}[kind]


def entry_module(compiled: Any, kind: Kind) -> ir.Module:
    context, description = compiled.target_context, compiled.fndesc
    module = context.create_module("entry")
    function = ir.Function(module, ir.FunctionType(ADDRESS, [ADDRESS] * 2), "entry")
    given, arguments = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    python = context.get_python_api(builder)
    values = cgutils.unpack_tuple(builder, _Reader(context, python, given).read(arguments, kind))
    with builder.if_then(cgutils.is_not_null(builder, python.err_occurred())):
        builder.ret(python.get_null_object())
    callee = context.declare_function(module, description)
    thread = python.save_thread()
    status, result = context.call_conv.call_function(
        builder, callee, description.restype, description.argtypes, values, attrs=("noinline",)
    )
    python.restore_thread(thread)
    with builder.if_then(status.is_error):
        data, length, *_ = cgutils.unpack_tuple(builder, builder.load(status.excinfoptr), 2)
        pickled = python.bytes_from_string_and_size(data, builder.zext(length, INT64))
        builder.ret(python.call_function_objargs(python.tuple_getitem(given, 0), [pickled]))
    builder.ret(python.from_native_return(description.restype, result, None))
    return module


class _Reader:
    """Turns Python's objects into Numba's values, in the order of `classes_in`."""

    def __init__(self, context: Any, python: Any, given: Any) -> None:
        self._context = context
        self._python = python
        self._builder = python.builder
        self._given = given
        self._places = itertools.count(1)

    def read(self, thing: Any, kind: Kind) -> Any:
        python = self._python
        expected = python.tuple_getitem(self._given, next(self._places))
        self._require(self._field(thing, CLASS, ADDRESS), expected)
        if isinstance(kind, TupleKind):
            self._require(python.tuple_size(thing), INT64(len(kind.items)))
            items = [self.read(python.tuple_getitem(thing, at), each) for at, each in enumerate(kind.items)]
            return self._context.make_tuple(self._builder, numba_type(kind), items)
        if isinstance(kind, ArrayKind):
            return self._array(thing, kind)
        if kind is bool:
            return cgutils.is_not_null(self._builder, python.object_istrue(thing))
        return python.long_as_longlong(thing) if kind is int else python.float_as_double(thing)

    def _array(self, thing: Any, kind: ArrayKind) -> Any:
        builder, context, field = self._builder, self._context, self._field
        dtype = field(thing, DTYPE, ADDRESS)
        self._require(field(dtype, DTYPE_KIND, BYTE), BYTE(ord(kind.dtype.kind)))
        self._require(field(dtype, BYTE_ORDER, BYTE), BYTE(ord(FOREIGN_ORDER)), "!=")
        self._require(field(dtype, ITEM_SIZE, INT64), INT64(kind.dtype.itemsize))
        self._require(field(thing, DIMENSIONS, INT32), INT32(kind.dimensions))
        self._require(builder.and_(field(thing, FLAGS, INT32), INT32(TELLING_FLAGS)), INT32(kind.flags))
        per_axis = ir.ArrayType(INT64, kind.dimensions).as_pointer()
        shape, strides = (builder.load(field(thing, at, per_axis)) for at in (SHAPE, STRIDES))
        array = context.make_array(numba_type(kind))(context, builder)
        data = field(thing, DATA, array.data.type)
        size = kind.dtype.itemsize
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()

    def _field(self, thing: Any, offset: int, llvm_type: ir.Type) -> Any:
        place = self._builder.gep(thing, [INT64(object.__basicsize__ + offset)])
        return self._builder.load(self._builder.bitcast(place, llvm_type.as_pointer()))

    def _require(self, found: Any, expected: Any, relation: str = "==") -> None:
        builder = self._builder
        with builder.if_then(builder.not_(builder.icmp_unsigned(relation, found, expected)), likely=False):
            self._python.incref(self._given)
            builder.ret(self._given)
