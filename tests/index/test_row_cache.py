"""Patches are read from the catalogue, for the few examples that a query is compared with."""

import teachbox
from teachbox.rules.learned import row_cache
from teachbox.scan.layout import ScanResult
from teachbox.store import Store
from tests.inspection.parts import good, part


def taught():
    box = teachbox.open("store")
    box.teach("washer", good(count=2))
    box.teach("plate", good("plate", 2), rotate=True)
    return box


def test_answers_do_not_depend_on_what_is_kept(monkeypatch):
    queries = [part(9, kind, turned=turn) for kind in ("washer", "plate") for turn in (0, 70)] * 2
    with taught() as box:
        cached = list(map(box.classify, queries))
    monkeypatch.setattr(row_cache, "_KEPT_BYTES", 0)
    with teachbox.open("store") as box:
        assert list(map(box.classify, queries)) == cached


def test_a_turned_copy_is_compared_by_its_own_patches():
    with taught() as box:
        classifier = box.index._classifier()
        [block] = classifier.blocks
        cache = row_cache.RowCache(box.store.vectors)
        found = ScanResult(None, None, classifier.blocks, 2)
        rows = (block.numbers == block.numbers[block.views[:, 1] > 1][-1]).nonzero()[0]
        assert len(rows) == 16
        stored = box.store.vectors([block.numbers[rows[0]]])
        assert (
            cache.gather(found, rows[[9, 2, 9]], lambda vectors: vectors) == stored[[9, 2, 9]]
        ).all()


def test_a_purge_in_the_middle_of_an_answer_is_answered_without_what_went(monkeypatch):
    vectors, purge = Store.vectors, []

    def overtaken(store, numbers):
        while purge:
            box.forget(purge.pop())
            box.purge()
        return vectors(store, numbers)

    monkeypatch.setattr(Store, "vectors", overtaken)
    monkeypatch.setattr(row_cache, "_KEPT_BYTES", 0)
    with taught() as box:
        assert box.classify(part(9)).best == "washer"
        purge.append("washer")
        assert box.classify(part(9)).scores == {"plate": 1}
