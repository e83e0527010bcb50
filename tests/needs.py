"""Parts that a plain clone may lack. Their tests are skipped there, but never in CI."""

import os
import shutil

import pytest


def lacking(reason):
    if os.environ.get("TEACHBOX_TEST_EVERYTHING"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    return path or lacking(f"{name} is not installed")
