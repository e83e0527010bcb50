"""The page in real Chromium, found by roles and names as a screen reader finds it."""

import shutil
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import pytest
from playwright.sync_api import expect

from teachbox.core.region import Region
from teachbox.sync.state import SyncState
from tests.drawn import save_views, views
from tests.web.browser import (
    add_class,
    answer,
    button,
    click,
    hold,
    names,
    notice,
    open_tab,
    pick,
    visit,
)
from tests.web.rig import running
from tools.kit.waiting import eventually

MARKUP = '<img src=x onerror="alert(1)">&amp;'


def drop(page, path, target):
    box, session = target.bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path.absolute())], "dragOperationsMask": 1}
    for kind in "dragEnter", "dragOver", "drop":
        place = {"x": box["x"] + 5, "y": box["y"] + 5}
        session.send("Input.dispatchDragEvent", {"type": kind, "data": data, **place})


def test_teach_two_classes_see_them_recognised_rename_undo_and_reload(browser, device):
    with visit(browser, device) as page:
        assert "token" not in page.url
        for thing in "mug", "apple":
            add_class(page, thing)
            device.show(thing)
            hold(page, device, thing)
            expect(answer(page)).to_have_text(thing)
        device.show("mug")
        expect(answer(page)).to_have_text("mug")
        expect(page.get_by_role("meter", name="Score of mug")).not_to_have_attribute(
            "aria-valuenow", "0"
        )

        click(page, "Edit mug")
        page.get_by_label("Name", exact=True).fill(MARKUP)
        click(page, "Rename")
        expect(answer(page)).to_have_text(MARKUP)
        expect(names(page)).to_have_text([MARKUP, "apple"])
        click(page, "Undo")
        expect(answer(page)).to_have_text("mug")

        page.reload()
        expect(names(page)).to_have_text(["mug", "apple"])
        device.show("stripes")
        expect(answer(page)).to_have_text("Unknown")
        for bar in page.get_by_role("meter").all():
            expect(bar).to_have_attribute("aria-valuenow", "0")


def test_it_works_by_keyboard_alone(browser, device):
    with visit(browser, device) as page:
        keys = page.keyboard

        def tab_to(control, key="Tab"):
            for _ in range(20):
                if control.evaluate("control => control === document.activeElement"):
                    return
                keys.press(key)
            pytest.fail(f"{control} is out of the keyboard's reach")

        def teach_by(key, thing):
            device.show(thing)
            keys.down(key)
            eventually(lambda: device.watcher.teaching == thing)
            keys.up(key)
            expect(notice(page)).to_contain_text(f"Taught “{thing}”")
            expect(answer(page)).to_have_text(thing)

        tab_to(page.get_by_label("Name of a new class"))
        for number, thing in enumerate(["mug", "apple"], 1):
            keys.type(f"{thing}\n")
            expect(names(page)).to_have_count(number)
        tab_to(button(page, "Hold to teach apple"))
        teach_by("Space", "apple")
        teach_by("1", "mug")
        expect(button(page, "Hold to teach apple")).to_be_focused()

        taught = device.box.classes()
        keys.down("2")
        eventually(lambda: device.watcher.teaching)
        keys.press("Escape")
        keys.up("2")
        eventually(lambda: not device.watcher.teaching)
        device.watcher.edit(int).result()
        assert device.box.classes() == taught

        keys.press("Tab")
        keys.press("Enter")
        page.get_by_label("Name", exact=True).select_text()
        keys.type("mug")
        expect(button(page, "Merge")).to_be_visible()
        keys.press("Enter")
        expect(names(page)).to_have_text(["mug"])
        tab_to(page.get_by_role("tab", name="Teach"), "Shift+Tab")
        keys.press("ArrowLeft")
        expect(
            page.get_by_role("tabpanel", name="Advice").get_by_role("listitem")
        ).not_to_have_count(0)


def test_keys_are_those_of_the_terminal_and_stay_with_their_classes(browser, device):
    for thing in "mug", "apple", "key":
        device.ask("POST", "classes", {"label": thing})
    device.ask("POST", "classes/forget", {"label": "mug"})
    with visit(browser, device) as page:
        page.keyboard.press("1")
        page.keyboard.press("3")
        expect(notice(page)).to_contain_text("Taught “key”")
        page.reload()
        expect(names(page)).to_have_text(["apple", "key"])
        expect(page.locator(".class kbd")).to_have_text(["2", "3"])
    assert (list(device.box.classes()), device.watcher.class_list.keys()[3]) == (["key"], "key")


