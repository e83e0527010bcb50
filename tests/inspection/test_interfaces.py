import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import teachbox
from teachbox.live import events
from teachbox.live.watcher import Watcher
from teachbox.media.images import encode_jpeg
from teachbox.sources.base import Frame
from tests.inspection.parts import good, part, save, teach_belt
from tests.web import browser, rig
from tools.kit import command
from tools.kit.waiting import eventually


def test_the_command_line():
    said = command.teachbox("teach", "washer", save("few", good(count=3)), "--inspect").stdout
    assert "teach 5 more good parts" in said
    save("new", [part(50), part(50, cracked=True)])
    assert "can't judge this washer yet" in command.teachbox("classify", "new/0.png").stdout
    assert "more" not in command.teachbox("teach", "washer", save("all", good())).stdout

    fine, cracked = command.json_lines(command.teachbox("classify", "new", "--json").stdout)
    assert (fine["label"], cracked["label"], cracked["best"]) == ("washer", None, "washer")
    assert fine["flaw"] < 1 <= cracked["flaw"]
    assert "faulty washer" in command.teachbox("classify", "new", "--plot", "plots").stdout
    assert sorted(path.name for path in Path("plots").iterdir()) == ["0-plot.jpg", "1-plot.jpg"]
    assert "overwrite" in command.refusal("classify", "new/1.png", "--plot", "new/1.png")
    assert "one picture" in command.refusal("classify", "new", "--plot", "both.png")


def test_a_change_of_kind_is_said_and_needs_no_files():
    teach_belt("store", inspect=False)
    store = "--store", "store"
    assert "washer: inspected" in command.teachbox("teach", "washer", "--inspect", *store).stdout
    assert "not both" in command.refusal("teach", "washer", "--inspect", "--background", *store)
    assert "no class" in command.refusal("teach", "wahser", "--inspect", *store)
    assert "no longer inspected" in command.teachbox("rename", "washer", "plate", *store).stdout


def test_a_slip_in_the_config_is_named(caplog):
    teach_belt(inspect=False)
    Path("c.toml").write_text('[[watcher]]\nstore = "store"\ninspect = ["Washer"]')
    result = command.teachbox("run", "--source", save("new", [part(50)]), "--config", "c.toml")
    assert '"Washer" is to be inspected, but has no examples' in result.stderr + caplog.text


def test_the_config_key_counts_for_every_command():
    teach_belt(inspect=False)
    Path("c.toml").write_text('[[watcher]]\nstore = "store"\ninspect = ["washer"]')
    save("new", [part(50, cracked=True)])
    for words in ("classify", "new"), ("run", "--source", "new"):
        [answer] = command.json_lines(
            command.teachbox(*words, "--json", "--config", "c.toml").stdout
        )
        assert answer["label"] is None
        assert answer["flaw"] >= 1


def test_classes_shows_the_kinds_that_the_config_gives_even_after_a_rename():
    teach_belt(inspect=False)
    Path("c.toml").write_text(
        '[[watcher]]\nstore = "store"\ninspect = ["washer"]\nbackground = ["plate"]'
    )
    command.teachbox("rename", "washer", "ring", "--store", "store")
    listed = command.teachbox("classes", "--config", "c.toml").stdout
    assert "ring  (inspected)" in listed
    assert "plate  (background)" in listed
    merged = command.teachbox("rename", "ring", "empty", "--config", "c.toml").stdout
    assert "no longer inspected" in merged


def test_migrating_keeps_the_inspection_or_is_refused():
    teach_belt()
    manifest = Path(teachbox.extractors.loading.named_models()["mobilenet"])
    Path("mobilenet.tflite").symlink_to(manifest.with_suffix(".tflite"))
    Path("plain.toml").write_text(
        '[weights]\nfile = "mobilenet.tflite"\n[input]\nmedium = "picture"\nsize = [224, 224]'
    )
    assert "can't inspect" in command.refusal("migrate", "--store=store", "--model=plain.toml")
    command.teachbox("migrate", "--store=store", "--model=mobilenet", "--to=new")
    with teachbox.open("new") as box:
        assert box.classify(part(50, cracked=True)).faulty


def watched(pictures, **options):
    teach_belt()
    received = []
    with teachbox.open("store") as box:
        watcher = Watcher("belt", box, **options)
        watcher.subscribe(received.append)
        for number, picture in enumerate(pictures):
            watcher.process(Frame(picture, number / 15), live=False)
        watcher.close()
    return received


