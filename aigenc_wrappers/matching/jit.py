"""How this package's loops are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]


def jit[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use and keep the result on disk.

    There is no fastmath, so that the solver and the bound round alike and agree on which nodes may match.
    Numba sees edits only to a function's own file: after editing one, delete this package's `__pycache__`.
    """
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def _count_bits(_typing_context: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


count_bits = cast(Callable[[int], int], intrinsic(_count_bits))
