"""Compiling a kernel. Importing this loads numba, which takes time and memory."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Where SciPy is installed, numba would load 30 MB of it only to learn whether there is a BLAS.
if (_blas := "scipy.linalg.cython_blas") not in sys.modules:
    sys.modules[_blas] = None  # type: ignore[assignment]
    try:
        import_module("numba.np.arraymath")
    finally:
        del sys.modules[_blas]


def compiled(function: _Function) -> _Function:
    """Machine code that releases the GIL, and is kept on disk for the next start."""
    try:
        return cast(_Function, numba.njit(function, nogil=True, cache=True))
    except RuntimeError:  # a read-only system has nowhere to cache it
        return cast(_Function, numba.njit(function, nogil=True))
