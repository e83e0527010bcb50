"""Using the page in a browser as a person does."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.needs import program
from tools.kit.browser import launch_chromium
from tools.kit.waiting import eventually

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=30_000)


def chromium(*flags):
    return launch_chromium(program("chromium"), *flags)


@contextmanager
def visit(browser, device, *, frozen=False, **options):
    """The page. It must raise no error, break no policy and ask nothing of any other host.

    If `frozen`, its time passes only by `page.clock`, however slow this machine is.
    """
    trouble = []

    def check_message(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            trouble.append(message.text)

    def check_request(request):
        if not request.url.removeprefix("blob:").startswith((device.site.address, "data:")):
            trouble.append(request.url)

    with browser.new_context(ignore_https_errors=True, **options) as context:
        if frozen:
            context.clock.install(time=0)
            context.clock.pause_at(3600)
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("console", check_message)
        page.on("request", check_request)
        page.goto(device.site.link)
        expect(page.locator("#guide-text"), trouble).not_to_be_empty()
        if frozen:
            page.clock.run_for(1)  # or it takes an event's time of 0 for none
        yield page
    assert trouble == [], trouble


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def answer(page):
    return page.get_by_role("status", name="Answer")


def names(page):
    return page.get_by_role("list", name="Classes").get_by_role("heading")


def notice(page):
    return page.locator("#notices")


def click(page, target):
    """A locator, or a button's name. The mouse comes from afar, so it is no double click."""
    page.mouse.move(0, 0)
    (button(page, target) if isinstance(target, str) else target).click()


def open_tab(page, name):
    click(page, page.get_by_role("tab", name=name))


def middle(target):
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def add_class(page, label):
    page.get_by_label("Name of a new class").fill(label)
    click(page, "Add class")
    expect(button(page, f"Hold to teach {label}")).to_be_visible()


def press(page, label):
    page.mouse.move(0, 0)
    expect(target := button(page, f"Hold to teach {label}")).to_be_enabled()
    target.hover()
    page.mouse.down()


def hold(page, device, label, frames=4):
    press(page, label)
    eventually(lambda: device.watcher.teaching == label)
    device.wait_for_frames(frames)
    page.mouse.up()
    expect(notice(page)).to_contain_text(f"Taught “{label}”")


def pick(page, opener, files):
    with page.expect_file_chooser() as chooser:
        click(page, page.get_by_role("button", name=opener))
    assert chooser.value.element.evaluate("input => input.isConnected")  # as iOS needs
    chooser.value.set_files(files)


def set_hidden(page, hidden):
    """Chromium hides no tab that is being driven; the test in Firefox has a real one."""
    page.evaluate(
        """hidden => {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            if (hidden) dispatchEvent(new Event("blur"));
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def record_edits(page):
    """Gives a function that lists the last part of the path of each POST since."""
    posted = []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))

    def edits():
        page.evaluate("fetch('health')")  # behind any that have been sent
        return [urlsplit(url).path.rpartition("/")[2] for url in posted]

    return edits
