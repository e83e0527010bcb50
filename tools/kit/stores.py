"""Small stores of made-up examples."""

import os
import signal
import time
import warnings
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from teachbox.core.model_identity import ModelIdentity
from teachbox.store import Burst, NewExample
from teachbox.store.changeset_reader import pack_all
from teachbox.store.merge import finish_merge, merge

MODEL = ModelIdentity("made-up", "0123456789abcdef", "picture", (12, 4))

_random = np.random.default_rng(0)


def teach(store, label, count=2, *, media=None, views=1, source=None, **options):
    shape = (count, views, store.model.dimension)
    examples = [NewExample(vectors, media) for vectors in _random.random(shape, np.float32)]
    return store.add(label, [Burst(examples, source)], **options)


def contents(store):
    """All that answers depend on, by id."""
    with store.database.reading() as db:
        rows = db.execute(
            "SELECT id, label, take, burst, hex(codes) FROM active JOIN vectors USING (number)"
        )
        return {example: rest for example, *rest in rows}


def changeset_of(store):
    with closing(pack_all(store, media=True)) as changesets:
        changeset, _ = next(changesets)
    return changeset


def send(sender, receiver):
    changed = merge(receiver, changeset_of(sender))
    finish_merge(receiver)
    return changed


def all_bytes(folder):
    found = b""
    for path in filter(Path.is_file, folder.rglob("*")):
        with suppress(FileNotFoundError):  # another process may be at work
            found += path.read_bytes()
    return found


def killed_after(seconds, work):
    """Run `work(report)` in a forked process, kill it, and give the lines that it reported."""
    reading, writing = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about threads
        child = os.fork()
    if not child:
        try:
            work(lambda line: os.write(writing, f"{line}\n".encode()))
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as lines:
        first = lines.readline()  # so that the moment is random even on a loaded machine
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "it failed before it was killed"
        return [first.strip(), *lines.read().split()]
