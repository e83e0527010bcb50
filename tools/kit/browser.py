"""The system's Chromium, kept off the network and driven by Playwright."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def launch_chromium(path, *flags):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*_OFFLINE, *flags])
