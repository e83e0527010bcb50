"""Nothing is taught that the user did not mean."""

import time
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from teachbox.demo.source import DemoSource
from teachbox.demo.trial import material_for
from teachbox.live.requests import Hold
from teachbox.web.api import teaching
from tests.drawn import save_views
from tests.web.browser import (
    PHONE,
    add_class,
    answer,
    button,
    click,
    middle,
    names,
    notice,
    open_tab,
    pick,
    press,
    record_edits,
    set_hidden,
    visit,
)
from tests.web.relay import Relay
from tests.web.rig import running
from tools.kit.waiting import eventually

AS_TAUGHT = {"mug": 4, "apple": 4}


def current_hold(device):
    return eventually(lambda: device.watcher.current_hold)


def test_a_press_that_a_stalled_network_delivers_late_teaches_nothing(browser, taught, monkeypatch):
    monkeypatch.setattr(teaching, "LATE_SECONDS", 0.2)
    with Relay(taught) as relay, visit(browser, relay, frozen=True) as page:
        relay.stall()
        press(page, "mug")
        page.mouse.up()
        eventually(lambda: b'"needs_release"' in relay.held)
        late = time.monotonic() + teaching.LATE_SECONDS
        taught.show("key")
        eventually(lambda: time.monotonic() > late)
        relay.resume()
        expect(notice(page)).to_have_text("The network was too slow, so nothing was taught.")
    assert taught.box.classes() == AS_TAUGHT


def test_a_take_that_loses_touch_is_dropped_and_none_starts_offline(browser, taught):
    with Relay(taught) as relay, visit(browser, relay, frozen=True) as page:
        edits = record_edits(page)
        press(page, "mug")
        hold = current_hold(taught)
        expect(page.locator("#recording")).to_have_text("Teaching mug")
        relay.stall()
        hold.keep_for(0)  # as when no heartbeat comes
        assert hold.saved.result(60) is None

        eventually(lambda: page.clock.run_for(1000) or answer(page).inner_text() == "Offline")
        expect(page.locator("#recording")).to_be_empty()
        expect(page.get_by_text("Teaching…")).to_be_hidden()
        page.mouse.up()
        page.mouse.move(*middle(button(page, "Hold to teach apple")))
        page.mouse.down()
        expect(notice(page)).to_contain_text("Nothing can be taught now.")
        relay.resume()
        eventually(lambda: page.clock.run_for(100) or answer(page).inner_text() == "mug")
        page.mouse.up()
        assert edits() == ["holds"]
    assert taught.box.classes() == AS_TAUGHT


def test_a_finger_holds_but_a_swipe_scrolls(browser, taught):
    with visit(browser, taught, frozen=True, **PHONE) as page:
        session, (x, y) = (
            page.context.new_cdp_session(page),
            middle(button(page, "Hold to teach mug")),
        )

        def touch(kind, *points):
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": list(points)})

        touch("touchStart", {"x": x, "y": y})
        hold = current_hold(taught)
        for step in range(1, 6):
            touch("touchMove", {"x": x, "y": y - 20 * step})
        touch("touchEnd")
        assert hold.saved.result(60) is None
        expect(page.locator("#recording")).to_be_empty()

        touch("touchStart", {"x": x, "y": y})
        hold = current_hold(taught)
        page.clock.run_for(1000)
        touch("touchMove", {"x": x, "y": y - 100})
        touch("touchEnd")
        assert hold.saved.result(60).label == "mug"


def test_a_double_tap_in_recent_teaches_once_and_moves_no_card(browser, taught):
    taught.show("apple")
    eventually(lambda: taught.watcher.label == "apple")
    with visit(browser, taught, frozen=True, **PHONE) as page:
        open_tab(page, "Recent")
        cards, edits = page.locator("#moments .moment"), record_edits(page)
        place, below = middle(button(page, "Teach as apple").first), cards.nth(1).bounding_box()
        page.touchscreen.tap(*place)
        expect(cards.first).to_contain_text("Taught as apple")
        page.touchscreen.tap(*place)
        assert edits() == ["teach"]
        assert cards.nth(1).bounding_box() == pytest.approx(below, abs=1)
    assert taught.box.classes() == {"mug": 4, "apple": 5}


def test_a_second_tap_does_not_fall_through_a_dialog_nor_any_through_a_notice(browser, taught):
    with visit(browser, taught, frozen=True) as page:
        edits = record_edits(page)
        click(page, "Why?")
        place = middle(button(page, "apple"))
        # Whatever the fonts, a teach button lies under the choice.
        button(page, "Hold to teach mug").evaluate(
            "it => it.style.cssText = 'position: fixed; inset: 0; width: auto; z-index: 9'"
        )
        page.mouse.click(*place)
        expect(notice(page)).to_contain_text("Taught “apple”")
        assert (
            page.evaluate("place => document.elementFromPoint(...place).className", place) == "hold"
        )
        page.mouse.click(*place)
        assert edits() == ["moments", "teach"]

        button(page, "Hold to teach mug").evaluate("it => it.style.cssText = ''")
        click(page, page.locator("#notice"))
        expect(notice(page)).to_have_text("")
        assert edits() == ["moments", "teach"]