def test_a_dropped_folder_keeps_its_label_file_and_says_if_it_holds_no_pictures(browser, device):
    save_views(Path("on_off"), "mug", 1)
    Path("on_off/.label").write_text("on/off\r\n", "utf-8-sig")
    Path("sounds").mkdir()
    Path("sounds/bark.wav").write_text("sound")
    with visit(browser, device) as page:
        drop(page, Path("on_off"), answer(page))
        click(page, "Teach these")
        eventually(lambda: device.box.classes() == {"on/off": 1})
        drop(page, Path("sounds"), answer(page))
        expect(notice(page)).to_have_text("No pictures or videos were found there.")


def test_the_classes_of_a_download_are_shown_before_they_are_taught(browser, device):
    for part, thing in product(["train", "test"], ["mug", "apple"]):
        save_views(Path("set", part, f"<b>{thing}"), thing, 2 if part == "train" else 1)
    archive = Path(shutil.make_archive("set", "zip", base_dir="set"))
    flat = Path(shutil.make_archive("keys", "zip", save_views(Path("keys"), "key", 1)[0].parent))
    with visit(browser, device) as page:
        found = page.get_by_role("dialog", name="Classes found")
        for download in Path("set"), archive:
            drop(page, download, answer(page))
            expect(found.get_by_role("listitem")).to_have_text(["<b>apple2 files", "<b>mug2 files"])
            expect(found).to_contain_text("set/train is used, and not set/test")
            assert device.box.classes() == {}
            click(page, "Close" if download.is_dir() else "Teach these")
        expect(notice(page)).to_have_text("Taught 4 files.")
        drop(page, flat, answer(page))
        page.get_by_label("Another class").fill("key")
        click(page, "Use")
        eventually(lambda: device.box.classes() == {"<b>apple": 2, "<b>mug": 2, "key": 1})


def test_a_screen_reader_finds_names_hears_only_changes_and_can_teach(browser, taught):
    with visit(browser, taught) as page:
        expect(answer(page)).to_have_text("mug")
        page.evaluate(
            """() => {
                window.spoken = 0;
                const options = { childList: true, characterData: true, subtree: true };
                new MutationObserver(() => spoken++).observe(answer, options);
            }"""
        )
        button(page, "Hold to teach mug").dispatch_event("click")
        expect(notice(page)).to_contain_text("Taught “mug”")
        assert page.evaluate("spoken") == 0

        session = page.context.new_cdp_session(page)
        controls = {"button", "link", "textbox", "combobox", "meter", "image", "tab", "dialog"}
        for opener in "#recent-tab", "#gallery-tab", "#teach-tab", "#why":
            click(page, page.locator(opener))
            taught.wait_for_frames(3)
            nodes = session.send("Accessibility.getFullAXTree")["nodes"]
            found = [node for node in nodes if node.get("role", {}).get("value") in controls]
            assert len(found) > 3
            assert [node["role"] for node in found if not node["name"]["value"]] == []


def test_dragging_a_region_says_what_becomes_of_earlier_takes(browser, taught):
    with visit(browser, taught) as page:
        click(page, "Region")
        expect(page.get_by_text("Everything was taught with this region.")).to_be_visible()
        box = page.get_by_role("img", name="Live picture").bounding_box()
        page.mouse.move(box["x"] + 0.75 * box["width"], box["y"] + 0.6 * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + 0.25 * box["width"], box["y"] + 0.1 * box["height"])
        page.mouse.up()
        expect(page.get_by_text("Taught with another region: 8 examples.")).to_be_visible()
        click(page, "Use this region")
        eventually(lambda: taught.box.region == Region(0.25, 0.1, 0.5, 0.5))

        button(page, "Region").press("Enter")
        expect(button(page, "Use this region")).to_be_focused()
        page.keyboard.press("Shift+Tab")
        page.keyboard.type("30\n")
        eventually(lambda: taught.box.region == Region(0.25, 0.1, 0.5, 0.3))


def test_moments_are_taught_with_one_tap_and_the_gallery_corrects(browser, taught):
    with visit(browser, taught) as page:
        click(page, "Why?")
        expect(page.locator("dialog .thumbnails figure").first).to_have_text("mug")
        click(page, "Close")

        open_tab(page, "Recent")
        click(page, button(page, "Teach as apple").first)
        eventually(lambda: taught.box.classes() == {"mug": 4, "apple": 5})

        open_tab(page, "Gallery")
        page.get_by_label("Class to show").select_option("apple")
        expect(page.locator("#takes h2")).to_have_text(["1 example", "4 examples"])
        click(page, button(page, "Example 1 of apple").first)
        click(page, "mug")
        expect(page.locator("#takes h2")).to_have_text(["4 examples"])
        click(page, "Move or forget")
        click(page, "Forget it")
        eventually(lambda: taught.box.classes() == {"mug": 5})


