import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import numba
from teachbox.util.jit import compiled

configured = numba.config.CACHE_DIR
assert compiled(lambda x: 2 * x)(21) == 42
assert numba.config.CACHE_DIR == configured
"""


def cached_after_a_run():
    """The cache folder of each kernel that a process leaves behind."""
    Path("package").mkdir()
    Path("package/kernel.py").write_text(SCRIPT)
    subprocess.run([sys.executable, "package/kernel.py"], check=True)
    return [file.parent.parent.as_posix() for file in Path().rglob("*.nbc")]


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME is for Linux")
def test_kernels_are_cached_in_the_users_folder_and_not_beside_the_source(monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    assert cached_after_a_run() == ["home/cache/teachbox/kernels"]


def test_numbas_own_setting_comes_first(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "chosen")
    assert cached_after_a_run() == ["chosen"]


def test_with_nowhere_to_cache_a_kernel_still_runs_and_leaves_nothing(monkeypatch):
    Path("a-file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", "a-file/kernels")
    assert cached_after_a_run() == []
