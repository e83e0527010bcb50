"""How much memory this process may use, which in a container or service is less than there is."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_OWN_GROUPS = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")


def memory_limit() -> int:
    import psutil

    limits = [int(psutil.virtual_memory().total)]
    for file in _limit_files():
        with suppress(OSError, ValueError):  # "max" is no limit
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files() -> Iterator[Path]:
    """Of its cgroup and all above it. A container may see only its own, as the root."""
    try:
        lines = _OWN_GROUPS.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for line in lines:
        controllers, _, path = line.partition(":")[2].partition(":")
        group = PurePosixPath(path.lstrip("/"))
        for folder in group, *group.parents:
            if not controllers:  # version 2
                yield _MOUNT / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield _MOUNT / "memory" / folder / "memory.limit_in_bytes"
