import mmap
import sys
from pathlib import Path

import numpy as np
import pytest

from teachbox.util.pages import unmap_pages

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux unmaps")


def resident_kb(name):
    after = Path("/proc/self/smaps").read_text().partition(f"/{name}\n")[2]
    return int(after.partition("Rss:")[2].split()[0])


def test_a_mapped_file_leaves_the_process_and_still_reads_the_same():
    Path("mapped").write_bytes(b"\1" * 2**20)
    with Path("mapped").open("rb") as file:
        array = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    assert (array.sum(), resident_kb("mapped")) == (2**20, 1024)
    unmap_pages(array[5:].reshape(1, -1))
    assert (resident_kb("mapped"), array.sum()) == (0, 2**20)


def test_any_other_array_is_left_alone():
    for array in np.ones(2**20, np.uint8), np.frombuffer(bytearray(b"\1" * 2**20), np.uint8):
        unmap_pages(array[1:])
        assert array.all()
