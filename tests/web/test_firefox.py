"""The main path in Firefox, whose tabs are really hidden."""

from tests.drawn import views
from tests.web.firefox import firefox
from tools.kit.waiting import eventually


def test_teach_ask_why_correct_undo_and_come_back_to_the_tab(device, patient, tmp_path):
    with firefox(tmp_path / "profile") as browser:
        browser.command("SetWindowRect", width=1280, height=900)
        browser.command("Navigate", url=device.site.link)
        browser.wait_for("#answer", "Ready to learn")
        for thing in "mug", "apple":
            browser.type("#add-class input", f"{thing}\ue007")  # Enter
            device.show(thing)
            browser.press(f"[aria-label='Hold to teach {thing}']")
            eventually(lambda: device.watcher.teaching)
            device.wait_for_frames(4)
            browser.release()
            browser.wait_for("#notice", f"Taught “{thing}”")
            browser.wait_for("#answer", thing)
        centre = "document.querySelector('#preview').getContext('2d').getImageData(99, 99, 1, 1)"
        eventually(lambda: browser.evaluate(f"{centre}.data[3]"))
        taught = device.box.classes()

        browser.click("#why")
        browser.wait_for("dialog .thumbnails", "apple")
        browser.click("dialog .chip")
        eventually(lambda: sum(device.box.classes().values()) == sum(taught.values()) + 1)
        browser.click("#undo")
        eventually(lambda: device.box.classes() == taught)

        browser.click("#gallery-tab")
        browser.find("#takes img")
        own = browser.command("GetWindowHandle")
        browser.command("SwitchToWindow", **browser.command("NewWindow", type="tab"))
        eventually(lambda: device.metric("viewers") == 0)
        device.box.teach("mug", views("key", 7))
        browser.command("SwitchToWindow", handle=own)
        browser.wait_for("#takes", "7 examples")
        assert browser.evaluate("document.querySelector('#problem').textContent") == ""
