"""Using the page in a browser as a person does."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.needs import program
from tools.kit.browser import launch_chromium
from tools.kit.waiting import eventually

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=30_000)


def chromium(*flags):
    return launch_chromium(program("chromium"), *flags)


@contextmanager
def visit(browser, device, **options):
    """The page. It must raise no error, break no policy and ask nothing of any other host."""
    trouble = []

    def check_message(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            trouble.append(message.text)

    def check_request(request):
        if not request.url.removeprefix("blob:").startswith((device.site.address, "data:")):
            trouble.append(request.url)

    with browser.new_context(ignore_https_errors=True, **options) as context:
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("console", check_message)
        page.on("request", check_request)
        page.goto(device.site.link)
        expect(page.locator("#hint"), trouble).not_to_be_empty()
        yield page
    assert trouble == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def answer(page):
    return page.get_by_role("status", name="Answer")


def add_class(page, label):
    page.get_by_label("Name of a new class").fill(label)
    button(page, "Add class").click()
    expect(button(page, f"Hold to teach {label}")).to_be_visible()


def hold(page, device, label, frames=4):
    button(page, f"Hold to teach {label}").hover()
    page.mouse.down()
    eventually(lambda: device.watcher.teaching == label)
    device.wait_for_frames(frames)
    page.mouse.up()
    expect(page.locator("#notice")).to_contain_text(f"Taught “{label}”")
