import errno
import io
import json
import os
import shutil
import struct
import zlib

import msgspec
import numpy as np
import pytest

from teachbox.index import segment_file
from teachbox.index.building import IndexBuilder
from teachbox.index.segment_file import DamagedError
from teachbox.rules.learned.discriminant import Discriminant
from tests.index.stores import cluster, teach
from tools.kit.waiting import eventually

QUERY = cluster(1, 1, seed=9, noise=3)[0]


@pytest.fixture
def answer(store, open_index):
    for number in range(3):
        teach(store, f"class {number}", cluster(number, 150))
    index = open_index()
    answer = index.classify(QUERY)
    index.close()
    return answer


def only_file(store):
    [path] = store.segment_folder.iterdir()
    return path


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]


DAMAGE = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "short by a byte": lambda content: content[:-1],
    "longer": lambda content: content + b"\0",
    "zeroed": lambda content: bytes(4096) + content[4096:],
    "a bit in the rows": lambda content: flipped(content, 100),
    "a bit in the contents": lambda content: flipped(content, len(content) - 60),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_rebuilt(store, open_index, answer, damage):
    path = only_file(store)
    sound = path.read_bytes()
    path.write_bytes(DAMAGE[damage](sound))
    assert open_index().classify(QUERY) == answer
    assert only_file(store).read_bytes() == sound


def test_verify_names_its_repair(store, open_index, answer):
    path = only_file(store)
    path.write_bytes(flipped(path.read_bytes(), 100))
    index = open_index()
    [repair] = index.verify()
    assert path.name in repair
    assert index.verify() == []


def test_a_deleted_folder_is_rebuilt(store, open_index, answer):
    shutil.rmtree(store.segment_folder)
    assert open_index().classify(QUERY) == answer
    assert only_file(store)


def test_a_file_cut_while_mapped_is_rebuilt(store, open_index, answer):
    index = open_index()
    index.classify(QUERY)
    os.truncate(only_file(store), 10)
    assert index.classify(QUERY) == answer


@pytest.mark.parametrize("changes", [1, 3, 5])
def test_another_stores_file_is_not_used(store, open_store, open_index, answer, changes):
    other = open_store("other")
    for number in range(changes):
        teach(other, f"other {number}", cluster(number, 5))
    open_index(other).refit()
    only_file(store).unlink()
    shutil.copy(only_file(other), store.segment_folder)
    assert open_index().classify(QUERY) == answer
    assert b"other" not in only_file(store).read_bytes()


def test_another_version_of_the_rule_refits(store, open_index, answer, monkeypatch):
    before = only_file(store)
    monkeypatch.setattr(Discriminant, "version", Discriminant.version + 1)
    assert open_index().classify(QUERY) == answer
    assert only_file(store) != before


def test_classifying_writes_nothing_for_any_segments(store, open_index, answer):
    def stamps():
        return only_file(store).stat().st_mtime_ns, store.segment_folder.stat().st_mtime_ns

    before = stamps()
    borrowed = open_index(segments=13).classify(QUERY)
    assert stamps() == before
    only_file(store).unlink()
    assert open_index(segments=13).classify(QUERY) == borrowed


@pytest.mark.parametrize("trouble", [errno.EROFS, errno.ENOSPC])
def test_a_disk_that_takes_no_file_still_answers(store, open_index, answer, monkeypatch, trouble):
    only_file(store).unlink()
    append = segment_file.Writer.append

    def failing(writer, name, piece):
        if not isinstance(writer._file, io.BytesIO):
            raise OSError(trouble, os.strerror(trouble))
        append(writer, name, piece)

    monkeypatch.setattr(segment_file.Writer, "append", failing)
    assert open_index().classify(QUERY) == answer
    assert not list(store.segment_folder.iterdir())


def test_old_files_go_while_their_readers_read_on(store, open_index, answer):
    reader = open_index()
    reader.classify(QUERY)
    open_index(rule="vote").refit()
    abandoned = store.segment_folder / "learned-000000000099-00.partial"
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    teach(store, "class 3", cluster(3, 1))
    open_index().refit()
    names = sorted(path.name.rpartition("-")[0] for path in store.segment_folder.iterdir())
    assert names == ["learned-000000000004", "vote-000000000003"]
    assert reader.classify(cluster(3, 1)[0]).best == "class 3"


def holds(store, text):
    return any(text in path.read_bytes() for path in store.segment_folder.glob("*.segment"))


def test_a_purge_is_followed_by_a_clean_file(store, open_index, answer, monkeypatch):
    monkeypatch.setattr("teachbox.index.index._PAUSE_SECONDS", 0)
    index = open_index()
    index.classify(QUERY)
    assert holds(store, b"class 1")
    store.forget("label", "class 1")
    store.purge()
    assert "class 1" not in index.classify(QUERY).scores
    eventually(lambda: holds(store, b"class 2"))
    assert not holds(store, b"class 1")


def test_a_fit_that_a_purge_overtakes_is_not_kept(store, open_index, answer, monkeypatch):
    only_file(store).unlink()
    write = IndexBuilder.write
    monkeypatch.setattr("teachbox.store.purge._empty_log", lambda db: None)  # it would wait

    def overtaken(*arguments):
        write(*arguments)
        if "class 1" in store.classes():
            store.forget("label", "class 1")
            store.purge()

    monkeypatch.setattr(IndexBuilder, "write", overtaken)
    open_index().refit()
    assert holds(store, b"class 2")
    assert not holds(store, b"class 1")


def mutated(value, random):
    """With one part of it replaced or dropped."""
    if isinstance(value, dict | list) and value and random.random() < 0.95:
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key, value = keys[random.integers(len(keys))], value.copy()
        if random.random() < 0.1:
            del value[key]
        else:
            value[key] = mutated(value[key], random)
        return value
    others = [None, -1, 0, 1, 7, 2**47, 2**70, "", "vote", "|O", "<f8", "|i1", "|S3", "<i4", [], {}]
    return others[random.integers(len(others))]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_fuzzed_contents_are_refused_or_harmless(store, open_index, answer):
    """Each has a valid checksum. TEACHBOX_FUZZ_ROUNDS makes a long run of it."""
    content = only_file(store).read_bytes()
    [length] = struct.unpack("<I", content[-16:-12])
    arrays, contents = content[: -16 - length], json.loads(content[-16 - length : -16])
    builder, random, refused = open_index(segments=3).builder, np.random.default_rng(0), 0
    rounds = int(os.environ.get("TEACHBOX_FUZZ_ROUNDS", 300))
    for _ in range(rounds):
        text = json.dumps(mutated(contents, random)).encode()
        body = arrays + text + struct.pack("<I", len(text)) + content[-12:-4]
        file = io.BytesIO(body + struct.pack("<I", zlib.crc32(body)))
        try:
            classifier = builder.load(*segment_file.read(file), store.vectors)
        except DamagedError:
            refused += 1
        else:
            assert classifier.classify(QUERY).best in classifier.labels
    assert rounds / 2 < refused < rounds


def test_the_header_keeps_its_stored_keys():
    keys = [field.encode_name for field in msgspec.structs.fields(segment_file.Header)]
    assert keys == ["recipe", "method", "change", "labels", "segments", "band"]
