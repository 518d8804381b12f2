"""How this package's loops are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]

_OPTIONS: dict[str, Any] = {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def jit[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use and keep the result on disk.

    There is no fastmath, so that the solver and the bound round alike and agree on which nodes may match.
    Numba sees edits only to a function's own file: after editing one, delete this package's `__pycache__`.
    """
    return cast(Function, numba.njit(**_OPTIONS)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For a function that only compiled code calls, and that makes no array. It compiles sooner than under `jit`."""
    return cast(Function, register_jitable(**_OPTIONS, _nrt=False)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` so short that a call would cost more than its work."""
    return cast(Function, register_jitable(**_OPTIONS, _nrt=False, forceinline=True)(function))