def test_a_double_click_undoes_once_and_adds_one_class(browser, taught):
    with visit(browser, taught, frozen=True) as page:
        edits, place = record_edits(page), middle(button(page, "Undo"))
        page.mouse.click(*place)
        expect(notice(page)).to_contain_text("Undid")
        page.mouse.click(*place)
        assert edits() == ["undo"]
        page.clock.run_for(600)
        page.mouse.click(*place)
        expect(names(page)).to_have_count(0)

        add_class(page, "key")
        expect(page.get_by_label("Name of a new class")).to_be_empty()
        click(page, "Add class")
        assert edits() == ["undo", "undo", "classes"]


STOPS = {
    "Escape": lambda page: page.keyboard.press("Escape"),
    "a second tap": lambda page: click(page, "Stop teaching mug"),
    "Countdown off": lambda page: click(page, "Countdown"),
    "the region editor": lambda page: click(page, "Region"),
    "a hidden tab": lambda page: set_hidden(page, True),
}


def count_down(page):
    if page.locator("#countdown").get_attribute("aria-pressed") == "false":
        click(page, "Countdown")
    click(page, "Tap to teach mug")
    expect(page.locator("#count")).to_have_text("3")
    expect(page.locator("#recording")).to_have_text("About to teach mug")


@pytest.mark.parametrize("stop", STOPS)
def test_a_timed_take_can_be_stopped(browser, taught, stop):
    with visit(browser, taught, frozen=True) as page:
        count_down(page)
        page.clock.run_for(3000)
        hold = current_hold(taught)
        STOPS[stop](page)
        assert hold.saved.result(60) is None
        expect(notice(page)).to_contain_text("Nothing was taught.")


def test_a_countdown_ends_in_a_take_unless_it_is_stopped_or_its_class_goes(browser, taught):
    with visit(browser, taught, frozen=True) as page:
        edits = record_edits(page)
        count_down(page)
        page.keyboard.press("Escape")
        count_down(page)
        page.clock.run_for(3000)
        hold = current_hold(taught)
        taught.wait_for_frames()
        for _ in range(3):
            page.clock.run_for(1000)
            taught.wait_for_frames()
        assert hold.saved.result(60).label == "mug"
        expect(notice(page)).to_contain_text("Taught “mug”")

        count_down(page)
        taught.box.rename("mug", "cup")
        expect(notice(page)).to_contain_text("There is no class “mug” any more.")
        page.clock.run_for(3000)
        assert edits() == ["holds"]


def test_a_tapped_sound_take_can_be_stopped_and_else_outlasts_the_sound(browser, monkeypatch):
    source = DemoSource(material_for(sound=True).stream(np.random.default_rng(0)))
    with running(source, model="whisper") as device, visit(browser, device, frozen=True) as page:
        add_class(page, "bell")
        for stop in STOPS["Escape"], lambda page: click(page, "Stop teaching bell"):
            click(page, "Hold to teach bell")
            hold = current_hold(device)
            stop(page)
            assert hold.saved.result(60) is None
            expect(page.locator("#recording")).to_be_empty()
        monkeypatch.setattr(Hold, "sounding", True)
        click(page, "Hold to teach bell")
        hold = current_hold(device)
        expect(page.locator("#recording")).to_have_text("Teaching bell")
        page.clock.run_for(3000)
        expect(button(page, "Stop teaching bell")).to_be_visible()
        monkeypatch.setattr(Hold, "sounding", False)
        eventually(lambda: page.clock.run_for(100) or hold.saved.done())
        assert not hold.cancelled

        level = page.get_by_role("meter", name="Sound level")
        expect(level).not_to_have_attribute("aria-valuenow", "0")
        set_hidden(page, True)
        expect(page.locator("#level")).to_have_attribute("aria-valuenow", "0")


def test_nothing_teaches_while_the_region_is_being_chosen(browser, taught):
    with visit(browser, taught) as page:
        edits = record_edits(page)
        click(page, "Region")
        expect(button(page, "Hold to teach mug")).to_be_hidden()
        page.keyboard.press("1")
        expect(notice(page)).to_contain_text("The region is being chosen.")
        assert edits() == []


