import random
import shutil

import pytest

import teachbox
from teachbox.store import Store
from teachbox.sync.backup import check_bundle
from teachbox.sync.opening import open_remote
from teachbox.sync.remote import SyncCounts
from teachbox.sync.settings import SyncSettings
from tests.needs import program
from tests.store.power import cuts, lay_out
from tests.store.scenarios import AXES
from tests.store.test_upgrade import CLASSES
from tools.kit.stores import MODEL, teach


@pytest.fixture
def after_each_cut(tmp_path):
    """Yields how many steps had been confirmed, and the folder as the power came back."""

    def run(scenario):
        (root := tmp_path.resolve() / "root").mkdir()
        count = 0
        for confirmed, files in cuts(program("strace"), scenario, root, random.Random(0)):
            lay_out(files, found := tmp_path / "found")
            yield confirmed, found
            shutil.rmtree(found)
            count += 1
        print(f"{scenario}: {count} distinct cuts")
        assert count > 20

    return run


def verified_classes(folder, model=MODEL):
    with Store(folder, model) as store:
        store.verify()
        return store.classes()


def test_teaching_and_editing(after_each_cut):
    both = {"c": 3, "b": 2}
    steps = [{}, {"a": 3}, {"a": 3, "b": 2}, both, {"b": 2}, both, {"c": 3}, {"c": 3}]
    steps = [(classes, "ordinary", 1) for classes in steps]
    marked, cropped = ({"c": 3}, "background", 1), ({"c": 3}, "background", 0.5)
    steps += [marked, cropped, marked, steps[-1], marked]
    for confirmed, found in after_each_cut("editing"):
        with Store(found / "deep" / "store", MODEL) as store:
            store.verify()
            state = store.classes(), store.kinds("c")["c"], store.region().width
            assert state in steps[confirmed : confirmed + 2]
            assert teach(store, "later")


def test_upgrading(after_each_cut):
    for confirmed, found in after_each_cut("upgrading"):
        if confirmed:
            assert verified_classes(found / "store", None) == CLASSES
            with Store(found / "store") as store:
                assert store.kinds(["nothing"]) == {"nothing": "background"}
                assert store.undo().examples == 1


def test_refitting(after_each_cut):
    steps = [{}, {"a": 300}, {"a": 300, "b": 300}]
    for confirmed, found in after_each_cut("refitting"):
        with teachbox.open(found / "store", model="vectors:8") as box:
            assert box.classes() in steps[confirmed : confirmed + 2]
            for number, label in enumerate(box.classes()):
                assert box.classify(AXES[number]).best == label


def test_importing_and_exporting(after_each_cut):
    for confirmed, found in after_each_cut("importing"):
        classes = verified_classes(found / "store")
        assert set(classes.values()) <= {3}
        assert len(classes) in [range(4), {3}, {3, 0}, {0}][confirmed]
        if confirmed >= 2 or (found / "backup").exists():
            with (found / "backup").open("rb") as file:
                assert sum(len(p.bodies) for p in check_bundle(file, "backup").changesets()) == 9


def test_a_stick_pulled_while_it_is_written_and_compacted(after_each_cut):
    for confirmed, found in after_each_cut("compacting"):
        with Store(found / "reader", MODEL) as store:
            open_remote(str(found / "remote"), SyncSettings()).sync(store, counts := SyncCounts())
            assert not counts.problems
            assert store.classes().get("a", 0) in (confirmed, confirmed + 1)


def test_migrating(after_each_cut):
    for confirmed, found in after_each_cut("migrating"):
        if confirmed or (found / "store").exists():
            assert verified_classes(found / "store", None) == {"a": 1, "b": 1}
