"""Many classes, and getting from a wrong answer to its cause."""

import re
import threading

import pytest
from playwright.sync_api import expect

from teachbox import evaluation
from teachbox.core.prediction import Prediction
from tests.drawn import view, views
from tests.web.browser import button, click, names, notice, open_tab, press, visit
from tests.web.rig import configured, running
from tools.kit.waiting import eventually

DOORS = ["garage door closed", "garage door open"]
SIZES = [(360, 640), (640, 360), (1280, 720)]


def test_a_hundred_classes_are_sorted_and_found_and_hide_nothing_on_any_screen(browser):
    parts = [f"part {number}" for number in range(98)]
    with running(others=[f"watcher-{number}" for number in range(4)]) as device:
        for label in *reversed(parts), *DOORS:
            device.box.store.add_class(label)
        with visit(browser, device) as page:
            expect(names(page)).to_have_text(DOORS + parts)
            for width, height in SIZES:
                page.set_viewport_size({"width": width, "height": height})
                press(page, "part 97")
                expect(page.locator("#recording")).to_have_text("Teaching part 97")
                for selector in "#preview", "#answer", "#undo", "#watchers", ".teaching .hold":
                    expect(page.locator(selector)).to_be_in_viewport(ratio=0.95)
                page.keyboard.press("Escape")
                page.mouse.up()
                expect(page.locator("#recording")).to_be_empty()
                for door in names(page).nth(0), names(page).nth(1):
                    assert door.evaluate("name => name.scrollWidth <= name.clientWidth")
                assert page.evaluate("document.documentElement.scrollWidth") == width

            page.get_by_label("Find or add a class").fill("DOOR gar")
            page.keyboard.press("Enter")
            expect(names(page)).to_have_text(DOORS)
            expect(button(page, "Add class")).to_be_focused()


def test_corrections_offer_the_likeliest_classes(browser, taught):
    for number in range(10):
        taught.box.store.add_class(f"a{number}")
    with visit(browser, taught) as page:
        open_tab(page, "Recent")
        expect(page.locator("#moments .chip").first).to_have_text("mug")
        click(page, "Why?")
        choices = page.get_by_role("group", name="Teach this as").get_by_role("button")
        expect(choices).to_have_text(["mug", "apple", "a0", "a1", "a2", "a3"])
        page.get_by_label("Another class").fill("9")
        expect(choices).to_have_text(["a9"])


def test_recent_offers_any_of_a_few_classes_but_only_the_likely_of_many(browser, taught):
    taught.box.store.add_class("bolt")
    with visit(browser, taught) as page:
        open_tab(page, "Recent")
        choices = page.locator("#moments .moment").first.locator(".chip")
        expect(choices).to_have_text(["mug", "apple", "bolt"])
        for number in range(4):
            taught.box.store.add_class(f"a{number}")
        expect(choices.filter(has_text=re.compile(r"bolt|a\d"))).to_have_count(0)
        expect(choices.first).to_have_text("mug")


def test_a_class_shows_all_of_its_status_on_a_narrow_phone(browser, taught):
    taught.box.set_kind("mug", "inspected")
    with visit(browser, taught, viewport={"width": 360, "height": 640}) as page:
        status = page.get_by_text("4 examples · needs 4 more good parts")
        assert status.evaluate("it => it.scrollWidth <= it.clientWidth")


def test_the_gallery_keeps_its_place_after_an_edit(browser, device):
    for number in range(9):
        device.box.teach("mug", [view("mug", number), view("mug", number + 1)])
    with visit(browser, device) as page:
        open_tab(page, "Gallery")
        click(page, "Older takes")
        takes = page.locator(".take")
        expect(takes).to_have_count(9)
        expect(button(page, "Example 2 of mug")).to_have_count(9)
        click(page, button(page, "Example 2 of mug").last)
        place = takes.last.bounding_box()
        click(page, "Forget it")
        expect(takes.last).to_contain_text("1 example")
        assert (takes.count(), takes.last.bounding_box()) == (9, pytest.approx(place, abs=1))


