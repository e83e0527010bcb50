"""Edits through Python and HTTP together, as a person sees them."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import pytest

import teachbox
from teachbox.core.region import Region
from teachbox.index.building import IndexBuilder
from teachbox.store import Store, database
from teachbox.sync.backup import export_chunks, import_bundle
from tests.drawn import view
from tests.web.rig import missing_source, running
from tools.kit.stores import all_bytes, contents, teach
from tools.kit.waiting import eventually

LABELS = ["mug", "mug ", "café", "cafe\u0301", 'a "pen"', "table"]
CORNER = [0, 0, 0.5, 0.5]


def seen(device):
    device.watcher.refresh()
    state = device.ask("GET", "")
    return state["classes"], state["region"], contents(device.box.store)


def random_edits(device, chance, backups):
    """Each kind of edit, as a call in Python and as a request."""
    box, store, pick = device.box, device.box.store, chance.choice
    label, to = pick([*device.watcher.classes, "mug"]), pick(LABELS)
    example, (_, take, *_) = pick([*contents(store).items()] or [("none", ("", "none"))])
    region, background = [0, 0, pick([0.3, 0.6, 1]), 1], pick([True, True, False])
    backup = pick(backups)

    def http(*request):
        return lambda: device.request(*request)

    def import_backup():
        with backup.open("rb") as file:
            import_bundle(store, file, "backup")

    return [
        lambda: teach(store, to, region=box.region),
        lambda: box.teach(to, view("mug", chance.randrange(9))),
        lambda: box.rename(label, to),
        lambda: box.forget(label),
        lambda: box.forget_take(take),
        lambda: box.forget_example(example),
        lambda: box.set_kind(label, "background" if background else "ordinary"),
        lambda: setattr(box, "region", region),
        import_backup,
        http("POST", "classes", {"label": to}),
        http("POST", "classes/rename", {"label": label, "to": to}),
        http("POST", "classes/forget", {"label": label}),
        http("POST", "classes/background", {"label": label, "background": background}),
        http("PATCH", f"takes/{take}", {"label": to}),
        http("PATCH", f"examples/{example}", {"label": to}),
        http("DELETE", f"takes/{take}"),
        http("DELETE", f"examples/{example}"),
        http("PUT", "region", {"region": region}),
        http("POST", "restore", backup.read_bytes()),
    ]


def backed_up(store, path):
    path.write_bytes(b"".join(export_chunks(store)))
    return path


def actions(store):
    with store.database.reading() as db:
        return db.execute("SELECT count(*) FROM journal WHERE NOT undone").fetchone()[0]


@pytest.mark.parametrize("seed", range(6))
def test_undoing_n_edits_and_redoing_them_restores_all_that_shows(tmp_path, seed):
    chance = random.Random(seed)
    with running(missing_source()) as device:
        store = device.box.store
        with Store(tmp_path / "foreign", store.model) as foreign:
            for label in "table", "theirs":
                teach(foreign, label, region=Region(*CORNER))
            foreign.set_kind("table", "background")
            backups = [backed_up(foreign, tmp_path / "foreign.teachbox")]

        def step(name, expected):
            preview = device.ask("GET", name)
            if chance.random() < 0.5:
                assert device.ask("POST", name) == preview
            else:
                assert getattr(device.box, name)()._asdict() == preview
            assert seen(device) == expected, preview

        history = [seen(device)]
        for number in range(60):
            try:
                reply = chance.choice(random_edits(device, chance, backups))()
                assert getattr(reply, "status", 200) in (200, 400)
            except teachbox.InputError:
                pass
            if actions(store) == len(history):
                history.append(seen(device))
            assert seen(device) == history[-1], "an edit bypassed the journal"
            if number % 10 == 9:
                backups.append(backed_up(store, tmp_path / f"{number}.teachbox"))
                undone = len(history) - 1 if number == 59 else chance.randrange(len(history))
                for back in range(undone):
                    step("undo", history[-2 - back])
                for back in reversed(range(undone)):
                    step("redo", history[-1 - back])
        assert len(history) > 20


def test_undo_during_a_timed_take_drops_that_take(taught):
    hold = taught.watcher.hold("key", 20)
    dropped = {"summary": 'teach "key"', "examples": 0}
    assert taught.ask("GET", "")["undo"] == dropped["summary"]
    assert taught.ask("GET", "undo") == taught.ask("POST", "undo") == dropped
    assert hold.saved.result(30) is None
    assert taught.box.classes() == {"mug": 4, "apple": 4}


def test_teaching_an_older_moment_leaves_the_region(taught):
    moment = taught.ask("POST", "moments")["id"]
    taught.ask("PUT", "region", {"region": CORNER})
    take = taught.ask("POST", f"moments/{moment}/teach", {"label": "mug"})["take"]
    assert take["region"] == [0, 0, 1, 1]
    assert taught.ask("GET", "")["region"] == CORNER
    assert "another region: 9 examples" in taught.ask("GET", "advice")["advice"][0]


def test_undo_goes_back_to_the_region_that_the_config_gave():
    with teachbox.open("store", region=CORNER) as box:
        box.region = 0.5, 0.5, 0.5, 0.5
        box.undo()
        assert list(astuple(box.region)) == CORNER


def test_a_purge_says_what_it_erases_and_takes_the_moments_along(taught):
    moments = [taught.ask("POST", "moments")["id"]]
    moments += [each["id"] for each in eventually(lambda: taught.ask("GET", "moments"))]
    taught.show("apple")
    taught.ask("POST", "classes/forget", {"label": "mug"})
    assert taught.ask("GET", "purge") == {
        "examples": 4,
        "classes": [{"label": "mug", "examples": 4}],
    }
    assert taught.ask("POST", "purge") == {"examples": 4}
    assert {taught.request("GET", f"moments/{id}/picture").status for id in moments} == {404}


def test_a_purge_does_not_wait_for_advice(monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 2)
    fitting, purged, fit = threading.Event(), threading.Event(), IndexBuilder.fit_arrays

    def slow_fit(*arguments):
        if not fitting.is_set():
            fitting.set()
            purged.wait(60)
        return fit(*arguments)

    with running(missing_source()) as device:
        for label in "mug", "private":
            for _ in range(2):
                teach(device.box.store, label, 1)
        monkeypatch.setattr(IndexBuilder, "fit_arrays", slow_fit)
        with ThreadPoolExecutor() as pool:
            advice = pool.submit(device.ask, "GET", "advice")
            assert fitting.wait(60)
            device.box.forget("private")
            try:
                assert device.ask("POST", "purge") == {"examples": 2}
            finally:
                purged.set()
            assert advice.result()["summary"]
        assert b"private" not in all_bytes(device.box.store.folder)