def test_files_and_folders_teach_and_a_backup_restores(browser, device):
    for thing in "mug", "apple":
        save_views(Path("things", thing), thing, 2)
    Path("things/mug/.DS_Store").write_text("junk")
    [key] = save_views(Path("loose"), "key", 1)
    with visit(browser, device) as page:

        def choose(entry, path):
            click(page, "Files and backup")
            pick(page, entry, path)

        drop(page, Path("things"), answer(page))
        click(page, "Teach these")
        expect(notice(page)).to_have_text("Taught 4 files.")
        choose("Teach from a folder", "things")
        click(page, "Teach these")
        expect(notice(page)).to_contain_text("4 had been taught before.")
        drop(page, key, page.get_by_role("heading", name="mug"))
        eventually(lambda: device.box.classes() == {"mug": 3, "apple": 2})

        click(page, "Files and backup")
        with page.expect_download() as download:
            click(page, page.get_by_role("link", name="Download a backup"))
        download.value.save_as("backup")
        click(page, "Close")
        click(page, "Edit mug")
        click(page, "Forget class")
        expect(names(page)).to_have_text(["apple"])
        device.box.rename("apple", "pear")
        choose("Restore a backup", "backup")
        expect(page.get_by_role("dialog")).to_contain_text("reverses any renames")
        click(page, "Restore")
        expect(notice(page)).to_have_text(
            "Brought back 3 examples. Gave 2 examples the class in the backup."
        )
        assert device.box.classes() == {"mug": 3, "apple": 2}


def test_each_watcher_has_its_view_and_a_stopped_device_shows_no_answer(browser):
    with ExitStack() as stack:
        device = stack.enter_context(running(others=["door"]))
        door = device.runner.watchers["door"]
        door.box.teach("parcel", views("mug"))
        with visit(browser, device) as page:
            expect(answer(page)).to_have_text("Ready to learn")
            page.get_by_label("Watcher").select_option("door")
            expect(answer(page)).to_have_text("parcel")
            door.report_sync(SyncState("failed", "The bucket is gone."))
            expect(page.get_by_text("Sync failed", exact=True)).to_be_visible()
            stack.close()
            expect(answer(page)).to_have_text("Offline")
            expect(page.get_by_text("Sync failed", exact=True)).to_be_hidden()


def test_undo_redo_and_purge_say_what_they_will_do(browser, taught):
    with visit(browser, taught) as page:
        taught.box.region = 0, 0, 0.5, 0.5
        expect(page.get_by_text("8 examples taught with another region")).to_be_visible()
        expect(button(page, "Undo")).to_have_accessible_description("set the region")
        expect(button(page, "Redo")).to_be_disabled()
        click(page, "Undo")
        expect(page.locator("#other-region")).to_be_empty()
        expect(notice(page)).to_have_text("Undid: set the region.")
        click(page, "Undo")
        expect(notice(page)).to_have_text('Undid: teach "apple".')
        expect(button(page, "Undo")).to_contain_text('teach "mug"')
        expect(button(page, "Redo")).to_contain_text('teach "apple"')
        click(page, "Redo")
        expect(names(page)).to_have_text(["mug", "apple"])

        taught.box.forget("apple")
        click(page, "Files and backup")
        click(page, page.get_by_role("button", name="Erase what was forgotten"))
        listed = page.get_by_role("dialog", name="Erase these for good?").get_by_role("listitem")
        expect(listed).to_have_text(["4 examples of “apple”"])
        taught.box.forget("mug")
        expect(listed).to_have_count(2)
        click(page, "Erase")
        expect(notice(page)).to_have_text("Erased 8 examples.")


def test_an_empty_store_guides_its_first_minute(browser, device):
    with visit(browser, device) as page:
        guide = page.locator("#guide")
        expect(guide).to_contain_text("Teach the empty scene")
        click(page, "Add “empty scene”")
        expect(page.get_by_text("0 examples · background")).to_be_visible()
        device.show("stripes")
        hold(page, device, "empty scene")
        page.reload()
        expect(guide).to_contain_text("move and turn the thing")
        add_class(page, "mug")
        device.show("mug")
        hold(page, device, "mug")
        expect(guide).to_contain_text("try it somewhere else")
        device.box.teach("mug", views("key", 1))
        expect(guide).to_be_hidden()
        page.reload()
        expect(page.locator("#hint")).to_contain_text("A wrong answer?")
        expect(guide).to_be_hidden()
