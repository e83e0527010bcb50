"""Handing memory back to the system."""

import ctypes
import mmap
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_M_ARENA_MAX = -8  # in glibc's malloc.h
# In /proc/self/smaps, a part of a library that is read-only and was never written to.
_CLEAN_CODE = re.compile(
    rb"^([0-9a-f]+)-([0-9a-f]+) r-[x-]p .*\.so[.0-9]*\n(?:[A-Z].*\n)*?Anonymous: +0 kB$",
    re.MULTILINE,
)


def unmap_pages(array: Any) -> None:
    """If the array lies in a mapped file, leave that file's pages to the system's cache."""
    while array is not None and not isinstance(array, mmap.mmap):
        array = array.obj if isinstance(array, memoryview) else getattr(array, "base", None)
    if array is not None and sys.platform == "linux":
        array.madvise(mmap.MADV_DONTNEED)


def unmap_code() -> None:
    """Most of a library's code, LLVM's above all, runs once. Linux maps in again what is needed."""
    if sys.platform == "linux":
        with suppress(OSError):
            for ends in _CLEAN_CODE.findall(Path("/proc/self/smaps").read_bytes()):
                start, end = (int(address, 16) for address in ends)
                area = ctypes.c_void_p(start), ctypes.c_size_t(end - start)
                _libc().madvise(*area, mmap.MADV_DONTNEED)


def share_heap() -> None:
    """Otherwise each later thread keeps a heap as large as its largest job. Only glibc has this."""
    with suppress(AttributeError):
        _libc().mallopt(_M_ARENA_MAX, 1)


def trim_heap() -> None:
    """Return the gaps that freed arrays have left."""
    with suppress(AttributeError):
        _libc().malloc_trim(0)


@cache
def _libc() -> Any:
    return ctypes.CDLL(None) if sys.platform == "linux" else None
