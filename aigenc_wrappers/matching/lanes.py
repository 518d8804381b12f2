"""Eight numbers at a time, for compiled code.

LLVM vectorises no search for a least value, and its other vector loops pay only on rows longer than most graphs.
`Lanes` take + - * / & | ^ and comparisons, with each other or with one number, and round as single numbers do.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

type Lanes = Any
LANES = 8

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _intrinsic
"""The decorated function takes a typing context and argument types, and returns a signature and a code generator."""


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes[{dtype}]")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _common(*kinds: Any) -> Any:
    """The type of the first that is lanes. Single numbers alone make lanes of float64."""
    return next((kind for kind in kinds if isinstance(kind, _LanesType)), _LanesType(types.float64))


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANES)(order))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Any) -> Any:
    if isinstance(kind, _LanesType):
        return value
    number, empty = context.cast(builder, value, kind, lanes.dtype), context.get_value_type(lanes)(None)
    return _shuffled(builder, builder.insert_element(empty, number, ir.IntType(32)(0)), [0] * LANES)


def _call(builder: Any, name: str, vector: Any) -> Any:
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(vector.type, [vector.type]),
        f"llvm.{name}.v{LANES}{vector.type.element.intrinsic_name}",
    )
    return builder.call(function, [vector])


def _define(function: Any, symbol: str, compares: bool) -> None:
    def typer(left: Any, right: Any) -> Any:
        if isinstance(left, _LanesType) or isinstance(right, _LanesType):
            return _LanesType(types.boolean) if compares else _common(left, right)
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _common(*signature.args)
        left, right = (_spread(context, builder, *given, lanes) for given in zip(values, signature.args, strict=True))
        real = isinstance(lanes.dtype, types.Float)
        if compares:
            return (builder.fcmp_ordered if real else builder.icmp_signed)(symbol, left, right)
        return getattr(builder, "f" * real + symbol)(left, right)

    type_callable(function)(lambda _context: typer)
    for operands in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(function, *operands)(generate)


for _name, _instruction in {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div"}.items():
    _define(getattr(operator, _name), _instruction, compares=False)
for _name in "and_", "or_", "xor":
    _define(getattr(operator, _name), _name, compares=False)
for _name, _comparison in {"lt": "<", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison, compares=True)


@intrinsic
def load(_typing: Any, row: Any, start: Any) -> Any:
    """row[start : start + LANES]"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(builder.bitcast(builder.gep(values[0], values[1:]), vector.as_pointer()), align=1)

    return _LanesType(row.dtype)(row, types.intp), generate


@intrinsic
def store(_typing: Any, row: Any, start: Any, value: Any) -> Any:
    """row[start : start + LANES] = value"""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        vector = _spread(context, builder, values[2], value, _LanesType(row.dtype))
        builder.store(vector, builder.bitcast(builder.gep(values[0], values[1:2]), vector.type.as_pointer()), align=1)

    return (types.none(row, types.intp, value), generate) if getattr(value, "dtype", row.dtype) == row.dtype else None


@intrinsic
def spread(_typing: Any, number: Any) -> Any:
    """The number in every lane."""
    lanes = _LanesType(number)
    return lanes(number), lambda context, builder, _, values: _spread(context, builder, values[0], number, lanes)


@intrinsic
def counting_from(_typing: Any, start: Any) -> Any:
    """start, start + 1 and so on, as float64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _spread(context, builder, values[0], start, signature.return_type)
        return builder.fadd(first, first.type([float(lane) for lane in range(LANES)]))

    return _common()(start), generate


@intrinsic
def where(_typing: Any, condition: Any, chosen: Any, other: Any) -> Any:
    lanes = _common(chosen, other)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        sides = _spread(context, builder, values[1], chosen, lanes), _spread(context, builder, values[2], other, lanes)
        return builder.select(values[0], *sides)

    return lanes(condition, chosen, other), generate


@intrinsic
def square_root(_typing: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda _context, builder, _, values: _call(builder, "sqrt", values[0])


def _extreme(comparison: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The extreme of two, lane by lane, which is the second if either is NaN; and the extreme among the lanes."""

    def pick(builder: Any, left: Any, right: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, left, right), left, right)

    def of_two(_typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = zip(values, signature.args, strict=True)
            return pick(builder, *(_spread(context, builder, *side, _common()) for side in given))

        return _common()(left, right), generate

    def among(_typing: Any, lanes: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            vector = values[0]
            for step in 4, 2, 1:
                vector = pick(builder, vector, _shuffled(builder, vector, [lane ^ step for lane in range(LANES)]))
            return builder.extract_element(vector, ir.IntType(32)(0))

        return lanes.dtype(lanes), generate

    return intrinsic(of_two), intrinsic(among)


minimum, least = _extreme("<")
maximum, greatest = _extreme(">")


@intrinsic
def bits_of(_typing: Any, condition: Any) -> Any:
    """An integer with a bit for each lane in which the condition holds."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(condition), generate


@intrinsic
def count_bits(_typing: Any, words: Any) -> Any:
    """In one integer, or in all the lanes."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        if not isinstance(words, _LanesType):
            return builder.ctpop(context.cast(builder, values[0], words, types.int64))
        whole = builder.bitcast(values[0], ir.IntType(LANES * words.dtype.bitwidth))
        return builder.trunc(builder.ctpop(whole), ir.IntType(64))

    return types.int64(words), generate


@intrinsic
def first_bit(_typing: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _context, builder, _, values: builder.cttz(values[0], cgutils.false_bit)
