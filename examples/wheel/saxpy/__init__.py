"""a * x + y on a GPU. `saxpy.build_info.show()` tells how the package was built."""

import ctypes
from collections.abc import Sequence
from pathlib import Path

from . import build_info

__all__ = ["build_info", "saxpy"]


def saxpy(a: float, x: Sequence[float], y: Sequence[float]) -> list[float]:
    if len(x) != len(y):
        raise ValueError("x and y differ in length")
    function = ctypes.CDLL(str(Path(__file__).with_name("libsaxpy.so"))).saxpy
    function.restype = ctypes.c_char_p
    floats = ctypes.c_float * len(x)
    result = floats(*y)
    error = function(len(x), ctypes.c_float(a), floats(*x), result)
    if error:
        raise RuntimeError(error.decode())
    return list(result)