def test_a_phone_that_replaces_the_camera_ends_the_take_and_viewers_are_told(browser, taught):
    with visit(browser, taught) as page:
        press(page, "mug")
        hold = current_hold(taught)
        eventually(lambda: hold.recording.begun)
        taught.push("key")
        assert taught.watcher.current_hold is None
        expect(notice(page)).to_contain_text("Taught “mug”")
        flag = page.get_by_text("From a phone's or computer's camera")
        eventually(lambda: taught.push("key") and flag.is_visible())
        expect(flag).to_be_hidden()


def test_a_class_renamed_elsewhere_is_offered_by_its_new_name_only(browser, taught):
    with visit(browser, taught) as page:
        open_tab(page, "Recent")
        expect(button(page, "Teach as mug").first).to_be_visible()
        click(page, "Why?")
        choices = page.get_by_role("group", name="Teach this as").get_by_role("button")
        expect(choices).to_have_text(["mug", "apple"])
        taught.box.rename("mug", "cup")
        expect(choices).to_have_text(["cup", "apple"])
        expect(page.get_by_role("dialog")).not_to_contain_text("mug")
        expect(page.locator("#moments")).not_to_contain_text("mug")

    moment = taught.ask("POST", "moments")["id"]
    for path in "holds", f"moments/{moment}/teach":  # from a page that has not heard yet
        assert taught.request("POST", path, {"label": "mug", "create": False}).status == 400


def test_a_class_renamed_during_an_upload_does_not_get_its_old_name_back(browser, taught):
    first, last = save_views(Path("keys"), "key", 2)
    with visit(browser, taught) as page:
        batches = []

        def rename_before_the_second(route):
            if batches:
                taught.box.rename("apple", "fruit")
            batches.append(route.continue_())

        page.route("**/files?*", rename_before_the_second)
        click(page, "Edit apple")
        pick(page, "Teach from files", [*[first] * 200, last])
        expect(notice(page)).to_contain_text("Taught 2 files.")
    assert taught.box.classes() == {"mug": 4, "fruit": 6}


def test_a_name_that_differs_only_in_capitals_is_asked_about(browser, taught):
    with visit(browser, taught) as page:
        click(page, "Why?")
        page.get_by_label("Another class").fill("Mug ")
        click(page, "Use")
        click(page, "Use “mug”")
        eventually(lambda: taught.box.classes() == {"mug": 5, "apple": 4})
        page.get_by_label("Name of a new class").fill("Apple")
        click(page, "Add class")
        click(page, "Keep “Apple” apart")
        expect(names(page)).to_have_text(["mug", "apple", "Apple"])


def test_cards_and_keys_keep_their_places(browser, taught):
    taught.ask("POST", "classes", {"label": "bolt"})
    with visit(browser, taught) as page:

        def shows(labels, keys):
            expect(names(page)).to_have_text(labels)
            expect(page.locator(".class kbd")).to_have_text(list(keys))

        taught.box.rename("mug", "bolt")
        shows(["apple", "bolt"], "23")
        page.reload()
        shows(["apple", "bolt"], "23")
        click(page, "Undo")
        shows(["mug", "apple", "bolt"], "123")


def test_a_link_to_a_watcher_that_is_gone_opens_no_other(browser, taught):
    with visit(browser, taught) as page:
        page.goto(f"{taught.site.address}?watcher=shed")
        expect(answer(page)).to_have_text("No such watcher")
        expect(page.get_by_text("no watcher called “shed”")).to_be_visible()
        expect(names(page)).to_have_count(0)
        page.get_by_label("Watcher").select_option("desk")
        expect(answer(page)).to_have_text("mug")


def test_a_file_picker_may_be_cancelled_and_may_outlast_its_class(browser, taught):
    [key] = save_views(Path("keys"), "key", 1)
    with visit(browser, taught) as page:
        edits, session = record_edits(page), page.context.new_cdp_session(page)
        page.evaluate("addEventListener('cancel', () => (window.cancelled = true), true)")
        session.send("Page.enable")
        session.send("Page.setInterceptFileChooserDialog", {"enabled": True, "cancel": True})
        click(page, "Files and backup")
        click(page, page.get_by_role("button", name="Restore a backup"))
        eventually(lambda: page.evaluate("window.cancelled"))
        session.detach()
        assert (edits(), notice(page).inner_text(), page.get_by_role("dialog").count()) == (
            [],
            "",
            0,
        )

        click(page, "Edit apple")
        with page.expect_file_chooser() as chooser:
            click(page, "Teach from files")
        set_hidden(page, True)  # as on a phone, where the files come before the page is back
        taught.ask("POST", "classes/rename", {"label": "apple", "to": "fruit"})
        chooser.value.set_files(key)
        set_hidden(page, False)
        expect(page.get_by_role("dialog")).to_contain_text("There is no class “apple” any more.")
        click(page, "fruit")
        expect(notice(page)).to_have_text("Taught 1 file.")
    assert taught.box.classes() == {"mug": 4, "fruit": 5}
