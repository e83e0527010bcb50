"""Handing memory back to the system."""

import ctypes
import mmap
import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_M_ARENA_MAX = -8  # in glibc's malloc.h
_PR_SET_THP_DISABLE = 41  # in linux/prctl.h
# In /proc/self/smaps, a part of a file that is read-only and was never written to.
_CLEAN = re.compile(r"(?m)^(\w+)-(\w+) r-[x-]p [^/\n]*(/.*)\n(?:[A-Z].*\n)*?Anonymous: +0 kB$")
_LIBRARY = re.compile(r"(?m)/.*\.so[.0-9]*$")


def unmap_pages(array: Any) -> None:
    """If the array lies in a mapped file, leave that file's pages to the system's cache."""
    while array is not None and not isinstance(array, mmap.mmap):
        array = array.obj if isinstance(array, memoryview) else getattr(array, "base", None)
    if array is not None and sys.platform == "linux":
        array.madvise(mmap.MADV_DONTNEED)


def unmap_libraries() -> None:
    """Most of their code runs only once, and Linux maps in again whatever is needed."""
    if sys.platform == "linux":
        with suppress(OSError):
            pinned = set(filter(_pin, set(_LIBRARY.findall(_about_self("maps")))))
            for start, end, path in _CLEAN.findall(_about_self("smaps")):
                if path in pinned:
                    address, size = int(start, 16), int(end, 16) - int(start, 16)
                    area = ctypes.c_void_p(address), ctypes.c_size_t(size)
                    _libc().madvise(*area, mmap.MADV_DONTNEED)


def share_heap() -> None:
    """Otherwise each later thread keeps a heap as large as its largest job. Only glibc has this."""
    with suppress(AttributeError):
        _libc().mallopt(_M_ARENA_MAX, 1)


def refuse_huge_pages() -> None:
    """numpy asks for them in the heap, where each then keeps 2 MB resident for a few bytes."""
    with suppress(AttributeError):
        _libc().prctl(_PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def trim_heap() -> None:
    """Return the gaps that freed arrays have left."""
    with suppress(AttributeError):
        _libc().malloc_trim(0)


def _pin(library: str) -> bool:
    """Wait until it is fully loaded and keep it so, or its addresses might come to hold data."""
    with suppress(OSError):
        return bool(ctypes.CDLL(library, os.RTLD_NOLOAD))
    return False


def _about_self(name: str) -> str:
    return os.fsdecode(Path("/proc/self", name).read_bytes())


@cache
def _libc() -> Any:
    return ctypes.CDLL(None) if sys.platform == "linux" else None
