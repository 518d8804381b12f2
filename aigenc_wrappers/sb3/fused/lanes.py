"""A value of `LANES` floats for compiled loops, which LLVM keeps in whatever vector registers the CPU has.

Numba's own vectoriser checks for overlap before each loop, and on a row of 32 that costs more than the loop. Arrays
here are contiguous float32, and no index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_operation = cast(Callable[..., Callable[..., Any]], intrinsic)  # a call leaves out the first argument
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES, _TABLE = _Lanes(), types.float32[:, ::1]
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(symbol: Any, instruction: str) -> None:
    @type_callable(symbol)
    def typed(_context: Any) -> Any:
        return lambda a, b: _LANES if a == b == _LANES else None

    @lower_builtin(symbol, _Lanes, _Lanes)
    def lowered(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.mul, "fmul")


def _address(context: Any, builder: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_TABLE)(context, builder, table)
    return builder.gep(array.data, [builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)])


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@_operation
def load(_typing: Any, _table: Any, _row: Any, _column: Any) -> Any:
    """table[row, column : column + LANES]"""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(builder.bitcast(_address(context, builder, *arguments), _VECTOR.as_pointer()), align=4)

    return _LANES(_TABLE, types.intp, types.intp), build


@_operation
def store(_typing: Any, _table: Any, _row: Any, _column: Any, _value: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, *arguments[:3]), _VECTOR.as_pointer())
        builder.store(arguments[3], address, align=4)
        return context.get_dummy_value()

    return types.none(_TABLE, types.intp, types.intp, _LANES), build


@_operation
def repeat(_typing: Any, _table: Any, _row: Any, _column: Any) -> Any:
    """table[row, column] in every lane. A column past the row's end runs on into the next rows."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _spread(builder, builder.load(_address(context, builder, *arguments)))

    return _LANES(_TABLE, types.intp, types.intp), build


@_operation
def filled(_typing: Any, _number: Any) -> Any:
    return _LANES(types.float32), lambda _context, builder, _signature, arguments: _spread(builder, *arguments)


@_operation
def if_less(_typing: Any, _a: Any, _b: Any, _then: Any, _otherwise: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])

    return _LANES(_LANES, _LANES, _LANES, _LANES), build
