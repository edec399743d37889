"""Cost functions in machine code, which the engine calls without the GIL."""

from __future__ import annotations

import ctypes
import sys
from _ctypes import CFuncPtr
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hardwon._native import InputError

SIGNATURE = (
    "a native cost function must be `double f(double *keys, ssize_t n)`: in Numba "
    "`float64(CPointer(float64), intp)`, and in ctypes with `argtypes` and `restype` set"
)


def native(cost: Any) -> tuple[object, int] | None:
    """What keeps the machine code of `cost` alive, and its address, if it has any."""
    if type(cost).__module__.startswith("numba.") and hasattr(cost, "py_func"):
        cost = from_jitted(cost)
    function = getattr(cost, "ctypes", cost)
    if not isinstance(function, CFuncPtr):
        return None
    kinds = tuple(function.argtypes or ())
    if (
        function.restype is not ctypes.c_double
        or len(kinds) != 2
        or kinds[0] is not ctypes.POINTER(ctypes.c_double)
        or kinds[1] not in (ctypes.c_ssize_t, ctypes.c_size_t)
    ):
        raise InputError(SIGNATURE)
    address = ctypes.cast(function, ctypes.c_void_p).value
    if not address:
        raise InputError("the native cost function is a null pointer")
    return cost, address


def from_jitted(cost: Any) -> Any:
    """A C entry to a `numba.njit` function of an array."""
    import numba

    def call(keys: Any, length: int) -> Any:
        return cost(numba.carray(keys, length))

    double = numba.types.float64
    return numba.cfunc(double(numba.types.CPointer(double), numba.types.intp))(call)


@contextmanager
def swallowed_exceptions() -> Iterator[list[BaseException]]:
    """Numba and ctypes turn an exception into a cost of 0, and only tell this hook."""
    caught: list[BaseException] = []

    def keep_first(unraisable: Any) -> None:
        if not caught:
            caught.append(unraisable.exc_value)

    earlier, sys.unraisablehook = sys.unraisablehook, keep_first
    try:
        yield caught
    finally:
        sys.unraisablehook = earlier
