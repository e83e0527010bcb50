from pathlib import Path
from types import SimpleNamespace

import pytest

from teachbox.media.memory import machine_share
from teachbox.util import memory_limit

GIGABYTE = 10**9


@pytest.mark.parametrize(
    ("groups", "files", "gigabytes"),
    [
        (None, {}, 16),
        ("0::/", {"memory.max": "max"}, 16),
        ("0::/", {"memory.max": GIGABYTE}, 1),
        ("0::/a/b", {"a/memory.max": 2 * GIGABYTE, "a/b/memory.max": 3 * GIGABYTE}, 2),
        ("4:memory:/docker/1\n0::/", {"memory/memory.limit_in_bytes": GIGABYTE}, 1),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, 16),
    ],
)
def test_decoding_takes_half_of_the_tightest_limit(monkeypatch, groups, files, gigabytes):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=16 * GIGABYTE))
    monkeypatch.setattr(memory_limit, "_OWN_GROUPS", Path("groups"))
    monkeypatch.setattr(memory_limit, "_MOUNT", Path("mount"))
    if groups:
        Path("groups").write_text(f"{groups}\n")
    for name, limit in files.items():
        Path("mount", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mount", name).write_text(f"{limit}\n")
    assert machine_share.__wrapped__() == gigabytes * GIGABYTE // 2
