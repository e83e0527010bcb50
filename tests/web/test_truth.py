"""What the page shows is true, and stays so."""

import json
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import expect

import teachbox
from teachbox.store import Burst, NewExample
from teachbox.web.login_link import invitation
from teachbox.web.settings import WebSettings
from tests.drawn import save_views, view, views
from tests.web.browser import (
    answer,
    button,
    click,
    names,
    open_tab,
    pick,
    set_hidden,
    visit,
)
from tests.web.relay import Relay
from tests.web.rig import configured, missing_source, running
from tools.kit.waiting import eventually


def test_a_hidden_tab_catches_up_in_its_panel_and_its_dialog(browser, taught):
    with visit(browser, taught) as page:
        open_tab(page, "Gallery")
        click(page, "Example 1 of apple")
        expect(page.get_by_role("dialog", name="An example of “apple”")).to_be_visible()
        set_hidden(page, True)
        eventually(lambda: taught.metric("viewers") == 0)
        [take] = taught.box.store.takes("apple")
        taught.ask("DELETE", f"examples/{taught.box.store.examples(take.id)[0].id}")
        set_hidden(page, False)
        expect(page.get_by_role("dialog")).to_be_hidden()
        expect(page.locator("#takes h2")).to_have_text(["3 examples"])


def test_a_restart_renews_advice_and_a_new_token_is_asked_for(browser):
    with ExitStack() as stack:
        device = stack.enter_context(running())
        settings = WebSettings(port=device.port)
        with visit(browser, device) as page:
            open_tab(page, "Advice")
            expect(page.locator("#advice-summary")).to_have_text("Nothing has been taught yet.")
            stack.close()
            expect(answer(page)).to_have_text("Offline")
            with teachbox.open("store") as box:
                box.teach("mug", views("mug"))
            with running(settings=settings):
                expect(page.locator("#advice-list")).to_contain_text("Teach a second class")

            Path("state/web/token").unlink()
            with running(settings=settings) as device:
                expect(answer(page)).to_have_text("Signed out")
                expect(page.locator("#trouble")).to_contain_text("teachbox link")
                page.reload()
                expect(page.get_by_role("button")).to_have_css(
                    "background-color", "rgb(74, 72, 217)"
                )
                page.get_by_label("Token").fill("mistyped")
                click(page, "Sign in")
                expect(page.get_by_text("That token is wrong")).to_be_visible()
                page.get_by_label("Token").fill(device.site.token)
                click(page, "Sign in")
                expect(names(page)).to_have_text(["mug"])


def test_the_advice_on_getting_in_fits_a_demo_and_a_container():
    with running(demo=True) as device:
        assert b"teachbox demo --web" in device.request("GET", "/", headers={}).body
    contained = WebSettings(host="0.0.0.0", url="https://localhost:8750/")
    assert "name in `url`" in invitation(contained.url, contained)


def test_the_reason_for_a_lost_source_is_the_latest(browser):
    source = missing_source()
    with running(source) as device, visit(browser, device) as page:
        expect(page.locator("#trouble")).to_contain_text("Nothing is plugged in.")
        source.reason = "The password is wrong."
        expect(page.locator("#trouble")).to_contain_text("The password is wrong.")


def test_a_class_dialog_follows_the_device_and_not_the_finger(browser, taught):
    with visit(browser, taught) as page:
        click(page, "Edit mug")
        box = page.get_by_label("Background class")
        page.route("**/classes/background", lambda route: route.abort())
        click(page, box)
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("can't be reached")
        expect(box).not_to_be_checked()
        taught.box.set_kind("mug", "background")
        expect(box).to_be_checked()
        taught.box.forget("mug")
        expect(page.get_by_role("dialog")).to_be_hidden()


def test_an_open_dialog_says_offline_for_as_long_as_that_is_so(browser, taught):
    with Relay(taught) as relay, visit(browser, relay, frozen=True) as page:
        click(page, "Edit mug")
        said = page.get_by_role("dialog").get_by_text("Offline")
        relay.stall()
        eventually(lambda: page.clock.run_for(1000) or said.is_visible())
        relay.resume()
        eventually(lambda: page.clock.run_for(100) or said.is_hidden())


SCRIPTED_STREAM = """
    const real = fetch;
    const start = (stream) => {
        window.tell = (text) => stream.enqueue(new TextEncoder().encode(text));
    };
    window.fetch = async (address, options) => address.endsWith("/events")
        ? new Response(new ReadableStream({ start }))
        : real(address, options);
"""


def test_a_score_and_the_last_sound_do_not_outlive_their_facts(browser, taught):
    state = taught.ask("GET", "") | {"medium": "sound"}
    quiet = {"label": None, "best": None, "known": False}
    with visit(browser, taught, frozen=True) as page:
        page.add_init_script(SCRIPTED_STREAM)
        page.reload()
        eventually(lambda: page.evaluate("'tell' in window"))

        def detail_after(reading, **changes):
            data = json.dumps(state | changes | {"reading": state["reading"] | reading})
            page.evaluate("text => tell(text)", f"event: state\ndata: {data}\n\n")
            return expect(page.locator("#answer-detail"))

        detail_after({"label": "mug", "best": "apple", "confidence": 0}).to_have_text("Changing…")
        detail_after(quiet).to_have_text("Last heard: mug")
        detail_after(quiet, classes=state["classes"][1:]).to_have_text("Listening")


def test_a_sync_folder_that_was_not_there_does_not_pass_for_synced(browser):
    with configured("sync.remotes = ['shraed']") as device, visit(browser, device) as page:
        click(page, "Check sync")
        expect(page.get_by_role("dialog")).to_contain_text("shraed is new")


def test_examples_without_pictures_say_so(browser, device):
    vector = device.box.embed(view("mug"), patches=True)
    device.box.store.add("mug", [Burst([NewExample(vector[None])])])
    eventually(lambda: device.watcher.latest.prediction)
    with visit(browser, device) as page:
        open_tab(page, "Gallery")
        expect(button(page, "Example 1 of mug")).to_have_text("No picture")
        click(page, "Why?")
        expect(button(page, "Nearest: mug")).to_have_text("No picture")
        expect(page.locator(".thumbnail img:visible")).to_have_count(0)


def test_an_upload_names_every_bad_file_says_where_it_stopped_and_is_one_undo(browser, device):
    [first], [last] = save_views(Path("a"), "mug", 1), save_views(Path("z"), "key", 1)
    broken = [Path(f"a/broken-{number}.jpg") for number in range(199)]  # fills the first batch
    for path in broken:
        path.write_text("no picture")
    device.ask("POST", "classes", {"label": "things"})
    with visit(browser, device) as page:

        def upload():
            click(page, "Edit things")
            pick(page, "Teach from files", [first, *broken, last])

        batches = []
        page.route(
            "**/files?*",
            lambda route: (
                batches.append(route),
                route.abort() if batches[1:] else route.continue_(),
            ),
            times=2,
        )
        upload()
        stopped = page.get_by_role("dialog", name="Teaching stopped")
        expect(stopped).to_contain_text("Taught 1 file.")
        click(page, "Close")
        click(page, "Undo")
        eventually(lambda: device.box.classes() == {})

        upload()
        report = page.get_by_role("dialog", name="199 files could not be read")
        expect(report.get_by_role("listitem")).to_have_count(199)
        expect(report).to_contain_text("Taught 2 files.")
    assert device.box.undo() == ('teach "things"', 2)