def test_advice_shows_its_progress_and_its_suspects_can_be_moved_or_forgotten(
    browser, taught, monkeypatch
):
    wrong = taught.box.teach("apple", [view("mug", 5), view("mug", 6), *views("apple")])
    whole = taught.box.teach("apple", views("mug"))
    doubted = [*taught.box.store.examples(wrong.id)[:2], *taught.box.store.examples(whole.id)]
    go_on = threading.Event()

    def evaluate(box, *, brief, on_progress):
        on_progress(2, 5)
        go_on.wait(60)
        report = evaluation.Report.begin(box)
        for example in doubted:
            if box.store.example(example.id) == example:
                report.record("apple", Prediction("mug", "mug", 1.0, {}), example.id, example.take)
        return report

    monkeypatch.setattr(evaluation, "evaluate", evaluate)
    with visit(browser, taught) as page:
        open_tab(page, "Advice")
        expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "40")
        go_on.set()
        suspects = page.get_by_role("list", name="Suspect examples").get_by_role("listitem")
        expect(suspects).to_have_count(3)
        expect(suspects).to_contain_text(
            [*["In “apple”, but looks like “mug”"] * 2, "A take of 4 examples is in “apple”"]
        )
        expect(suspects.first.locator("img")).not_to_have_js_property("naturalWidth", 0)
        click(page, button(suspects.first, "Move to mug"))
        expect(suspects.first).to_contain_text("Moved")
        click(page, button(suspects.nth(1), "Forget"))
        expect(suspects.nth(1)).to_contain_text("Forgotten")
        click(page, button(suspects.last, "Move to mug"))
        expect(notice(page)).to_have_text("Moved 4 examples to “mug”.")
    assert taught.box.classes() == {"mug": 9, "apple": 8}


def test_the_area_is_outlined_and_why_shows_patches_and_corrects_a_neighbour(browser, taught):
    still = view("mug")
    taught.camera.look = lambda _: still
    with visit(browser, taught) as page:
        expect(page.locator("#area")).to_be_visible()

        def outline_is_the_answers():
            picture, box = (page.locator(each).bounding_box() for each in ("#preview", "#area"))
            left = (box["x"] - picture["x"]) / picture["width"]
            area = taught.ask("GET", "")["reading"]["area"]
            return (left, box["height"] / picture["height"]) == pytest.approx(area[::3], abs=0.01)

        eventually(outline_is_the_answers)
        click(page, "Why?")
        shades = page.get_by_role("img", name="Where it looked").evaluate(
            """map => [...map.getContext("2d").getImageData(0, 0, map.width, map.height).data]
                .filter((_, i) => i % 4 === 3)"""
        )
        assert min(shades) == 0 < max(shades)

        click(page, button(page, "Nearest: apple"))
        click(page, page.get_by_role("group", name="Move it to").get_by_role("button", name="mug"))
        expect(notice(page)).to_have_text("Moved 1 example to “mug”.")
        expect(button(page, "Nearest: apple")).to_have_count(0)


def test_recent_is_a_timeline_with_filters_and_counts_when_history_is_on(browser):
    with configured("[history]") as device:
        for thing in "mug", "apple":
            device.box.teach(thing, views(thing))
        device.watcher.refresh()
        for thing in ["apple"] * 2 + ["mug"] * 24:
            device.push(thing)
        with visit(browser, device) as page:
            open_tab(page, "Recent")
            titles, counts = page.locator("#moments h2"), page.locator("#class-counts li")
            expect(titles).to_have_text(["mug"] * 24)
            expect(counts).to_have_text(["mug24", "apple2"])
            click(page, "Older")
            expect(titles).to_have_count(26)

            page.get_by_label("Class", exact=True).select_option("apple")
            expect(titles).to_have_text(["apple"] * 2)
            device.push("apple")
            expect(page.locator("#recent-note")).to_have_text("3 judged")
            expect(titles).to_have_count(2)
            click(page, "1 new")
            expect(titles).to_have_count(3)

            click(page, button(page, "Other…").last)
            click(page, "mug")
            expect(page.locator("#moments li").last).to_contain_text("Taught as mug")
            assert device.box.classes() == {"mug": 5, "apple": 4}
            page.get_by_label("Kind of entry").select_option("Faulty")
            expect(titles).to_have_count(0)