def sightings(received):
    return [(e.event_type, e.about) for e in received if isinstance(e, events.Sighting)]


def test_a_faulty_part_gives_one_event_and_never_the_good_label():
    scenes = part(50), part(50, cracked=True), part(50, None), part(51, "plate", cracked=True)
    received = watched(picture for picture in scenes for _ in range(12))
    assert sightings(received) == [
        ("recognised", "washer"),
        ("faulty", "washer"),
        ("faulty", "plate"),
    ]
    readings = [each for each in received if isinstance(each, events.Reading)]
    assert not [each for each in readings if each.prediction.faulty and each.label]
    assert readings[35].faulty is None


def test_a_pushed_faulty_part_gives_its_verdict_and_a_faulty_event():
    received = watched([part(50), part(51, cracked=True), part(52, cracked=True)], pushed=True)
    assert sightings(received) == [
        ("verdict", "washer"),
        *[("verdict", None), ("faulty", "washer")] * 2,
    ]


def test_history_counts_a_faulty_verdict_under_its_class():
    teach_belt()
    with rig.configured("[history]") as device:
        device.ask("POST", "frame", encode_jpeg(part(50, cracked=True), 95))
        eventually(lambda: len(device.ask("GET", "history")["entries"]) == 2)
        counts = [(row["event_type"], row["label"]) for row in device.ask("GET", "history/counts")]
        assert counts == [("faulty", "washer"), ("verdict", "washer")]
        assert [entry["label"] for entry in device.ask("GET", "history")["entries"]] == [None] * 2


@pytest.fixture
def device():
    teach_belt(inspect=False)
    with rig.running() as device:
        yield device


def test_http_marks_a_class_and_draws_its_flaws(device):
    cracked = encode_jpeg(part(50, cracked=True), 95)
    assert device.ask("POST", "classify", cracked)["flaw"] is None
    marked = device.ask("POST", "classes/inspected", {"label": "washer", "inspected": True})
    assert marked == {"inspected": True, "parts_needed": 0}
    assert device.ask("POST", "classify", cracked)["flaw"] >= 1
    reply = device.request("POST", "classify?plot=true", cracked)
    assert json.loads(reply.headers["Answer"])["label"] is None
    red, green, _ = np.asarray(Image.open(io.BytesIO(reply.body)), int)[120, 192]
    assert red > green + 60


def test_the_page_has_the_tick_and_shows_the_flaw(device):
    device.camera.look = lambda _: part(50, cracked=True)
    with browser.chromium() as chromium, browser.visit(chromium, device) as page:
        browser.click(page, "Edit washer")
        browser.click(page, page.get_by_label("Inspect for flaws"))
        expect(page.get_by_label("Inspect for flaws")).to_be_checked()
        expect(browser.answer(page)).to_have_text("Faulty")
        expect(browser.answer(page)).to_have_css("color", "rgb(189, 36, 48)")
        expect(page.get_by_text("12 examples · inspected")).to_be_visible()

        browser.click(page, "Close")
        expect(page.locator("#area.faulty")).to_be_visible()
        has_red = """map => map.getContext("2d").getImageData(0, 0, map.width, map.height).data
            .some((green, i) => i % 4 === 1 && green && green < 64)"""
        flaws = page.get_by_role("img", name="Flaw map")
        expect(flaws).to_be_visible()
        assert flaws.evaluate(has_red)
        browser.click(page, "Why?")
        expect(page.get_by_role("dialog", name="A faulty “washer”")).to_be_visible()
        assert page.get_by_role("img", name="Where it looked").evaluate(has_red)


def test_one_tap_in_recent_does_not_teach_a_faulty_part_as_good():
    teach_belt()
    with (
        rig.configured("[history]") as device,
        browser.chromium() as chromium,
        browser.visit(chromium, device) as page,
    ):
        for cracked in False, True:
            device.ask("POST", "frame", encode_jpeg(part(50, cracked=cracked), 95))
        eventually(lambda: len(device.ask("GET", "history")["entries"]) == 3)
        browser.open_tab(page, "Recent")
        cards = page.locator("#moments .moment")
        expect(cards.get_by_role("heading")).to_have_text([*["Faulty washer"] * 2, "washer"])
        expect(browser.button(cards.last, "Teach as washer")).to_be_visible()
        expect(cards.filter(has_text="Faulty").locator(".chip")).to_have_count(0)
        browser.click(page, browser.button(cards.first, "Other…"))
        expect(page.get_by_role("dialog")).to_contain_text("only if it is good")
