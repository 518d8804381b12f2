"""Scratch tables for compiled code, cut from one allocation.

A `Table` is an address and a row length: `table[i, j]` is an entry, and `table[i]` a `Row`. Unlike an array it costs
nothing to make, to pass or to index. It checks no index, and takes no negative one. Rows are padded to whole `Lanes`.
"""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from aigenc_wrappers.matching.jit import Array, inlined, jit
from aigenc_wrappers.matching.lanes import LANES, bits_of, intrinsic, load, store

type Table = Any
type Row = Any
type Room = Any
"""The `first_row` of `new_block`. Setting room[USED] back frees the tables made since it had that value."""

USED, _CAPACITY = range(2)
WORD = 64


class _TableType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Table[{dtype}]")


@register_model(_TableType)
class _TableModel(models.StructModel):
    def __init__(self, manager: Any, table: Any) -> None:
        super().__init__(manager, table, [("start", types.CPointer(table.dtype)), ("stride", types.intp)])


def _is_entry(index: Any) -> bool:
    return isinstance(index, types.BaseTuple)


@type_callable(operator.getitem)
def _type_of_item(_context: Any) -> Any:
    def typer(table: Any, index: Any) -> Any:
        if isinstance(table, _TableType):
            return table.dtype if _is_entry(index) else types.CPointer(table.dtype)
        return None

    return typer


@type_callable(operator.setitem)
def _type_of_assignment(_context: Any) -> Any:
    return lambda table, index, value: types.none if isinstance(table, _TableType) else None


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of a row or of an entry."""
    index, kind = values[1], signature.args[1]
    given = zip(cgutils.unpack_tuple(builder, index), kind, strict=True) if _is_entry(kind) else [(index, kind)]
    row, *column = (context.cast(builder, *part, types.intp) for part in given)
    start, stride = cgutils.unpack_tuple(builder, values[0], 2)
    address = builder.gep(start, [builder.mul(row, stride)])
    return builder.gep(address, column) if column else address


@lower_builtin(operator.getitem, _TableType, types.Any)
def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values)
    return builder.load(address) if _is_entry(signature.args[1]) else address


@lower_builtin(operator.setitem, _TableType, types.BaseTuple, types.Any)
def _set(context: Any, builder: Any, signature: Any, values: Any) -> None:
    value = context.cast(builder, values[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _address(context, builder, signature, values))


@intrinsic
def table_at(_typing: Any, row: Any, offset: Any, stride: Any, dtype: Any) -> Any:
    """The memory from row[offset] on, as a table of `dtype`."""
    table = _TableType(dtype.dtype)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        made = cgutils.create_struct_proxy(table)(context, builder)
        made.start, made.stride = builder.bitcast(builder.gep(values[0], values[1:2]), made.start.type), values[2]
        return made._getvalue()

    return table(row, types.intp, types.intp, dtype), generate


@intrinsic
def first_row(_typing: Any, array: Any) -> Any:
    """A contiguous array's memory. Numba frees an array after its last mention, so end with `keep(array)`."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return (types.CPointer(array.dtype)(array), generate) if array.layout == "C" else None


@intrinsic
def table_of(_typing: Any, array: Any) -> Any:
    """A contiguous array of two dimensions. Its rows are as long as they are, with no padding."""
    table = _TableType(array.dtype)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        given = context.make_array(array)(context, builder, values[0])
        fields = given.data, builder.extract_value(given.shape, 1)
        return cgutils.make_anonymous_struct(builder, fields, context.get_value_type(table))

    return (table(array), generate) if array.layout == "C" and array.ndim == 2 else None


@intrinsic
def keep(_typing: Any, array: Any) -> Any:
    return types.none(array), lambda *_: None


@jit
def new_block(n_entries: int) -> Array:
    block = np.empty(LANES + n_entries, np.int64)
    block[USED], block[_CAPACITY] = LANES, len(block)
    return block


@inlined
def padded(length: int) -> int:
    return (length + LANES - 1) & -LANES


@inlined
def integers(room: Room, n_rows: int, n_columns: int) -> Table:
    """A table of int64, not cleared."""
    start, stride = room[USED], (n_columns + LANES - 1) & -LANES
    room[USED] = start + n_rows * stride
    if room[USED] > room[_CAPACITY]:
        raise MemoryError("The matcher's scratch block is too small.")
    return table_at(room, start, stride, np.int64)


@inlined
def reals(room: Room, n_rows: int, n_columns: int) -> Table:
    """A table of float64, not cleared."""
    return table_at(integers(room, n_rows, n_columns)[0], 0, padded(n_columns), np.float64)


@inlined
def fill(table: Table, n_rows: int, n_columns: int, value: float) -> None:
    for start in range(0, n_rows * padded(n_columns), LANES):
        store(table[0], start, value)


@inlined
def positive_bits(row: Row, start: int, length: int) -> int:
    """A bit for each entry above 0, among the `WORD` entries from `start` on."""
    bits, shift = 0, 0
    while shift < WORD and start + shift < length:
        bits |= bits_of(load(row, start + shift) > 0) << shift
        shift += LANES
    return bits
