"""Compiling a kernel. Importing this loads numba, which takes time and memory."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar, cast

import numba
import platformdirs

from teachbox.util.pages import unmap_libraries

_Function = TypeVar("_Function", bound=Callable[..., Any])
_config_lock = threading.Lock()
_kernels: list[Any] = []

# Where SciPy is installed, numba would load 30 MB of it only to learn whether there is a BLAS.
if (_blas := "scipy.linalg.cython_blas") not in sys.modules:
    sys.modules[_blas] = None  # type: ignore[assignment]
    try:
        import_module("numba.np.arraymath")
    finally:
        del sys.modules[_blas]


def compiled(function: _Function) -> _Function:
    """Machine code that releases the GIL, and is cached on disk where the disk allows.

    Sums may be added up in any order and divisions go unchecked, so that loops use SIMD.
    """
    kernel: Any = numba.njit(function, nogil=True, fastmath={"reassoc"}, error_model="numpy")
    with suppress(OSError, RuntimeError):
        _cache_outside_package(kernel)
    _kernels.append(kernel)
    return cast(_Function, kernel)


def unmap_compiler() -> None:
    """LLVM's code is a quarter of the process. This does nothing unless it has run meanwhile."""
    _unmap_once(sum(len(kernel.overloads) for kernel in _kernels))


@cache
def _unmap_once(kernels_loaded: int) -> None:
    unmap_libraries()


def _cache_outside_package(kernel: Any) -> None:
    """Files that numba leaves beside the source outlast `pip uninstall`, and shadow a new install.

    A kernel reads numba's setting once, as caching is enabled, so the setting is put back at once.
    """
    config: Any = numba.config
    own = platformdirs.user_cache_path("teachbox", appauthor=False) / "kernels"
    with _config_lock:
        configured = config.CACHE_DIR
        folder = Path(configured or own)
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()  # if this fails, numba would fall back to the package
        config.CACHE_DIR = str(folder)
        try:
            kernel.enable_caching()
        finally:
            config.CACHE_DIR = configured
